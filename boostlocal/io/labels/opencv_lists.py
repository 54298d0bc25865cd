"""The training files of OpenCV's old tools: info.dat, bg.txt and .vec."""

import math
import re
from pathlib import Path

import numpy as np

from boostlocal.core.arrays import Bytes, Size
from boostlocal.io.folders import SUFFIXES
from boostlocal.io.labels.entries import Box, Entry, corners, filled_lines, line_of, number, warn
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError

_VEC_HEADER = 12
_ENDINGS = "|".join(map(re.escape, sorted(SUFFIXES)))
_RECORD = re.compile(rf"[\"']?(.+?(?:{_ENDINGS}))[\"']?(?:[\s,;]+(.*))?", re.IGNORECASE)


def read_list(path: Path) -> list[Entry] | None:
    """Lines of an image's path, then perhaps a count and that many boxes; or else None."""
    records: list[tuple[int, str, str]] = []
    strays = []
    for count, line in filled_lines(path):
        if matched := _RECORD.fullmatch(line):
            records.append((count, matched[1], matched[2] or ""))
        elif records and re.fullmatch(r"[-\d\s.]+", line):  # A record may go on over lines.
            records[-1] = (*records[-1][:2], f"{records[-1][2]} {line}")
        else:
            strays.append(count)
    if len(records) < max(len(strays), 1):
        return None
    for count in strays:
        warn(f"{line_of(path, count)}: it names no image file; skipped")
    return [_entry(path, *record) for record in records]


def _entry(path: Path, count: int, name: str, rest: str) -> Entry:
    entry = Entry(path, [name])
    with entry.reading(where := line_of(path, count)):
        stated, *values = [number(field) for field in re.findall(r"[^\s,;]+", rest)] or [0]
        if len(values) != 4 * stated:
            raise ValueError(f"{stated:g} boxes need {4 * stated:g} numbers, not {len(values)}")
        for start in range(0, len(values), 4):
            entry.boxes.append(Box(DEFAULT_LABEL, corners(*values[start : start + 4]), where))
    return entry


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
