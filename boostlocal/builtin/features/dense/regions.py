"""What both dense descriptors share: a region, in grey or in colour, and the call to a kernel."""

from collections.abc import Sequence

import numpy as np

from boostlocal.builtin.features.dense import _dense
from boostlocal.core._simd import LARGEST_WEIGHT
from boostlocal.plugin import (
    GREY,
    Array,
    BlockMeans,
    Channel,
    Context,
    FeatureType,
    Plane,
    Size,
    Windows,
    check_regions,
    check_rows,
    random_regions,
)

COLOUR_PLANES = (GREY, BlockMeans(Channel.BLUE_CHROMA), BlockMeans(Channel.RED_CHROMA))
_SIDE_UNIT, _LONGEST_SIDE = 8, 64


class DenseDescriptor(FeatureType):
    """A row holds x, y, width, height, whether colour is read, and `weight_count` weights."""

    smallest_window = (_SIDE_UNIT, _SIDE_UNIT)
    candidates = 4
    weight_count = 0

    def propose(self, context: Context, count: int) -> Array:
        regions = random_regions(context, count, self.smallest_window, _SIDE_UNIT)
        regions[:, 2:] = np.minimum(regions[:, 2:], _LONGEST_SIDE)
        return np.column_stack([regions, np.full(count, context.colour, np.int32)])

    def planes(self, parameters: Array) -> Sequence[Plane]:
        return COLOUR_PLANES if parameters[4] else COLOUR_PLANES[:1]

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 5 + self.weight_count)
        check_regions(parameters, window, self.smallest_window)
        sides = parameters[:, 2:4]
        if (sides % _SIDE_UNIT).any() or (sides > _LONGEST_SIDE).any():
            raise ValueError(f"sides are multiples of {_SIDE_UNIT}, up to {_LONGEST_SIDE}")
        if ((parameters[:, 5:] < -LARGEST_WEIGHT) | (parameters[:, 5:] > LARGEST_WEIGHT)).any():
            raise ValueError(f"a weight is beyond {LARGEST_WEIGHT}")

    def respond(self, parameters: Array, windows: Windows) -> Array:
        responses = np.empty((len(parameters), len(windows), self.response.size), np.float32)
        # The planes are the image's own channels, so the kernel reads them there, without a copy.
        places = np.ascontiguousarray(windows.images.pixels), windows.index, windows.x, windows.y
        _dense.describe(*places, np.ascontiguousarray(parameters), responses)
        return responses
