"""Tells the JSON formats apart, and reads the two simplest: Create ML and Edge Impulse."""

from pathlib import Path
from typing import Any

from boostlocal.io.labels.coco import read_coco
from boostlocal.io.labels.entries import Box, Entry, label_from
from boostlocal.io.labels.geometry import from_centre, from_corner
from boostlocal.io.labels.json_values import load_json, numbers_in, objects_in
from boostlocal.io.labels.label_studio import read_label_studio
from boostlocal.io.labels.labelme import read_labelme
from boostlocal.io.labels.naming import split_named

_BOX_KEYS = ("x", "y", "width", "height")


def read_json(path: Path) -> list[Entry] | None:
    """The entries of a JSON file, or None if it holds no boxes in a format that we know."""
    content = load_json(path)
    if isinstance(content, dict):
        if {"shapes", "imagePath"} <= content.keys():
            return [read_labelme(content, path)]
        if {"images", "annotations"} <= content.keys():
            return read_coco(content, path)
        if entries := _edge_impulse(content, path):
            return entries
        content = [content]
    if not isinstance(content, list) or not all(isinstance(item, dict) for item in content):
        return None
    return read_label_studio(content, path) or _create_ml(content, path)


def _create_ml(items: list[dict[str, Any]], path: Path) -> list[Entry] | None:
    """Apple's manual and the tools that follow it spell the keys in two ways."""
    entries = []
    for item in items:
        item = {key.lower(): value for key, value in item.items()}
        name = item.get("image") or item.get("imagefilename")
        key = next((key for key in ("annotations", "annotation") if key in item), None)
        if not isinstance(name, str) or key is None:
            return None
        entries.append(entry := Entry(path, [name]))
        for position, thing in enumerate(objects_in(item, key, path), 1):
            with entry.reading(where := f"{path}, box {position} of {name}"):
                xyxy = from_centre(*numbers_in(thing.get("coordinates"), *_BOX_KEYS))
                entry.boxes.append(Box(label_from(thing.get("label")), xyxy, where))
    if len(entries) == 1 and Path(entries[0].names[0]).stem == path.stem:
        entries[0].is_sidecar = True
    return entries or None


def _edge_impulse(content: dict[str, Any], path: Path) -> list[Entry]:
    """bounding_boxes.labels maps names to boxes. info.labels lists files, with their split."""
    boxes, files = content.get("boundingBoxes"), content.get("files")
    if isinstance(boxes, dict):
        files = [{"path": name, "boundingBoxes": own} for name, own in boxes.items()]
    entries = []
    for file in files if isinstance(files, list) else ():
        if not (isinstance(file, dict) and {"path", "boundingBoxes"} <= file.keys()):
            continue
        name = str(file["path"])
        entries.append(entry := Entry(path, [name], split=split_named(str(file.get("category")))))
        for position, thing in enumerate(objects_in(file, "boundingBoxes", path), 1):
            with entry.reading(where := f"{path}, box {position} of {name}"):
                xyxy = from_corner(*numbers_in(thing, *_BOX_KEYS))
                entry.boxes.append(Box(label_from(thing.get("label")), xyxy, where))
    return entries
