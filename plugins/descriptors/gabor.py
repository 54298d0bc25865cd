"""Gabor jets on a grid."""

from collections.abc import Sequence

import numpy as np
from boostlocal_plugins._shared.regions import nearby
from boostlocal_plugins.descriptors import _gabor

from boostlocal.plugin import (
    Array,
    BlockMeans,
    Channel,
    Context,
    NativeFeatureType,
    Plane,
    Response,
    Size,
    check_regions,
    check_rows,
    random_regions,
)

_TAPS = 8
_LONGEST_STEP = 8


class Gabor(NativeFeatureType):
    """Gabor: the magnitudes at eight orientations, on a 3 x 3 grid of points.

    A feature is its region's x, y, width and height, and the step between the filters' 8 x 8
    taps. The wavelength is four steps and the Gaussian's deviation two. The outer filters touch
    the region's edges. The vector holds the root of each magnitude's share of their sum.
    """

    name = "gabor"
    response = Response("vector", 72, non_negative=True)
    capsule = _gabor.capsule
    smallest_window = (10, 10)
    unit_cost = 150.0
    candidates = 16

    def propose(self, context: Context, count: int) -> Array:
        regions = random_regions(context, count, self.smallest_window)
        # Neighbouring filters overlap, but by at most three quarters.
        widest = np.clip(regions[:, 2:].min(axis=1) // 12, 1, _LONGEST_STEP)
        steps = context.rng.integers((widest + 1) // 2, widest + 1)
        return np.column_stack([regions, steps]).astype(np.int32)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        side = _TAPS * int(parameters[4])
        return nearby(parameters, context, count // 2, (side, side))

    def planes(self, parameters: Array) -> Sequence[Plane]:
        """A tap is the mean of a block about a step wide, so that fine detail does not alias."""
        side = 1 << int(parameters[4]).bit_length() - 1
        return (BlockMeans(Channel.GREY, side, side),)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 5)
        check_regions(parameters, window)
        steps = parameters[:, 4:]
        if ((steps < 1) | (steps > _LONGEST_STEP) | (parameters[:, 2:4] // _TAPS < steps)).any():
            raise ValueError(f"a step is from 1 to {_LONGEST_STEP}, and at most a side over 8")
