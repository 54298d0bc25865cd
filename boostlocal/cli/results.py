"""Detections as rows of CSV, and as COCO results."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from boostlocal.cli.inputs import Input
from boostlocal.cli.outputs import OutputKind, starts_with, table_kind
from boostlocal.detection.detections import Detections
from boostlocal.io.tables import as_text, writing_csv

_COLUMNS = ("image", "x", "y", "width", "height", "score", "label")

TABLE = table_kind("detect", _COLUMNS, ("frame", "time", "id"))

_COCO_ROW = re.compile(
    rb'\{"file_name":".*","image_id":.+,"category_id":.+,"bbox":\[[^]]+\],"score":[^,]+,'
    rb'"label":"([^"\\]|\\.)*"(,"(frame|time|track_id)":[^,]+)*\},?\n?'
)


def _is_coco_results(path: Path) -> bool:
    """Other programs write lists of files too, so every entry must be as `detect` writes it."""
    if not starts_with(path, b'[\n{"file_name":', b"[\n]\n"):
        return False
    with path.open("rb") as file:
        return all(line in (b"[\n", b"]\n") or _COCO_ROW.fullmatch(line) for line in file)


COCO_RESULTS = OutputKind("an earlier, unedited list of results from `detect`", _is_coco_results)


class Result(NamedTuple):
    """What was found in a still image, or in one frame of a sequence, counted from 1."""

    input: Input
    found: Detections
    frame: int | None = None
    time: float | None = None

    def rows(self) -> Iterator[tuple[list[float], float, str, dict[str, Any]]]:
        """The box, the score and the label of each object, and its optional columns."""
        found = self.found
        time = None if self.time is None else round(self.time, 6)
        ids = [None] * len(found) if found.ids is None else found.ids.tolist()
        columns = found.xywh.round(2).tolist(), found.scores.tolist(), found.labels.tolist(), ids
        for box, score, label, number in zip(*columns, strict=True):
            optional = {"frame": self.frame, "time": time, "id": number}
            yield box, float(f"{score:.7g}"), label, optional


@contextmanager
def writing_table(path: Path | None, optional: Sequence[str]) -> Iterator[Callable[[Result], None]]:
    """Give a function that writes a result's rows, with these of the optional columns."""
    with writing_csv(path, [*_COLUMNS, *optional]) as write_rows:

        def write(result: Result) -> None:
            name = result.input.name
            # A leading dot keeps a name such as =1.jpg both a path and, for a spreadsheet, text.
            if isinstance(result.input.source, Path) and as_text(name) != name:
                name = f".{os.sep}{name}"
            rows = [
                [name, *box, score, label, *[values[column] for column in optional]]
                for box, score, label, values in result.rows()
            ]
            write_rows(rows)

        yield write


class CocoIds(NamedTuple):
    """The ids of labels, and of those inputs that have a fixed one. The others are counted."""

    categories: dict[str, Any]
    images: dict[str, Any]


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str


class _CocoCategory(msgspec.Struct):
    id: int | str
    name: str


class _CocoFile(msgspec.Struct):
    images: list[_CocoImage]
    categories: list[_CocoCategory]


def coco_ids(inputs: Sequence[Input], labels: Sequence[str], annotations: Path | None) -> CocoIds:
    return _ids_from(annotations, inputs, labels) if annotations else _default_ids(inputs, labels)


def _default_ids(inputs: Sequence[Input], labels: Sequence[str]) -> CocoIds:
    """As in COCO itself, 000123.jpg is image 123, if every input is named by its own number."""
    stems = {one.name: one.relative.stem for one in inputs if one.is_still}
    images = {name: int(stem) for name, stem in stems.items() if stem.isdecimal()}
    categories = {label: number for number, label in enumerate(labels, 1)}
    return CocoIds(categories, images if len(set(images.values())) == len(inputs) else {})


def _ids_from(annotations: Path, inputs: Sequence[Input], labels: Sequence[str]) -> CocoIds:
    """The ids that a COCO annotation file gives to these inputs and labels."""
    try:
        text = annotations.read_text(encoding="utf-8-sig")
        coco = msgspec.json.decode(text, type=_CocoFile)
    except ValueError as error:
        raise ValueError(f"{annotations} is not a COCO annotation file: {error}") from error
    named = {category.name.casefold(): category.id for category in coco.categories}
    exact = {category.name: category.id for category in coco.categories}
    categories = {label: exact.get(label, named.get(label.casefold())) for label in labels}
    if unknown := [label for label, number in categories.items() if number is None]:
        raise ValueError(f"{annotations} has no category {unknown[0]!r}, only {', '.join(exact)}")

    # Either path may be the longer, so each listed image is filed under every ending of its path.
    ending_in: dict[tuple[str, ...], list[int | str]] = defaultdict(list)
    for image in coco.images:
        parts = Path(image.file_name.replace("\\", "/")).parts
        for start in range(len(parts)):
            ending_in[parts[start:]].append(image.id)
    images: dict[int | str, str] = {}
    for one in inputs:
        parts = Path(os.path.abspath(one.name)).parts
        ids = next((ending_in[parts[i:]] for i in range(len(parts)) if parts[i:] in ending_in), [])
        if len(ids) != 1 or ids[0] in images or not one.is_still:
            raise ValueError(f"{one.name} does not match exactly one image of {annotations}")
        images[ids[0]] = one.name
    return CocoIds(categories, {name: number for number, name in images.items()})


@contextmanager
def writing_coco(path: Path, ids: CocoIds) -> Iterator[Callable[[Result], None]]:
    """Give a function that adds a result. However the run ends, the list is closed."""
    with ExitStack() as stack:
        file: IO[bytes] | None = None
        images, separator = 0, b"\n"

        def opened() -> IO[bytes]:
            nonlocal file
            if file is None:
                file = stack.enter_context(path.open("wb"))
                file.write(b"[")
                stack.callback(file.write, b"\n]\n")
            return file

        def write(result: Result) -> None:
            nonlocal images, separator
            images += 1
            name = result.input.name
            for box, score, label, optional in result.rows():
                optional["track_id"] = optional.pop("id")  # In COCO, "id" numbers the results.
                entry = {
                    "file_name": name.encode(errors="replace").decode(),
                    "image_id": ids.images.get(name, images),
                    "category_id": ids.categories[label],
                    "bbox": box,
                    "score": score,
                    "label": label,
                } | {key: value for key, value in optional.items() if value is not None}
                opened().write(separator + msgspec.json.encode(entry))
                separator = b",\n"
            if file:
                file.flush()

        yield write
        opened()
