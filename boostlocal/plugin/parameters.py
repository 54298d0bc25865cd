"""Helpers with which a feature type proposes and validates its parameters."""

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.plugin.features import Context


def check_rows(parameters: Array, length: int, dtype: type[np.generic] = np.int32) -> None:
    """For `validate`: raise ValueError unless each row holds `length` finite values of `dtype`."""
    if parameters.ndim != 2 or parameters.shape[1] != length or parameters.dtype != dtype:
        raise ValueError(
            f"a feature has {length} {np.dtype(dtype)} parameters, "
            f"got {parameters.dtype} of shape {parameters.shape[1:]}"
        )
    if not np.isfinite(parameters).all():
        raise ValueError("a parameter is NaN or infinite")


def check_regions(regions: Array, window: Size, least: Size = (1, 1)) -> None:
    """For `validate`: raise ValueError unless each (x, y, width, height) lies in the window."""
    corners, sides = regions[:, :2].astype(np.float64), regions[:, 2:4].astype(np.float64)
    if not ((corners >= 0) & (sides >= least) & (corners + sides <= window)).all():
        raise ValueError(f"a region is too small or leaves the {window[0]}x{window[1]} window")


def random_regions(context: Context, count: int, least: Size = (4, 4), multiple: int = 1) -> Array:
    """For `propose`: int32 rows (x, y, width, height), with small sides likelier than large."""
    corner, room = np.array(context.region[:2]), np.array(context.region[2:])
    covering = (room * context.coverage**0.5).astype(int) // multiple
    low = np.maximum(-(-np.array(least) // multiple), covering)
    high = np.maximum(room // multiple, low)
    draws = np.exp(context.rng.uniform(np.log(low), np.log(high + 1), (count, 2)))
    sides = np.clip(draws.astype(int), low, high) * multiple
    corners = corner + context.rng.integers(0, np.maximum(room - sides, 0) + 1)
    return np.hstack([np.minimum(corners, context.window - sides), sides]).astype(np.int32)
