"""CSV with named columns, as programs and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from boostlocal.io.folders import is_image_file
from boostlocal.io.labels.entries import (
    Box,
    Entry,
    corners,
    is_yes,
    line_of,
    number,
    read_text,
    size_of,
    warn,
)
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError

# Each role's names, best first, without case, punctuation and units.
_COLUMNS = {
    "image": "filename imagepath filepath imagename imagefile image file path img imageid frame",
    "label": "label labelname classname class categoryname category celltype type object name",
    "left": "xmin x1 left xtl minx",
    "top": "ymin y1 top ytl miny",
    "right": "xmax x2 right xbr maxx",
    "bottom": "ymax y2 bottom ybr maxy",
    "x": "x bboxx boxx",
    "y": "y bboxy boxy",
    "centre_x": "xcenter xcentre centerx centrex cx xc",
    "centre_y": "ycenter ycentre centery centrey cy yc",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "image_width": "imagewidth imgwidth",
    "image_height": "imageheight imgheight",
    "ignored": "difficult iscrowd isgroupof ignore ignored crowd",
}
_LAYOUTS = (
    ("left", "top", "right", "bottom"),
    ("centre_x", "centre_y", "width", "height"),
    ("left", "top", "width", "height"),
    ("x", "y", "width", "height"),
)
_HEADER_WITHIN = 30
_NOTHING = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
_NOTE = re.compile(r"#.*|((grand |sub)?total|sum|average|mean):?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d?[,.]\d{3}")

_Row = tuple[int, dict[str, str]]


def read_table(path: Path) -> list[Entry] | None:
    """The entries of a table, or None if no row near its top names an image and a box."""
    text = read_text(path)
    for delimiter in ",;\t| ":
        if found := _table(text, delimiter, path):
            return _entries(path, *found)
    return None


def is_detector_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).startswith(b"image,x,y,width,height,score,label")


def _is_file_name(name: str) -> bool:
    return is_image_file(Path(name))


def _table(text: str, delimiter: str, path: Path) -> tuple[tuple[str, ...], list[_Row]] | None:
    lines = _records(text, delimiter, path)
    for _, (_, header) in zip(range(_HEADER_WITHIN), lines, strict=False):
        columns = _roles(header)
        layout = next((roles for roles in _LAYOUTS if {"image", *roles} <= columns.keys()), None)
        if layout:
            width = len(header)
            unused = [name for i, name in enumerate(header) if name and i not in columns.values()]
            if unused and "label" not in columns:
                warn(
                    f"{path} has no column called label, so all its boxes are one kind of object; "
                    f"unused columns: {', '.join(unused)}"
                )
            return layout, [
                (
                    count,
                    {role: cells[i] for role, i in columns.items()}
                    | {"extra": "".join(cells[width:])},
                )
                for count, row in lines
                if row != header and (cells := row + [""] * (width - len(row)))
            ]
    return None


def _records(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            # An apostrophe before a formula's sign is how text is kept from a spreadsheet.
            cells = [re.sub(r"^'(?=\s*[-=+@])", "", cell).strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise DatasetError(
            f"{line_of(path, reader.line_num)}: {error}; is a quote unclosed?"
        ) from None


def _roles(header: list[str]) -> dict[str, int]:
    names = [re.sub(r"[(\[].*|px$|[\W_]", "", cell.casefold()) for cell in header]
    columns = {}
    for role, known in _COLUMNS.items():
        if found := [names.index(name) for name in known.split() if name in names]:
            columns[role] = found[0]
    if "image" not in columns and "name" in names:
        columns["image"] = names.index("name")
        if columns.get("label") == columns["image"]:
            del columns["label"]
    return columns


def _entries(path: Path, layout: tuple[str, ...], rows: list[_Row]) -> list[Entry]:
    # Beside four corners, a width and a height are the image's.
    prefix = "" if "right" in layout and rows and "image_width" not in rows[0][1] else "image_"
    cells = [row[role] for _, row in rows for role in layout]
    entries: dict[str, Entry] = {}
    for count, row in rows:
        where, name = line_of(path, count), row["image"]
        has_box = not {row[role].casefold() for role in layout} <= _NOTHING
        if _NOTE.fullmatch(name) and not _is_file_name(name):
            continue
        if not name or not (has_box or _is_file_name(name)):
            if has_box and entries:  # Probably the image above, in merged cells.
                next(reversed(entries.values())).is_complete = False
            warn(f"{where}: the row names no image file; skipped")
            continue
        if "\n" in name + row.get("label", ""):
            raise DatasetError(f"{where}: a cell runs over several lines; is a quote unclosed?")
        size = size_of(row.get(f"{prefix}width"), row.get(f"{prefix}height"))
        entry = entries.setdefault(name, Entry(path, [name], size))
        if has_box:
            with entry.reading(where):
                entry.boxes.append(_box(row, layout, where, cells))
    boxes = [box for entry in entries.values() for box in entry.boxes]
    if sum(max(box.xyxy) <= 1.01 for box in boxes) > len(boxes) / 2:
        for entry in entries.values():
            entry.boxes = [box._replace(relative=True) for box in entry.boxes]
    if not prefix and all(_is_box_size(entry) for entry in entries.values()):
        for entry in entries.values():
            entry.size = None
    if not entries:
        warn(f"{path} has a header and no rows")
    return list(entries.values())


def _box(row: dict[str, str], layout: tuple[str, ...], where: str, cells: list[str]) -> Box:
    if row["extra"]:
        raise ValueError("the row has more cells than the header; put text with commas in quotes")
    for cell in (row[role] for role in layout):
        if _GROUPED.fullmatch(cell) and not _has_decimals(cells, cell[-4]):
            raise ValueError(f"{cell} could be thousands or a fraction; leave out the separator")
    a, b, c, d = (number(row[role]) for role in layout)
    if "centre_x" in layout:
        a, b = a - c / 2, b - d / 2
    xyxy = (a, b, c, d) if "right" in layout else corners(a, b, c, d)
    return Box(row.get("label") or DEFAULT_LABEL, xyxy, where, is_yes(row.get("ignored")))


def _has_decimals(cells: list[str], mark: str) -> bool:
    return any(mark in cell and not _GROUPED.fullmatch(cell) for cell in cells)


def _is_box_size(entry: Entry) -> bool:
    """Some tables give the corners and the size of each box, and nothing of the image."""
    if not entry.size or not entry.boxes:
        return True
    left, top, right, bottom = entry.boxes[0].xyxy
    return abs(entry.size[0] - right + left) <= 1 and abs(entry.size[1] - bottom + top) <= 1
