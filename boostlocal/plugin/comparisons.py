"""A base for feature types that compare up to eight blocks with a ninth."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from boostlocal.core import _codes
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.blocks import check_comparisons, corners_of
from boostlocal.plugin.base import Response
from boostlocal.plugin.features import Canvas, FeatureType, Windows
from boostlocal.plugin.planes import BlockMeans, Integral, Plane

_CHANNEL_COLOURS = ("orange", "springgreen", "magenta", "deepskyblue", "red")


class ComparisonFeatureType(FeatureType):
    """Binary codes whose parameters are the rows that `FeatureType.comparisons` describes.

    A subclass only proposes. A neighbour placed on the centre is unused: its bit is always 1.

    Attributes
    ----------
    exact
        Compare exact sums of blocks of any size. Otherwise compare rounded means of blocks whose
        sides are powers of two, which the scan runs in its vector kernel.
    """

    response = Response("code", 256)
    halo = 1
    smallest_window = (3, 3)
    unit_cost = 1.0
    candidates = 256
    exact = False

    def comparisons(self, parameters: Array) -> Array | None:
        return None if self.exact else parameters

    def planes(self, parameters: Array) -> Sequence[Plane]:
        return _planes_of(self.exact, *parameters[:3].tolist())

    def validate(self, parameters: Array, window: Size) -> None:
        check_comparisons(parameters, window, self.exact)

    def respond(self, parameters: Array, windows: Windows) -> Bytes:
        groups: dict[Plane, list[int]] = {}
        for position, row in enumerate(parameters):
            groups.setdefault(self.planes(row)[0], []).append(position)
        codes = np.empty((len(parameters), len(windows)), np.uint8)
        for plane, rows in groups.items():
            values, chosen = windows.plane(plane), parameters[rows].astype(np.int64)
            strides = np.array([1, values.shape[2]])
            reads = (values.reshape(-1), windows.origins(values), corners_of(chosen) @ strides)
            part = np.empty((len(rows), len(windows)), np.uint8)
            if self.exact:
                _codes.compare_sums(*reads, chosen[:, 1:3] * strides, part)
            else:
                _codes.compare_means(*reads, part)
            codes[rows] = part
        return codes

    def cost(self, parameters: Array) -> Floats:
        return np.full(len(parameters), self.unit_cost * (4 if self.exact else 1))

    def diversity(self, parameters: Array) -> Floats:
        """The mean distance of the neighbours from the centre, in block sides (Eq. 3.3)."""
        corners = corners_of(parameters)
        moves = corners[:, 1:] - corners[:, :1]
        distances = np.hypot(moves[..., 0], moves[..., 1])
        used = np.maximum((distances > 0).sum(axis=1), 1)
        return 2 * distances.sum(axis=1) / used / parameters[:, 1:3].sum(axis=1)

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        colour = _CHANNEL_COLOURS[parameters[0]]
        width, height = (parameters[1:3] * zoom).tolist()
        for position, (x, y) in enumerate((corners_of(parameters[None])[0] * zoom).tolist()):
            thickness = 1 if position else 3
            canvas.rectangle((x, y, x + width, y + height), outline=colour, width=thickness)


@lru_cache(maxsize=1024)  # Thousands of features share a few dozen planes.
def _planes_of(exact: bool, channel: int, width: int, height: int) -> tuple[Plane]:
    return (Integral(BlockMeans(channel)) if exact else BlockMeans(channel, width, height),)
