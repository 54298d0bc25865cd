"""Text files with an image on each line: plain lists, OpenCV's info.dat, and Keras YOLO's."""

import re
from pathlib import Path
from typing import NamedTuple

from boostlocal.io.folders import SUFFIXES
from boostlocal.io.labels.class_lists import ClassLists
from boostlocal.io.labels.entries import Box, Entry, report_faults
from boostlocal.io.labels.geometry import from_corner
from boostlocal.io.labels.text import filled_lines, line_of, number
from boostlocal.io.photos import DEFAULT_LABEL

_ENDINGS = "|".join(map(re.escape, sorted(SUFFIXES)))
_RECORD = re.compile(rf"[\"']?(.+?(?:{_ENDINGS}))[\"']?([\s,;].*)?", re.IGNORECASE)
_KERAS_BOX = re.compile(r"\s+[-\d.]+(,[-\d.]+){3},[^\s,]+(\s|$)")


class _Record(NamedTuple):
    where: str
    name: str
    fields: list[str]


def read_list(path: Path, classes: ClassLists | None = None) -> list[Entry] | None:
    """The entries of a list, or None if most of the lines do not start with an image's path."""
    records: list[_Record] = []
    strays = []
    for count, line in filled_lines(path):
        if matched := _RECORD.fullmatch(line):
            records.append(_Record(line_of(path, count), matched[1], [matched[2] or ""]))
        elif records and re.fullmatch(r"[-\d\s.]+", line):  # OpenCV's may go on over lines.
            records[-1].fields.append(line)
        else:
            strays.append(f"{line_of(path, count)}: it names no image file")
    if len(records) < max(len(strays), 1):
        return None
    report_faults(strays, len(records), path)
    rests = [re.sub(r"(?<=\d), +", ",", " ".join(record.fields)) for record in records]
    is_keras = _is_keras([rest for rest in rests if rest])
    classes = classes or ClassLists()
    entries = []
    for record, rest in zip(records, rests, strict=True):
        entry = Entry(path, [record.name], is_from_cwd=True, where=record.where)
        if is_keras:
            _add_keras_boxes(entry, rest, record.where, classes)
        else:
            _add_opencv_boxes(entry, rest, record.where)
        entries.append(entry)
    classes.warn_unnamed()
    return entries


def _is_keras(rests: list[str]) -> bool:
    """OpenCV's "1 x y w h" looks the same if it was typed with commas, but always starts with 1."""
    boxes = [rest for rest in rests if _KERAS_BOX.match(rest)]
    return len(boxes) > len(rests) / 2 and not all(rest.lstrip().startswith("1,") for rest in boxes)


def _add_keras_boxes(entry: Entry, rest: str, where: str, classes: ClassLists) -> None:
    """Each box is "left,top,right,bottom,class"."""
    for box in rest.split():
        with entry.reading(where):
            *sides, kind = box.split(",")
            if len(sides) != 4:
                raise ValueError(f"{box[:40]!r} is not left,top,right,bottom,class")
            label = classes.label(entry.source, int(kind), where) if kind.isdecimal() else kind
            entry.boxes.append(Box(label, list(map(number, sides)), where))


def _add_opencv_boxes(entry: Entry, rest: str, where: str) -> None:
    """A count, and then x, y, width and height for each box."""
    with entry.reading(where):
        stated, *values = [number(field) for field in re.findall(r"[^\s,;]+", rest)] or [0]
        if len(values) != 4 * stated:
            raise ValueError(f"{stated:g} boxes need {4 * stated:g} numbers, not {len(values)}")
        for start in range(0, len(values), 4):
            entry.boxes.append(Box(DEFAULT_LABEL, from_corner(*values[start : start + 4]), where))
