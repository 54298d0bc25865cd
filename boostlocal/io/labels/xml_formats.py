"""Tells the XML formats apart, and reads Pascal VOC and dlib's."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

from boostlocal.io.labels.cvat import read_cvat
from boostlocal.io.labels.entries import Box, Entry, flags_in, label_from, report_faults
from boostlocal.io.labels.geometry import Corners, from_centre, from_corner, turned_about_centre
from boostlocal.io.labels.naming import parts_of, stem_key
from boostlocal.io.labels.text import number, size_of
from boostlocal.io.labels.xml_tree import parse_xml, where_is


def read_xml(path: Path) -> list[Entry] | None:
    """The entries of an XML file, or None if it is of no format that we know."""
    root = parse_xml(path)
    reader = {"annotation": _voc, "annotations": read_cvat, "dataset": _dlib}.get(root.tag)
    return (reader(root, path) or None) if reader else None


def _voc(root: Element, path: Path) -> list[Entry]:
    things = root.findall("object") or root.findall("objects/object")
    if not things and any(part.tag in ("bndbox", "xmin", "box", "bbox") for part in root.iter()):
        return []  # Its boxes are in another layout, and the image must not pass for a background.
    # The names inside go stale when photos are renamed. Then the file's own name comes first.
    inside = [name for tag in ("filename", "path") if (name := root.findtext(tag, "").strip())]
    is_fresh = inside and stem_key(parts_of(inside[0])[-1]) == stem_key(path.stem)
    names = [inside[0], path.stem, *inside[1:]] if is_fresh else [path.stem, *inside]
    size = size_of(root.findtext("size/width"), root.findtext("size/height"))
    entry = Entry(path, names, size, is_sidecar=True)
    for thing in things:
        with entry.reading(where := where_is(thing)):
            attributes = {part.tag: part.text for part in thing}
            for attribute in thing.findall("attributes/attribute"):  # As CVAT writes them.
                attributes[attribute.findtext("name", "").lower()] = attribute.findtext("value")
            xyxy = _voc_box(thing, attributes.get("rotation"))
            label = label_from(thing.findtext("name"))
            entry.boxes.append(Box(label, xyxy, where, *flags_in(attributes)))
    return [entry]


def _voc_box(thing: Element, rotation: str | None) -> Corners:
    if (turned := thing.find("robndbox")) is not None:
        x, y, width, height, radians = (
            number(turned.findtext(tag)) for tag in ("cx", "cy", "w", "h", "angle")
        )
        return from_centre(x, y, width, height, math.degrees(radians))
    box = thing.find("bndbox")
    left, top, right, bottom = (
        number(None if box is None else box.findtext(tag))
        for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    return turned_about_centre((left, top, right, bottom), number((rotation or "").strip() or 0))


def _dlib(root: Element, path: Path) -> list[Entry]:
    entries, faults = [], []
    for image in root.iter("image"):
        if not (name := image.get("file")):
            faults.append(f"{where_is(image)}: the image has no file")
            continue
        size = size_of(image.get("width"), image.get("height"))
        entries.append(entry := Entry(path, [name], size, where=where_is(image)))
        for box in image.findall("box"):
            with entry.reading(where := where_is(box)):
                xyxy = from_corner(
                    *(number(box.get(s)) for s in ("left", "top", "width", "height"))
                )
                label = label_from(box.findtext("label"))
                entry.boxes.append(Box(label, xyxy, where, *flags_in(box.attrib)))
    report_faults(faults, len(entries), path)
    return entries
