"""Tables with a row for each box, as programs and spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from boostlocal.io.labels.columns import Header, parse_header
from boostlocal.io.labels.entries import Box, Entry, label_from, report_faults, warn
from boostlocal.io.labels.geometry import around_points, from_centre, from_corner
from boostlocal.io.labels.label_studio import read_label_studio
from boostlocal.io.labels.naming import is_image_name, split_named
from boostlocal.io.labels.text import is_number, is_yes, line_of, number, read_text, size_of
from boostlocal.io.photos import DatasetError

_HEADER_WITHIN = 30
_NOTHING = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
_NOTE = re.compile(r"#.*|((grand |sub)?total|sum|average|mean):?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d?[,.]\d{3}")
_THOUSANDS = re.compile(r"[1-9]\d?([,.'\s])\d{3}((?!\1)[,.]\d+)?")
_DECIMAL = re.compile(r"([,.])\d+%?$")
_GUARDED_FORMULA = re.compile(r"'\s*[-=+@]")
_DETECTIONS = ["image", "x", "y", "width", "height", "score", "label"]
_MAKESENSE = ["label", "x", "y", "width", "height", "image", "image_width", "image_height"]
_RETINANET = ["image", "xmin", "ymin", "xmax", "ymax", "label"]

_Record = tuple[int, list[str]]  # A line's number and its cells.


def read_table(path: Path) -> list[Entry] | None:
    """The entries of a table, or None if no row near its top says what the columns are."""
    text = read_text(path)
    for delimiter in ",;\t| ":
        records = _records(text, delimiter, path)
        top = list(islice(records, _HEADER_WITHIN))
        for position, (count, cells) in enumerate(top):
            if "annotation_id" in cells and "annotator" in cells:
                return _label_studio(cells, [*top[position + 1 :], *records], path)
            implied = _implied_header(cells, path)
            try:
                header = parse_header(implied or cells)
                if (
                    header
                    and not implied
                    and (with_units := _with_units(header, top[position + 1 :]))
                ):
                    header = parse_header(with_units)
                    del top[position + 1]
            except ValueError as error:
                raise DatasetError(f"{line_of(path, count)}: {error}") from None
            if header:
                first = position if implied else position + 1
                faults = [
                    f"{line_of(path, count)}: the row cannot be read"
                    for count, cells in top[:first]
                    if implied and any(map(is_image_name, cells))
                ]
                return _Table(path, header, [*top[first:], *records]).entries(faults)
    return None


def is_detector_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).startswith(",".join(_DETECTIONS).encode())


def _records(text: str, delimiter: str, path: Path) -> Iterator[_Record]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            # An apostrophe before a formula's sign is how text is kept from a spreadsheet.
            cells = [(cell[1:] if _GUARDED_FORMULA.match(cell) else cell).strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise DatasetError(
            f"{line_of(path, reader.line_num)}: {error}; is a quote unclosed?"
        ) from None


def _implied_header(cells: Sequence[str], path: Path) -> list[str] | None:
    """The columns of the two tools whose tables have no header."""
    kinds = "".join(
        "i" if is_image_name(cell) else "n" if _is_numeric(cell) else "t" if cell else " "
        for cell in cells[:20]
    )
    if re.fullmatch(r".nnnninn *", kinds):
        return _MAKESENSE
    # Only the name that Roboflow gives this file says that its numbers are corners.
    if path.name == "_annotations.csv" and re.fullmatch(r"i(nnnn.|     ) *", kinds):
        return _RETINANET
    return None


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or bool(_THOUSANDS.fullmatch(cell))


def _with_units(header: Header, below: Sequence[_Record]) -> list[str] | None:
    """The header's cells with their units, if the row below it holds only those."""
    units = below[0][1] if below else []
    box = {position for role in header.layout for position in header.columns[role]}
    image = header.columns["image"][0]
    if not units or any(units[image : image + 1]) or any(re.search(r"\d", unit) for unit in units):
        return None
    units = [*units, *[""] * len(header.cells)]
    return [
        f"{cell} ({units[i]})" if i in box and units[i].strip("-") else cell
        for i, cell in enumerate(header.cells)
    ]


