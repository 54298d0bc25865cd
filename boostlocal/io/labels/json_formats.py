"""COCO and LabelMe: the two JSON formats."""

import json
import math
from pathlib import Path
from typing import Any

from boostlocal.io.labels.entries import (
    Box,
    Entry,
    around,
    corners,
    is_yes,
    number,
    read_text,
    size_of,
    warn,
)
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError


def read_json(path: Path) -> list[Entry] | None:
    """The entries of a JSON file, or None if it holds no boxes in a format that we know."""
    try:
        content = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise DatasetError(f"{path} is not valid JSON: {error}") from None
    keys = content.keys() if isinstance(content, dict) else set()
    if {"shapes", "imagePath"} <= keys:
        return [_labelme(content, path)]
    if not {"images", "annotations"} <= keys:
        return None
    annotations = _listed(content, "annotations", path)
    if annotations and not any("bbox" in annotation for annotation in annotations):
        return None  # Captions, say.
    return _coco(content, path)


def _labelme(content: dict[str, Any], path: Path) -> Entry:
    size = size_of(content.get("imageWidth"), content.get("imageHeight"))
    entry = Entry(path, [path.stem, str(content["imagePath"])], size)
    for position, shape in enumerate(_listed(content, "shapes", path), 1):
        with entry.reading(where := f"{path}, shape {position}"):
            points = [number(value) for point in shape.get("points", []) for value in point]
            if shape.get("shape_type") == "circle":
                x, y, *rim = points
                radius = math.dist((x, y), rim)
                points = [x - radius, y - radius, x + radius, y + radius]
            if shape.get("shape_type") not in ("point", "points", "line", "linestrip"):
                label = str(shape.get("label") or DEFAULT_LABEL).strip()
                entry.boxes.append(Box(label, around(points), where))
    return entry


def _coco(content: dict[str, Any], path: Path) -> list[Entry]:
    names = {
        str(c.get("id")): str(c.get("name") or "").strip()
        for c in _listed(content, "categories", path)
    }
    entries: dict[str, Entry] = {}
    for image in _listed(content, "images", path):
        key = str(image.get("id"))
        if key in entries or not image.get("file_name"):
            raise DatasetError(f"{path}: image {key} has no file_name, or shares its id")
        size = size_of(image.get("width"), image.get("height"))
        entries[key] = Entry(path, [str(image["file_name"])], size)
    for position, annotation in enumerate(_listed(content, "annotations", path), 1):
        where = f"{path}, annotation {annotation.get('id', position)}"
        entry = entries.get(str(annotation.get("image_id")))
        if entry is None:
            warn(f"{where}: its image_id is not among the images; skipped")
            continue
        with entry.reading(where):
            bbox = annotation.get("bbox")
            if not isinstance(bbox, list) or len(bbox) != 4:
                raise ValueError(f"its bbox is {bbox!r}, not [x, y, width, height]")
            category = str(annotation.get("category_id", DEFAULT_LABEL))
            crowd = is_yes(annotation.get("iscrowd"))
            ignored = crowd or is_yes(annotation.get("ignore"))
            xyxy = corners(*map(number, bbox))
            label = names.get(category) or category
            entry.boxes.append(Box(label, xyxy, where, ignored, crowd=crowd))
    return list(entries.values())


def _listed(content: dict[str, Any], key: str, path: Path) -> list[dict[str, Any]]:
    items = content.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise DatasetError(f"{path}: {key!r} should be a list of objects")
    return items
