"""LabelMe: a JSON file of shapes for each image, often with a copy of the image."""

import base64
import math
from functools import partial
from pathlib import Path
from typing import Any

from boostlocal.io.labels.entries import Box, Entry, flags_in, label_from
from boostlocal.io.labels.geometry import Corners, around_ellipse, around_points
from boostlocal.io.labels.json_values import load_json, object_in, objects_in
from boostlocal.io.labels.text import number, size_of

_NO_AREA = ("point", "points", "line", "linestrip")


def read_labelme(content: dict[str, Any], path: Path) -> Entry:
    size = size_of(content.get("imageWidth"), content.get("imageHeight"))
    entry = Entry(path, [str(content["imagePath"] or path.stem), path.stem], size, is_sidecar=True)
    if content.get("imageData"):
        entry.embedded = partial(_image_data, path)  # Read again only if the image is missing.
    groups: dict[tuple[str, str], int] = {}
    for position, shape in enumerate(objects_in(content, "shapes", path), 1):
        label = label_from(shape.get("label"))
        if shape.get("shape_type") in _NO_AREA or label == "_background_":
            continue
        with entry.reading(where := f"{path}, shape {position}"):
            box = Box(label, _box(shape), where, *flags_in(object_in(shape, "flags") | shape))
            # Shapes with one label and one group_id are the visible parts of one object.
            group, place = shape.get("group_id"), len(entry.boxes)
            if group is None or (first := groups.setdefault((label, str(group)), place)) == place:
                entry.boxes.append(box)
            else:
                whole = entry.boxes[first]
                entry.boxes[first] = whole._replace(
                    xyxy=around_points([*whole.xyxy, *box.xyxy]),
                    ignored=whole.ignored or box.ignored,
                )
    return entry


def _box(shape: dict[str, Any]) -> Corners:
    points = [number(value) for point in shape.get("points", []) for value in point]
    if shape.get("shape_type") != "circle":
        return around_points(points)
    x, y, *rim = points
    radius = math.dist((x, y), rim)
    return around_ellipse(x, y, radius, radius, 0)


def _image_data(path: Path) -> bytes:
    return base64.b64decode(str(load_json(path)["imageData"]).rpartition("base64,")[2])