def _label_studio(header: list[str], records: Sequence[_Record], path: Path) -> list[Entry] | None:
    """Label Studio's CSV holds the regions of an image as JSON in one cell."""
    rows = []
    for count, cells in records:
        try:
            values = [json.loads(cell) if cell.startswith("[{") else cell for cell in cells]
        except (ValueError, RecursionError) as error:
            raise DatasetError(
                f"{line_of(path, count)}: a cell is no valid JSON: {error}"
            ) from None
        rows.append(dict(zip(header, values, strict=False)))
    return read_label_studio(rows, path)


class _Table:
    """The rows below a header."""

    def __init__(self, path: Path, header: Header, records: Sequence[_Record]) -> None:
        self.path, self.header, self.layout = path, header, header.layout
        width = len(header.cells)
        self.records = [
            (count, cells + [""] * (width - len(cells)))
            for count, cells in records
            if cells != header.cells
        ]
        self.columns = {role: positions[0] for role, positions in header.columns.items()}
        self._tell_sizes_apart()
        sides = [cells[self.columns[role]] for _, cells in self.records for role in self.layout]
        decimals = (_DECIMAL.search(cell) for cell in sides if not _GROUPED.fullmatch(cell))
        self.decimal_marks = {match[1] for match in decimals if match}
        n_signs = sum(cell.endswith("%") for cell in sides)
        self.has_percent_signs = header.unit != "percent" and n_signs > sum(map(bool, sides)) / 2
        self.unit = "percent" if self.has_percent_signs else header.unit

    def entries(self, faults: list[str]) -> list[Entry]:
        if self.header.unused and "label" not in self.columns:
            warn(
                f"{self.path} has no column called label, so all its boxes are one kind of "
                f"object; unused columns: {', '.join(self.header.unused)}"
            )
        is_from_cwd = list(self.header.cells[: len(_DETECTIONS)]) == _DETECTIONS
        entries: dict[tuple[str, str | None], Entry] = {}
        frames: dict[str, str] = {}
        entry = None
        for count, cells in self.records:
            row = {role: cells[position] for role, position in self.columns.items()}
            where, name = line_of(self.path, count), row["image"]
            has_box = not {row[role].casefold() for role in self.layout} <= _NOTHING
            if _NOTE.fullmatch(name) and not is_image_name(name):
                continue
            if not name or not (has_box or is_image_name(name)):
                if has_box and entry:  # The box is probably on the image above, in merged cells.
                    entry.is_complete = False
                faults.append(f"{where}: the row names no image file")
                continue
            if "\n" in name + row.get("label", ""):
                raise DatasetError(f"{where}: a cell runs over several lines; is a quote unclosed?")
            if (frame := row.get("frame")) and frames.setdefault(name, frame) != frame:
                raise DatasetError(
                    f"{where}: {name} has rows for several frames, but labels are for single "
                    "images; save each frame as an image, and name that"
                )
            split = split_named(row.get("split", ""))
            if (entry := entries.get((name, split))) is None:
                size = self._image_size(row)
                entry = entries[name, split] = Entry(
                    self.path, [name], size, split=split, is_from_cwd=is_from_cwd, where=where
                )
            if has_box:
                self._refuse_rotation(row, where)
                with entry.reading(where):
                    entry.boxes.append(self._box(row, cells[len(self.header.cells) :], where))
        report_faults(faults, len(self.records) - len(faults), self.path)
        if not entries:
            warn(f"{self.path} has a header and no rows")
        self._settle_units(list(entries.values()))
        return list(entries.values())

    def _tell_sizes_apart(self) -> None:
        """A width and a height may be the box's or the image's, and a table may have both."""
        for role in ("width", "height"):
            positions = self.header.columns.get(role, [])
            if role in self.layout and len(positions) > 1:
                smaller, *_, larger = sorted(positions, key=self._column_sum)
                self.columns[role] = smaller
                self.columns.setdefault(f"image_{role}", larger)
            elif role not in self.layout and positions:
                self.columns.setdefault(f"image_{role}", max(positions, key=self._column_sum))

    def _column_sum(self, position: int) -> float:
        cells = (cells[position].removesuffix("%") for _, cells in self.records)
        return sum(abs(number(cell)) for cell in cells if is_number(cell))

    def _image_size(self, row: dict[str, str]) -> tuple[float, float] | None:
        cells = [row.get("image_width", ""), row.get("image_height", "")]
        try:
            return size_of(*map(self._without_separator, cells))
        except ValueError:
            return None

    def _refuse_rotation(self, row: dict[str, str], where: str) -> None:
        if (
            "score" not in row
            and (turn := row.get("rotation"))
            and is_number(turn)
            and number(turn)
        ):
            raise DatasetError(
                f"{where}: the box is turned, but a table does not say about which point or in "
                "which unit; give the upright box, without the column "
                f"{self.header.cells[self.columns['rotation']]!r}"
            )

    def _box(self, row: dict[str, str], extra_cells: Sequence[str], where: str) -> Box:
        if any(extra_cells):
            raise ValueError(
                "the row has more cells than the header; put text with commas in quotes"
            )
        values = [self._number(row[role]) for role in self.layout]
        xyxy: Sequence[float] = values
        if "centre_x" in self.layout:
            xyxy = from_centre(*values)
        elif "width" in self.layout:
            xyxy = from_corner(*values)
        elif len(values) > 4:
            xyxy = around_points(values)
        crowd = is_yes(row.get("crowd"))
        ignored = crowd or is_yes(row.get("ignored"))
        return Box(label_from(row.get("label")), xyxy, where, ignored, crowd)

    def _number(self, cell: str) -> float:
        if self.has_percent_signs and cell and not cell.endswith("%"):
            raise ValueError(f"{cell} has no percent sign, but other cells have")
        if self.unit not in ("percent", "shares"):
            cell = self._without_separator(cell)
        value = number(cell.removesuffix("%") if self.unit == "percent" else cell)
        return value / 100 if self.unit == "percent" else value

    def _without_separator(self, cell: str) -> str:
        """1.234 is a fraction or thousands, by the decimal mark that the other cells have."""
        if not (grouped := _THOUSANDS.fullmatch(cell)):
            return cell
        separator = grouped[1]
        if _GROUPED.fullmatch(cell):
            if separator in self.decimal_marks:
                return cell
            if not self.decimal_marks:
                raise ValueError(
                    f"{cell} could be thousands or a fraction; leave out the separator"
                )
        return cell.replace(separator, "", 1)

    def _settle_units(self, entries: Sequence[Entry]) -> None:
        """Mark relative boxes, and forget sizes that turn out to be those of the boxes."""
        is_unsure = "width" not in self.layout and "image_width" not in self.header.columns
        if is_unsure and all(map(_is_box_size, entries)):
            for entry in entries:
                entry.size = None
        boxes = [box for entry in entries for box in entry.boxes]
        is_small = sum(max(box.xyxy) <= 1.01 for box in boxes) > len(boxes) / 2
        if self.unit in ("percent", "shares") or (self.unit is None and is_small):
            for entry in entries:
                entry.boxes = [box._replace(relative=True) for box in entry.boxes]


def _is_box_size(entry: Entry) -> bool:
    """Some tables give the corners and the size of each box, and nothing of the image."""
    if not entry.size or not entry.boxes:
        return True
    left, top, right, bottom = entry.boxes[0].xyxy
    return abs(entry.size[0] - right + left) <= 1 and abs(entry.size[1] - bottom + top) <= 1
