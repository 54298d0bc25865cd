"""Integral images and binary codes of whole images, for those who want no detector."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from boostlocal.core import _codes, _pixels
from boostlocal.core.arrays import Array, Bytes, Size

# The centre, then the neighbours for bits 0 to 7: clockwise from the top left.
GRID = np.array([(0, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)])

_CHANNELS = ("intensity", "gradient_x", "gradient_y")
_LARGEST_BLOCK = 1 << 24  # Its sum still fits in 32 bits.


def integral_image(image: Bytes) -> NDArray[np.uint64]:
    """Build the table from which any block sum takes four reads.

    Parameters
    ----------
    image : ndarray of uint8, shape (height, width)
        Grey levels, in any memory layout.

    Returns
    -------
    ndarray of uint64, shape (height + 1, width + 1)
        ``[y, x]`` is exactly ``image[:y, :x].sum()``.
    """
    grey = _grey(image)
    table = np.empty((grey.shape[0] + 1, grey.shape[1] + 1), np.uint64)
    _pixels.integrate(grey[None], table[None])
    return table


def lbp_codes(image: Bytes, neighbours: int = 8, radius: int = 1) -> Array:
    """The Local Binary Pattern of each pixel that is at least `radius` from the edges.

    Bit i is set where neighbour i, counted clockwise from the top left, is at least as bright as
    the centre. (8, 1) gives uint8. (16, 1) and (16, 2) give uint16, with each neighbour sampled
    at the half-pixel position nearest to the circle.
    """
    if (neighbours, radius) == (8, 1):
        return lab_codes(image, (1, 1))
    if (neighbours, radius) not in ((16, 1), (16, 2)):
        raise ValueError(f"LBP({neighbours}, {radius}) is not one of (8, 1), (16, 1) and (16, 2)")
    grey = _grey(image).astype(np.uint16)
    height, width = np.maximum(np.array(grey.shape) - 2 * radius, 0)

    def shifted(x: int, y: int) -> Array:
        return grey[radius + y :, radius + x :][:height, :width]

    codes, centres = np.zeros((height, width), np.uint16), 4 * shifted(0, 0)
    for bit, (across, down) in enumerate(zip(*circle_taps(radius), strict=True)):
        codes |= (sum(map(shifted, across, down)) >= centres) * np.uint16(1 << bit)
    return codes


def lab_codes(image: Bytes, block: Size) -> Bytes:
    """The LAB code of a 3 x 3 grid of blocks (width, height), wherever it fits in the image.

    ``[y, x]`` is for the grid whose top left corner is there. Bits are as in `lbp_codes`.
    """
    return blb_codes(image, block, (GRID + 1) * block)


def blb_codes(
    image: Bytes, block: Size, corners: Sequence[Sequence[int]] | Array, channel: str = "intensity"
) -> Bytes:
    """The code of nine equal blocks, from their exact sums, wherever they fit in the image.

    Parameters
    ----------
    block
        Width and height.
    corners : shape (9, 2)
        The (x, y) of the centre block, then of the blocks for bits 0 to 7. None is negative.
        ``[y, x]`` of the result is for the blocks moved by that much.
    channel
        "intensity", or "gradient_x" or "gradient_y" for absolute central differences.
    """
    width, height = map(operator.index, block)
    places = np.asarray(corners)
    if min(width, height) < 1 or width * height > _LARGEST_BLOCK:
        raise ValueError(f"a block has from 1 to {_LARGEST_BLOCK:,} pixels, got {width}x{height}")
    if (
        places.shape != (9, 2)
        or places.dtype.kind not in "iu"
        or not 0 <= places.min() <= places.max() < 2**31
    ):
        raise ValueError("corners must be nine pairs of integers, none of them negative")
    if channel not in _CHANNELS:
        raise ValueError(f"channel is one of {', '.join(_CHANNELS)}, got {channel!r}")
    values, places = _grey(image), np.ascontiguousarray(places, np.int64)
    columns, rows = np.maximum(values.shape[::-1] - places.max(axis=0) - (width, height) + 1, 0)
    codes = np.empty((rows, columns), np.uint8)
    if codes.size:
        dtype = np.uint16 if 255 * width * height < 1 << 16 else np.uint32
        sums: Array = np.empty(np.subtract(values.shape, (height - 1, width - 1)), dtype)
        scratch: Array = np.zeros(values.shape[1], dtype)
        _codes.block_sums(_channel_of(values, channel), scratch, sums)
        _codes.code_map(sums, places, codes)
    return codes


def circle_taps(radius: int) -> tuple[Array, Array]:
    """The x and y, each (16, 4), of the four pixels whose mean is each of 16 neighbours.

    The neighbours go clockwise from the top left, at the half-pixel positions nearest the circle.
    """
    angles = np.radians(225 + 22.5 * np.arange(16))
    x, y = (np.rint(2 * radius * along(angles)) / 2 for along in (np.cos, np.sin))
    across = np.stack([np.floor(x), np.ceil(x)] * 2, axis=1)
    down = np.stack([np.floor(y)] * 2 + [np.ceil(y)] * 2, axis=1)
    return across.astype(int), down.astype(int)


def _grey(image: Bytes) -> Bytes:
    if not isinstance(image, np.ndarray) or image.ndim != 2 or image.dtype != np.uint8:
        got = f"{image.dtype} of shape {image.shape}" if hasattr(image, "dtype") else type(image)
        raise ValueError(f"image must be 2-D uint8, got {got}; convert it to 8-bit grey first")
    return np.ascontiguousarray(image)


def _channel_of(grey: Bytes, channel: str) -> Bytes:
    if channel == "intensity":
        return grey
    padded, across = np.pad(grey, 1, mode="edge"), channel == "gradient_x"
    before = padded[1:-1, :-2] if across else padded[:-2, 1:-1]
    after = padded[1:-1, 2:] if across else padded[2:, 1:-1]
    return np.maximum(before, after) - np.minimum(before, after)
