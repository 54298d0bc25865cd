"""A simple feature type for each kind of response, on which the conformance kit tries learners."""

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.plugin.base import Response
from boostlocal.plugin.comparisons import ComparisonFeatureType
from boostlocal.plugin.features import Context, FeatureType, Windows
from boostlocal.plugin.parameters import check_regions, check_rows, random_regions


class Comparing(ComparisonFeatureType):
    """One pixel against three others."""

    name = "probe-code"

    def propose(self, context: Context, count: int) -> Array:
        corners = context.rng.integers(0, context.window, (count, 9, 2))
        corners[:, 4:] = corners[:, :1]
        return np.hstack([np.tile([0, 1, 1], (count, 1)), corners.reshape(-1, 18)]).astype(np.int32)


class Brightness(FeatureType):
    """The grey levels at the four corners of a region, or at the first alone."""

    def __init__(self, response: Response) -> None:
        self.name, self.response = f"probe-{response.kind}", response

    def propose(self, context: Context, count: int) -> Array:
        return random_regions(context, count)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_regions(parameters, window)

    def respond(self, parameters: Array, windows: Windows) -> Array:
        corners = np.array(
            [windows.patches(region=row)[:, [0, 0, -1, -1], [0, -1, 0, -1]] for row in parameters]
        )
        return (corners if self.response.kind == "vector" else corners[..., 0]) / 255


PROBES: dict[str, FeatureType] = {
    "code": Comparing(),
    "number": Brightness(Response("number", non_negative=True)),
    "vector": Brightness(Response("vector", 4, non_negative=True)),
}
