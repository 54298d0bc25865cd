"""YOLO: a text file for each image, with a class and a centred, relative box on each line."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from boostlocal.io.labels import naming
from boostlocal.io.labels.class_lists import ClassLists
from boostlocal.io.labels.entries import Box, Entry
from boostlocal.io.labels.geometry import Corners, around_points, from_centre
from boostlocal.io.labels.text import filled_lines, is_number, line_of, number
from boostlocal.io.labels.yolo_config import Config
from boostlocal.io.photos import DatasetError

_LINES_TO_PROBE = 5
_MAX_SHARE = 2  # A box may reach past its image, but larger numbers are pixels.


def is_label_file(path: Path) -> bool:
    """Whether one of the first lines is a whole number and then shares of the image."""
    try:
        lines = [] if naming.is_readme(path.name) else filled_lines(path)[:_LINES_TO_PROBE]
    except DatasetError:
        return False
    rows = (_fields(line)[:5] for _, line in lines)
    numbers = (map(number, row) for row in rows if len(row) == 5 and all(map(is_number, row)))
    return any(kind % 1 == 0 and max(map(abs, box)) <= _MAX_SHARE for kind, *box in numbers)


def label_file_of(image: Path) -> Path | None:
    """Beside the image, or where the last folder called images is called labels."""
    parts = list(image.with_suffix(".txt").parts)
    places = [Path(*parts)]
    for i in reversed(range(len(parts) - 1)):
        if parts[i].casefold() in ("images", "jpegimages"):
            places += [Path(*parts[:i], name, *parts[i + 1 :]) for name in ("labels", "Labels")]
    return next((place for place in places if place.is_file()), None)


def read_yolo(files: Iterable[Path], given: Path, config: Config | None = None) -> list[Entry]:
    classes = ClassLists(given, config)
    entries = [_entry(path, classes) for path in files]
    classes.warn_unnamed()
    return entries


def _entry(path: Path, classes: ClassLists) -> Entry:
    entry = Entry(path, [path.stem], is_sidecar=True)
    n_key_point_values = classes.n_key_point_values(path.parent)
    boxes = []
    for count, line in filled_lines(path):
        with entry.reading(where := line_of(path, count)):
            kind, *values = map(number, _fields(line))
            if kind < 0 or kind != int(kind):
                raise ValueError(f"the class is {kind:g}, not a whole number")
            boxes.append((int(kind), _box(values, n_key_point_values), where))
    for kind, xyxy, where in boxes:
        entry.boxes.append(Box(classes.label(path, kind, where), xyxy, where, relative=True))
    return entry


def _fields(line: str) -> list[str]:
    """Commas are decimal commas if spaces or semicolons already separate the numbers."""
    if "," not in line and ";" not in line:
        return line.split()
    separator = r"[\s;]+" if re.search(r"\d[\s;]+[-\d.]", line) else r"[\s,]+"
    return [field.rstrip(",") for field in re.split(separator, line) if field.strip(",")]


def _box(values: Sequence[float], n_key_point_values: int | None) -> Corners:
    """After a box may come key points, and then a confidence. Other long lines are polygons."""
    if n_key_point_values is not None:
        if len(values) - 4 not in (0, n_key_point_values, n_key_point_values + 1):
            raise ValueError(
                f"kpt_shape asks for a class and {4 + n_key_point_values} numbers, "
                f"got {len(values) + 1} fields"
            )
        return from_centre(*values[:4])
    if len(values) == 5 and not 0 <= values[4] <= 1:
        raise ValueError(f"the sixth field is {values[4]:g}, which is no confidence from 0 to 1")
    # Without kpt_shape, key points show by their third number: a visibility of 0, 1 or 2.
    flags = set(values[6::3]) if len(values) % 3 == 1 else set()
    is_pose = bool(flags) and flags <= {0, 1, 2} and (2 in flags or len(values) % 2 == 1)
    if len(values) in (4, 5) or is_pose:
        return from_centre(*values[:4])
    if len(values) >= 6 and len(values) % 2 == 0:
        return around_points(values)
    raise ValueError(
        f"expected a class and four numbers or a polygon, got {len(values) + 1} fields"
    )
