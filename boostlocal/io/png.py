"""Encodes drawings as PNG.

Pillow tries several filters on every row, which takes half its time. On photos the Paeth filter
nearly always wins, so using it alone gives files of the same size.
"""

import io
import struct
import zlib

import numpy as np
from PIL.PngImagePlugin import putchunk

from boostlocal.core.arrays import Bytes

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB, _PAETH = 2, 4  # PNG's numbers for the colour type and the filter.
_BYTES_AT_ONCE = 1 << 16


def encode(rgb: Bytes, comment: str) -> bytes:
    """The file for pixels of shape (height, width, 3)."""
    height, width, _ = rgb.shape
    padded = np.zeros((height + 1, 3 * (width + 1)), np.uint8)
    padded[1:, 3:] = rgb.reshape(height, -1)
    file = io.BytesIO()
    file.write(_SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">IIBBxxx", width, height, 8, _RGB))
    putchunk(file, b"tEXt", b"Comment\0", comment.encode("latin-1"))
    # Run lengths pack a photo nearly as well as the default, in a fraction of the time.
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    band = max(_BYTES_AT_ONCE // (3 * width), 1)
    for top in range(0, height, band):
        if packed := compressor.compress(_filtered(padded[top : top + band + 1]).data):
            putchunk(file, b"IDAT", packed)
    putchunk(file, b"IDAT", compressor.flush())
    putchunk(file, b"IEND")
    return file.getvalue()


def _filtered(padded: Bytes) -> Bytes:
    """PNG's rows for all but the first row and the first pixel of each.

    Paeth predicts a byte as whichever of left, above and corner is nearest left + above - corner.
    With the first two in order, one number tells which that is.
    """
    left, above, corner = padded[1:, :-3], padded[:-1, 3:], padded[:-1, :-3]
    low, high = np.minimum(left, above), np.maximum(left, above)
    pivot = 3 * corner.astype(np.int16) - left - above
    # Bytes wrap around, so these products choose exactly, and much faster than `np.where`.
    predicted = corner + (low - corner) * (pivot >= high)
    predicted += (high - predicted) * (pivot <= low)
    rows = np.full((len(left), left.shape[1] + 1), _PAETH, np.uint8)
    np.subtract(padded[1:, 3:], predicted, out=rows[:, 1:])
    return rows
