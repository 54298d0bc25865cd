"""COCO: one JSON file with lists of images, categories and annotations."""

from pathlib import Path
from typing import Any

from boostlocal.io.labels.entries import Box, Entry, flags_in, report_faults, warn_once
from boostlocal.io.labels.geometry import Corners, around_points, from_corner, turned_about_centre
from boostlocal.io.labels.json_values import objects_in
from boostlocal.io.labels.naming import split_named
from boostlocal.io.labels.text import is_yes, number, size_of
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError

_XYXY, _XYWH = 0, 1  # The values of Detectron2's `bbox_mode` for boxes in pixels.


def read_coco(content: dict[str, Any], path: Path) -> list[Entry] | None:
    """None if the annotations are no objects, as in a file of captions."""
    annotations = objects_in(content, "annotations", path)
    if annotations and not any("bbox" in a or "segmentation" in a for a in annotations):
        return None
    names = _category_names(content, path)
    entries = _images(content, path)
    orphans, unnamed = [], {}
    prefix = f"{path}, annotation "
    n_annotations = len(annotations)
    annotations.reverse()
    for position in range(1, n_annotations + 1):
        annotation = annotations.pop()  # Freed as we go, which spares the garbage collector.
        get = annotation.get
        where = f"{prefix}{get('id', position)}"
        entry = entries.get(str(get("image_id")))
        if entry is None:
            orphans.append(f"{where}: its image_id is not among the images")
            continue
        label = names.get(category := str(get("category_id", DEFAULT_LABEL)))
        if not label:
            label = unnamed[category] = category
        ignored = crowd = is_yes(get("iscrowd"))
        if "ignore" in annotation or "difficult" in annotation:
            ignored, crowd = flags_in(annotation)
        try:
            xyxy = _box(annotation)
            if isinstance(attributes := get("attributes"), dict):  # As CVAT writes them.
                xyxy = turned_about_centre(xyxy, number(attributes.get("rotation") or 0))
                ignored, crowd = flags_in({**attributes, "ignored": ignored, "crowd": crowd})
        except (ValueError, TypeError) as error:
            entry.skip(where, error)
        else:
            entry.boxes.append(Box(label, xyxy, where, ignored, crowd))
    report_faults(orphans, n_annotations - len(orphans), path)
    if names:
        warn_once([f"{path} has no name for category {c}, so that is its label" for c in unnamed])
    return list(entries.values())


def _category_names(content: dict[str, Any], path: Path) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in objects_in(content, "categories", path):
        key, name = str(category.get("id")), str(category.get("name") or "").strip()
        if names.setdefault(key, name) != name:
            raise DatasetError(
                f"{path}: the categories {names[key]!r} and {name!r} share the id {key}; "
                "give each its own"
            )
    return names


def _images(content: dict[str, Any], path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for image in objects_in(content, "images", path):
        key, name = str(image.get("id")), image.get("file_name")
        if key in entries or not name:
            raise DatasetError(f"{path}: image {key} has no file_name, or shares its id")
        entries[key] = Entry(path, [str(name)], size_of(image.get("width"), image.get("height")))
        if split := image.get("split") or image.get("subset"):
            entries[key].split = split_named(str(split))
    return entries


def _box(annotation: dict[str, Any]) -> Corners:
    bbox = annotation.get("bbox")
    if type(bbox) is list and len(bbox) == 4:
        x, y, width, height = bbox
        if (mode := annotation.get("bbox_mode", _XYWH)) == _XYXY:
            left, top, right, bottom = map(number, bbox)
            return left, top, right, bottom
        if mode != _XYWH:
            raise ValueError(f"its bbox_mode is {mode!r:.40}, not {_XYXY} or {_XYWH}")
        return from_corner(number(x), number(y), number(width), number(height))
    polygons = annotation.get("segmentation")
    if not bbox and polygons and isinstance(polygons, list):
        return around_points([number(value) for polygon in polygons for value in polygon])
    raise ValueError(f"its bbox is {bbox!r:.80}, not [x, y, width, height]")
