"""Label Studio's own exports: JSON, and the flat rows of JSON-MIN and CSV."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from boostlocal.io.labels.entries import Box, Entry, label_from, warn_once
from boostlocal.io.labels.geometry import (
    Corners,
    around_ellipse,
    around_points,
    turned_about_corner,
)
from boostlocal.io.labels.json_values import numbers_in, object_in, objects_in
from boostlocal.io.labels.naming import is_image_name
from boostlocal.io.labels.text import number, size_of

_Object = dict[str, Any]


def read_label_studio(items: list[_Object], path: Path) -> list[Entry] | None:
    """None if these are not Label Studio's tasks, or if no shape was drawn in them."""
    is_full = any(isinstance(item.get("data"), dict) for item in items)
    entries, unlabelled, repeated = [], [], []
    for name, annotations in (_tasks(items, path) if is_full else _rows(items)).items():
        if not annotations:
            unlabelled.append(f"{path}: the task of {name} is not done; it is left out")
            continue
        if len(annotations) > 1:
            repeated.append(f"{path}: {name} has {len(annotations)} annotations; the last is used")
        entries.append(_entry(path, name, annotations[-1]))
    if not any(entry.boxes or entry.faults for entry in entries):
        return None
    warn_once(unlabelled)
    warn_once(repeated)
    return entries


def _tasks(tasks: list[_Object], path: Path) -> dict[str, list[list[_Object]]]:
    """The regions of each annotation of each image. Predictions are no labels."""
    images: dict[str, list[list[_Object]]] = {}
    for task in tasks:
        if name := _image_in(object_in(task, "data")):
            key = "annotations" if "annotations" in task else "completions"
            done = [a for a in objects_in(task, key, path) if not a.get("was_cancelled")]
            done = [a for a in done if a.get("ground_truth")] or done
            images.setdefault(name, []).extend(
                _regions(objects_in(a, "result", path)) for a in done
            )
    return images


def _regions(results: list[_Object]) -> list[_Object]:
    """Results that share an id describe one region: one may give its shape, another its label."""
    regions: dict[str, _Object] = {}
    for position, result in enumerate(results):
        region = regions.setdefault(str(result.get("id") or f"#{position}"), {})
        region.update(result | object_in(result, "value"))
    return list(regions.values())


def _rows(rows: list[_Object]) -> dict[str, list[list[_Object]]]:
    """The same from flat rows, each of which is one annotation."""
    images: dict[str, list[list[_Object]]] = {}
    for row in rows:
        if name := _image_in(row):
            regions = [
                region
                for value in row.values()
                if isinstance(value, list)
                for region in value
                if isinstance(region, dict) and "original_width" in region
            ]
            annotations = images.setdefault(name, [])
            if (regions or row.get("annotation_id")) and not row.get("was_cancelled"):
                annotations.append(regions)
    return images


def _image_in(data: _Object) -> str | None:
    """The path in the task's URL. A project may call that field anything."""
    for value in (data.get("image"), *data.values()):
        if isinstance(value, str):
            url = re.sub(r"^.*/local-files/\?d=", "", value)
            name = unquote(url.partition("?")[0])
            if is_image_name(name):
                return name
    return None


def _entry(path: Path, name: str, regions: list[_Object]) -> Entry:
    entry = Entry(path, [name])
    for position, region in enumerate(regions, 1):
        size = size_of(region.get("original_width"), region.get("original_height"))
        entry.size = entry.size or size
        with entry.reading(where := f"{path}, region {position} of {name}"):
            if xyxy := _box(region, size):
                chosen = (v for k, v in region.items() if k.endswith("labels") and v)
                labels = next(chosen, [None])
                for label in labels if isinstance(labels, list) else [labels]:
                    entry.boxes.append(Box(label_from(label), xyxy, where, relative=True))
    return entry


def _box(region: _Object, size: tuple[float, float] | None) -> Corners | None:
    """In shares of the image, from percentages. None for a key point or a choice."""
    degrees = number(region.get("rotation") or 0)
    if degrees and not size:
        raise ValueError("a turned shape needs original_width and original_height")
    width, height = size or (100, 100)

    def pixels(*keys: str) -> list[float]:
        values = numbers_in(region, *keys)
        return [value * (height if i % 2 else width) / 100 for i, value in enumerate(values)]

    if "rle" in region:
        raise ValueError("brush masks are not read")
    if "points" in region:
        left, top, right, bottom = around_points([number(v) for p in region["points"] for v in p])
        return left / 100, top / 100, right / 100, bottom / 100
    if "radiusX" in region:
        x, y, across, down = pixels("x", "y", "radiusX", "radiusY")
        left, top, right, bottom = around_ellipse(x, y, across, down, degrees)
    elif "height" in region or str(region.get("type")).startswith("rectangle"):
        x, y, across, down = pixels("x", "y", "width", "height")
        left, top, right, bottom = turned_about_corner(x, y, across, down, degrees)
    else:
        return None
    return left / width, top / height, right / width, bottom / height
