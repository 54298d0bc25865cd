"""Turns floats and integers of more than 8 bits into bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Bytes

_DEPTHS = (8, 10, 12, 14, 16)
_ROWS_AT_ONCE = 128  # Bounds the temporaries of a conversion.
_FEWEST_LEVELS = 32  # An image that would get fewer grey levels than this is stretched.
_BLOCK = 16
_BLOCK_OUTLIERS = 2 * _BLOCK  # Enough for a defective row and a defective column.
_OUTLIER_SHARE = 0.02
_SAMPLE_SIZE = 10_000


class IntensityRange(NamedTuple):
    """The `size` values from `black` upwards, which are spread evenly over the 256 levels."""

    black: int
    size: int

    def apply(self, pixels: Array) -> Bytes:
        """Values outside the range become black or white."""
        result = np.empty(pixels.shape, np.uint8)
        for top in range(0, len(pixels), _ROWS_AT_ONCE):
            rows = pixels[top : top + _ROWS_AT_ONCE].astype(np.int32)
            result[top : top + _ROWS_AT_ONCE] = ((rows - self.black) * 256 // self.size).clip(
                0, 255
            )
        return result

    def covers(self, low: int, high: int) -> bool:
        """A little clipping is allowed, so that noise does not count as a change."""
        slack = self.size // 8
        return self.black - slack <= low and high < self.black + self.size + slack


class SteadyRange:
    """Turns the frames of one sequence into bytes, all with one range for as long as it fits.

    A range that was chosen afresh for each frame would make the same object flicker.
    """

    def __init__(self) -> None:
        self._range: IntensityRange | None = None

    def to_bytes(self, frame: Array, watched: Sequence[float] | None = None) -> Bytes:
        """Only the box `watched` (left, top, right, bottom) must fit; by default, all must."""
        if not _is_wide(frame):
            return to_bytes(frame)
        low, high = _inlier_limits(frame)
        own = _range_between(low, high, frame)
        if watched is not None:
            left, top, right, bottom = (max(round(side), 0) for side in watched)
            part = frame[top:bottom, left:right]
            low, high = _inlier_limits(part) if part.size else (low, high)
        held = self._range
        if held is None or not held.covers(low, high) or held.size > 16 * own.size:
            held = self._range = own
        return held.apply(frame)


def to_bytes(pixels: Array) -> Bytes:
    """Convert floats from 0 to 1, or integers from 0 to 65535, of shape (height, width[, 3])."""
    if pixels.dtype == np.uint8:
        return pixels
    if _is_wide(pixels):
        return _range_between(*_inlier_limits(pixels), pixels).apply(pixels)
    result = np.empty(pixels.shape, np.uint8)
    for top in range(0, len(pixels), _ROWS_AT_ONCE):
        rows = pixels[top : top + _ROWS_AT_ONCE]
        result[top : top + _ROWS_AT_ONCE] = np.rint(rows * np.float32(255))
    return result


def full_scale(brightest: int) -> int:
    """The number of values at the smallest usual bit depth that holds `brightest`."""
    return next(1 << depth for depth in _DEPTHS if brightest < 1 << depth)


def _is_wide(pixels: Array) -> bool:
    return pixels.dtype.kind in "iu" and pixels.dtype != np.uint8 and pixels.size > 0


def _range_between(low: int, high: int, pixels: Array) -> IntensityRange:
    """The whole scale of the sensor's bit depth, unless the image uses only a sliver of it."""
    size = full_scale(high)
    if size == 256 or (high - low) * 256 >= _FEWEST_LEVELS * size:
        return IntensityRange(0, size)
    # A flat image, or one that was widened from 8 bits, has no finer levels to bring out.
    values = np.unique(pixels[(pixels >= low) & (pixels <= high)])
    if (np.diff(values) >= size // 256).all():
        return IntensityRange(0, size)
    return IntensityRange(low, max(high - low + 1, 256))


def _inlier_limits(pixels: Array) -> tuple[int, int]:
    """The darkest and the brightest value, leaving out hot and dead pixels.

    Those are rare, scattered, and far from all other values. A percentile alone would also leave
    out a small bright object on a dark ground, so values that fill part of any block are kept.
    """
    least, most = int(pixels.min()), int(pixels.max())
    rows, columns = pixels.shape[0] // _BLOCK, pixels.shape[1] // _BLOCK
    if not rows or not columns:
        return least, most
    # A seeded sample, because a regular one could fall on one defective column again and again.
    sample = pixels.flat[np.random.default_rng(0).integers(pixels.size, size=_SAMPLE_SIZE)]
    low, high = map(int, np.quantile(sample, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE]))
    if max(low - least, most - high) <= (high - low) // 4:  # There is no outlier.
        return least, most

    whole = pixels[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK, -1)
    for strip in whole:
        blocks = strip.transpose(1, 3, 0, 2).reshape(-1, _BLOCK * _BLOCK)
        ordered = np.sort(blocks.astype(np.int32), axis=1)
        low = min(low, int(ordered[:, _BLOCK_OUTLIERS].min()))
        high = max(high, int(ordered[:, -1 - _BLOCK_OUTLIERS].max()))
    if low == high:  # The scattered pixels are all that the image shows.
        return least, most
    reach = (high - low) // 2
    inliers = pixels[(pixels >= max(low - reach, least)) & (pixels <= min(high + reach, most))]
    return int(inliers.min()), int(inliers.max())
