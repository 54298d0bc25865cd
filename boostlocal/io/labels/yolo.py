"""YOLO: a text file for each image, with a class and a centred, relative box on each line."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from boostlocal.io.labels.entries import (
    Box,
    Entry,
    around,
    filled_lines,
    line_of,
    number,
    read_text,
)
from boostlocal.io.photos import DatasetError

_NAME_FILES = ("*.yaml", "*.yml", "*.names", "classes.txt", "labels.txt", "_darknet.labels")
_LINE = re.compile(r"\d+(\.0*)?([\s,;]+[-+.,\deE]+){4,}[\s,;]*")


def is_label_file(path: Path) -> bool:
    return any(_LINE.fullmatch(line[:200].rstrip("-+eE")) for _, line in filled_lines(path)[:5])


def label_file_of(image: Path) -> Path | None:
    """Beside the image, or where the last folder called images is called labels."""
    parts = list(image.with_suffix(".txt").parts)
    places = [Path(*parts)]
    for i in reversed(range(len(parts) - 1)):
        if parts[i].casefold() in ("images", "jpegimages"):
            places += [Path(*parts[:i], name, *parts[i + 1 :]) for name in ("labels", "Labels")]
    return next((place for place in places if place.is_file()), None)


def read_yolo(files: Iterable[Path], names: dict[int, str] | None = None) -> list[Entry]:
    near = cache(_names_near)
    return [_entry(path, names or near(path.parent)) for path in files]


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.load(read_text(path), yaml.BaseLoader)  # Keeps a class called "no" as text.
    except (yaml.YAMLError, RecursionError) as error:
        raise DatasetError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return config if isinstance(config, dict) else {}


def names_in(path: Path) -> dict[int, str]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return dict(enumerate(line for _, line in filled_lines(path)))
    names = read_config(path).get("names") or {}
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(key): name for key, name in pairs if str(key).isdigit() and isinstance(name, str)}


def _names_near(folder: Path) -> dict[int, str]:
    folder = folder.absolute()
    for place in (folder, *folder.parents[:3]):
        for path in (path for pattern in _NAME_FILES for path in sorted(place.glob(pattern))):
            try:
                if names := names_in(path):
                    return names
            except DatasetError:
                if path.stem.startswith("data"):  # Any other file may be some other program's.
                    raise
    return {}


def _entry(path: Path, names: dict[int, str]) -> Entry:
    entry = Entry(path, [path.stem])
    for count, line in filled_lines(path):
        with entry.reading(where := line_of(path, count)):
            fields = re.split(r"[\s;]+" if re.search(r"\d[\s;]+[-\d.]", line) else r"[\s,]+", line)
            kind, *values = (number(field) for field in fields if field)
            if kind < 0 or kind != int(kind):
                raise ValueError(f"the class is {kind:g}, not a whole number")
            label = names.get(int(kind), str(int(kind)))
            entry.boxes.append(Box(label, _box(values), where, relative=True))
    return entry


def _box(values: Sequence[float]) -> tuple[float, ...]:
    # After a box may come a confidence, or key points as x, y and a visibility of 0, 1 or 2.
    flags = set(values[6::3]) if len(values) % 3 == 1 else set()
    is_pose = bool(flags) and flags <= {0, 1, 2} and (2 in flags or len(values) % 2 == 1)
    if len(values) in (4, 5) or is_pose:
        x, y, width, height = values[:4]
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    if len(values) >= 6 and len(values) % 2 == 0:
        return around(values)
    raise ValueError(
        f"expected a class and four numbers or a polygon, got {len(values) + 1} fields"
    )
