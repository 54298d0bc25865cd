"""Pascal VOC, CVAT and dlib: the three XML formats."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from boostlocal.io.labels.entries import (
    Box,
    Entry,
    around,
    corners,
    is_yes,
    line_of,
    number,
    read_text,
    size_of,
    warn,
)
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError

_WHERE = " where"  # No XML attribute can have this name.


def read_xml(path: Path) -> list[Entry] | None:
    """The entries of an XML file, or None if it is of no format that we know."""
    root = _parse(path)
    reader = {"annotation": _voc, "annotations": _cvat, "dataset": _dlib}.get(root.tag)
    return list(reader(root, path)) if reader else None


def _parse(path: Path) -> Element:
    def element(tag: str, attributes: dict[str, str]) -> Element:
        where = line_of(path, blank_lines + parser.parser.CurrentLineNumber)
        lowered = {name.lower(): value for name, value in attributes.items()}
        return Element(tag.rpartition("}")[2].lower(), lowered | {_WHERE: where})

    text = read_text(path)
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    parser = DefusedXMLParser(target=TreeBuilder(element))
    try:
        parser.feed(text.lstrip())
        return parser.close()
    except DefusedXmlException:
        raise DatasetError(f"{path} declares XML entities, which are not expanded") from None
    except ParseError as error:
        raise DatasetError(f"{path} is not well-formed XML: {error}") from None


def _voc(root: Element, path: Path) -> Iterator[Entry]:
    # The file's own name comes first: the names inside go stale when photos are renamed.
    inside = [name for tag in ("filename", "path") if (name := root.findtext(tag, "").strip())]
    size = size_of(root.findtext("size/width"), root.findtext("size/height"))
    entry = Entry(path, [path.stem, *inside], size)
    for thing in root.findall("object"):
        with entry.reading(where := thing.attrib[_WHERE]):
            sides = [
                number(thing.findtext(f"bndbox/{s}")) for s in ("xmin", "ymin", "xmax", "ymax")
            ]
            label = thing.findtext("name", "").strip() or DEFAULT_LABEL
            entry.boxes.append(Box(label, sides, where, is_yes(thing.findtext("difficult"))))
    yield entry


def _cvat(root: Element, path: Path) -> Iterator[Entry]:
    if root.find("track") is not None:
        raise DatasetError(f"{path} holds video tracks; export it as 'CVAT for images'")
    for image in root.findall("image"):
        entry = Entry(
            path, [image.get("name", "")], size_of(image.get("width"), image.get("height"))
        )
        for shape in image:
            if shape.tag in ("box", "polygon", "ellipse", "mask"):
                with entry.reading(where := shape.attrib[_WHERE]):
                    flags = {a.get("name", "").lower() for a in shape if is_yes(a.text)}
                    ignored = bool(flags & {"difficult", "iscrowd", "is_crowd", "crowd", "ignore"})
                    label = shape.get("label", "").strip() or DEFAULT_LABEL
                    entry.boxes.append(Box(label, _cvat_box(shape), where, ignored))
        yield entry


def _cvat_box(shape: Element) -> tuple[float, ...]:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    if shape.tag == "polygon":
        return around([number(v) for v in shape.get("points", "").replace(";", ",").split(",")])
    if shape.tag == "mask":
        return corners(*numbers("left", "top", "width", "height"))
    angle = math.radians(number(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if shape.tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        across, down = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    else:
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        x, y, a, b = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
        across, down = a * cos + b * sin, a * sin + b * cos
    return x - across, y - down, x + across, y + down


def _dlib(root: Element, path: Path) -> Iterator[Entry]:
    for image in root.iter("image"):
        if not image.get("file"):
            warn(f"{image.attrib[_WHERE]}: the image has no file; skipped")
            continue
        entry = Entry(
            path, [image.attrib["file"]], size_of(image.get("width"), image.get("height"))
        )
        for box in image.findall("box"):
            with entry.reading(where := box.attrib[_WHERE]):
                xyxy = corners(*(number(box.get(s)) for s in ("left", "top", "width", "height")))
                label = box.findtext("label", "").strip() or DEFAULT_LABEL
                ignored = is_yes(box.get("ignore")) or is_yes(box.get("difficult"))
                entry.boxes.append(Box(label, xyxy, where, ignored))
        yield entry
