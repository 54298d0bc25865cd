"""Rows that start with a region: x, y, width and height."""

import numpy as np

from boostlocal.plugin import (
    Array,
    Context,
    NativeFeatureType,
    Size,
    check_regions,
    check_rows,
    random_regions,
)


class RegionDescriptor(NativeFeatureType):
    """A compiled feature type whose parameters are one region, with sides within these bounds."""

    shortest_side = 1
    longest_side: int

    def propose(self, context: Context, count: int) -> Array:
        return bounded_regions(context, count, self.smallest_window, self.longest_side)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        return nearby(parameters, context, count // 2, self.smallest_window, self.longest_side)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_bounded(parameters, window, (self.shortest_side,) * 2, self.longest_side)


def bounded_regions(context: Context, count: int, least: Size, longest: int) -> Array:
    """As `random_regions`, but a side over `longest` is cut down to it, about its middle."""
    regions = random_regions(context, count, least)
    excess = np.maximum(regions[:, 2:] - longest, 0)
    return regions + np.hstack([excess // 2, -excess])


def check_bounded(regions: Array, window: Size, least: Size, longest: int) -> None:
    check_regions(regions, window, least)
    if (regions[:, 2:4] > longest).any():
        raise ValueError(f"a region has a side of over {longest} pixels")


def nearby(
    row: Array, context: Context, count: int, least: Size, longest: int = 2**30, multiple: int = 1
) -> Array:
    """Up to `count` copies of a row, with the region moved or resized a little."""
    rng, reach = context.rng, np.maximum(row[2:4].astype(int) // 8, 1)
    shifts, growths = rng.integers(-reach, reach + 1, (2, 2 * count, 2))
    growths *= multiple * (rng.random((2 * count, 2)) < 0.5)
    changes = np.unique(np.hstack([shifts - growths // 2, growths]), axis=0)
    rows = np.tile(row, (len(changes), 1))
    rows[:, :4] += rng.permutation(changes)
    corners, sides = rows[:, :2], rows[:, 2:4]
    valid = within(context, corners, sides) & ((sides >= least) & (sides <= longest)).all(axis=1)
    valid &= sides.prod(axis=1) >= context.coverage * context.region[2] * context.region[3]
    return rows[valid & (rows != row).any(axis=1)][:count]


def within(context: Context, corners: Array, sides: Array) -> Array:
    """Which rectangles lie in the context's region."""
    start = np.array(context.region[:2])
    return ((corners >= start) & (corners + sides <= start + context.region[2:])).all(axis=-1)
