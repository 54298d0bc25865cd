"""The .vec files of crops that OpenCV's old tools write."""

import math
from pathlib import Path

import numpy as np

from boostlocal.core.arrays import Bytes, Size
from boostlocal.io.labels.entries import warn
from boostlocal.io.photos import DatasetError

_VEC_HEADER = 12


def read_vec(path: Path, size: Size | None) -> Bytes:
    """The crops (count, height, width). The header's count can be too high, so it is not used."""
    header = np.fromfile(path, "<i4", 2)
    area = int(header[1]) if len(header) == 2 else 0
    count, rest = divmod(path.stat().st_size - _VEC_HEADER, 1 + 2 * max(area, 0))
    if area < 1 or count < 1:
        raise DatasetError(f"{path} is not a .vec file, or holds no crop")
    width, height = size or (math.isqrt(area), math.isqrt(area))
    if width * height != area or width < 1:
        raise DatasetError(
            f"the crops in {path} have {area} pixels, which is not {width}x{height}; "
            "give their size with --vec-size WxH, or vec_size= in Python"
        )
    record = np.dtype([("gap", "u1"), ("pixels", "<i2", (height, width))])
    crops = np.fromfile(path, record, count, offset=_VEC_HEADER)["pixels"]
    if crops.min() < 0 or crops.max() > 255:
        raise DatasetError(f"{path} is not a .vec file: its pixels are not from 0 to 255")
    if rest:
        warn(f"{path} breaks off in crop {count + 1}; skipped")
    return crops.astype(np.uint8)
