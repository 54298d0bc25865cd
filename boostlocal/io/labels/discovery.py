"""Tells the format of labelled data from the data itself."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from boostlocal.io.images import files_under, images_under, is_image_file
from boostlocal.io.labels import yolo
from boostlocal.io.labels.coco import read_coco
from boostlocal.io.labels.entries import Entry, filled_lines, line_of, warn, words_of
from boostlocal.io.labels.locator import IMAGE_FOLDERS, LABEL_FOLDERS, Locator
from boostlocal.io.labels.opencv_lists import read_list
from boostlocal.io.labels.spreadsheets import read_table
from boostlocal.io.labels.xml_formats import read_xml
from boostlocal.io.photos import DatasetError

SPLITS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
_FORMATS = (
    "Pascal VOC, COCO, YOLO, CVAT, dlib's XML, OpenCV's info.dat and .vec, and CSV whose header "
    "names an image and a box (such as image,xmin,ymin,xmax,ymax or image,x,y,width,height)"
)
_TEXT_SUFFIXES = (".txt", ".dat", ".lst", ".info")


@dataclass
class Found:
    """Entries, and the split that they were narrowed to. No entries: the path holds no labels."""

    entries: list[Entry] = field(default_factory=list)
    split: str | None = None


def discover(path: Path, locator: Locator, splits: Sequence[str]) -> Found:
    """Read a file or a folder. Data that comes in splits gives the first of `splits` it has."""
    if path.is_dir():
        return _in_folder(path, locator, splits)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _from_config(path, locator, splits)
    if path.suffix.lower() == ".data":
        return _in_folder(path.parent, locator, splits)
    entries = _in_file(path, locator)
    if entries is None:
        raise DatasetError(f"{path} is in no known label format; these are: {_FORMATS}")
    return Found(entries)


def _in_file(path: Path, locator: Locator) -> list[Entry] | None:
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return read_xml(path)
    if suffix == ".json":
        return read_coco(path)
    if suffix in (".xls", ".xlsx", ".ods", ".zip") or is_image_file(path):
        return None
    if (table := read_table(path)) is not None or suffix in (".csv", ".tsv"):
        return table
    if (split := _voc_split(path)) is not None:
        return split
    listed = read_list(path)
    if listed is None:
        return yolo.read_yolo([path]) if yolo.is_label_file(path) else None
    if any(entry.boxes for entry in listed):
        return listed
    return _yolo_listed(listed, locator) or listed


def _voc_split(path: Path) -> list[Entry] | None:
    """Lines name annotation files. A second column, as in a class's split, does not matter."""
    near = [
        p / name for p in path.absolute().parents[:3] for name in ("Annotations", "annotations")
    ]
    folder = next((folder for folder in near if any(folder.glob("*.[xX][mM][lL]"))), None)
    if folder is None:
        return None
    files = {file.stem.casefold(): file for file in files_under(folder) if _is(file, ".xml")}
    lines = filled_lines(path)
    named = {}
    for count, line in lines:
        head, *rest = line.replace("\\", "/").rsplit(None, 1)
        name = Path(head if rest in (["1"], ["-1"], ["0"]) else line.replace("\\", "/").strip('"'))
        named[count] = files.get(name.name.casefold()) or files.get(name.stem.casefold())
    if not any(named.values()):
        return None
    for count, line in lines:
        if named[count] is None:
            warn(f"{line_of(path, count)}: {folder} has no annotation for {line!r}; skipped")
    return _read_each(dict.fromkeys(filter(None, named.values())), read_xml)


def _yolo_listed(listed: list[Entry], locator: Locator) -> list[Entry] | None:
    """Darknet lists images, and each has its label file."""
    folder = listed[0].source.parent
    below = [*folder.glob("*/*.txt"), *folder.glob("*.txt")]
    nearby = {file.stem: file for file in below if file != listed[0].source}
    files = []
    for entry in listed:
        image = locator.find(entry)
        stem = Path(entry.names[0].replace("\\", "/")).stem
        files.append((image and yolo.label_file_of(image)) or nearby.get(stem))
    known = [file for file in files if file]
    if not any(map(yolo.is_label_file, known)):
        return None
    _warn_unlabelled(len(files) - len(known), listed[0].source)
    return yolo.read_yolo(known)


def _from_config(path: Path, locator: Locator, splits: Sequence[str]) -> Found:
    config = yolo.read_config(path)
    listed = {name: config[key] for name in SPLITS for key in SPLITS[name] if config.get(key)}
    split = next((name for name in splits if name in listed), None)
    if not listed or (splits and not split):
        return _in_folder(path.parent, locator, splits)
    entries = []
    for places in [listed[split]] if split else listed.values():
        for place in places if isinstance(places, list) else [places]:
            parts = Path(str(place).replace("\\", "/")).parts
            # Exports often hold paths that only their last parts are right about.
            roots = (path.parent / str(config.get("path", "")), path.parent)
            tries = [root.joinpath(*parts[i:]) for i in range(len(parts)) for root in roots]
            there = next((one for one in tries if one.exists()), None)
            if there is None:
                raise DatasetError(f"{path} names {place}, which is not in {path.parent}")
            entries += discover(there, locator, ()).entries
    files = dict.fromkeys(entry.source for entry in entries)
    return Found(yolo.read_yolo(files, yolo.names_in(path)), split)


def _in_folder(folder: Path, locator: Locator, splits: Sequence[str]) -> Found:
    for name in splits:
        if (listed := folder / "ImageSets" / "Main" / f"{name}.txt").is_file():
            return Found(_voc_split(listed) or [], name)
    files = [file for file in files_under(folder) if not file.name.startswith(".")]
    entries = _among(files, locator)
    if not entries and (twin := _labels_beside(folder)):
        entries = _among(files_under(twin), locator)
        folder, files = twin, [*files, *files_under(twin)]
    for name in splits:
        if part := [e for e in entries if _split_of(e.source.relative_to(folder)) == name]:
            return Found(part, name if len(part) < len(entries) else None)
    if entries and len({entry.source for entry in entries}) == len(entries) > 1:
        stems = {entry.source.stem.casefold() for entry in entries}
        unlabelled = [f for f in files if is_image_file(f) and f.stem.casefold() not in stems]
        _warn_unlabelled(len(unlabelled), folder)
    return Found(entries)


def _among(files: list[Path], locator: Locator) -> list[Entry]:
    """The labels in the first format that any of these files has."""
    for suffix, reader in ((".xml", read_xml), (".json", read_coco)):
        if entries := _read_each([f for f in files if _is(f, suffix)], reader):
            return entries
    texts = [file for file in files if _is(file, ".txt")]
    folders = {file.parent for file in texts if yolo.is_label_file(file)}
    labels = [
        file
        for file in texts
        if file.parent in folders
        and (yolo.is_label_file(file) or locator.find(Entry(file, [file.stem])))
    ]
    if labels:
        return yolo.read_yolo(labels)
    if entries := _read_each([f for f in files if _is(f, ".csv", ".tsv")], read_table):
        return entries
    entries = _read_each([f for f in files if _is(f, *_TEXT_SUFFIXES)], read_list)
    return entries if any(entry.boxes for entry in entries) else []


def _read_each(files: Iterable[Path], reader: Callable[[Path], list[Entry] | None]) -> list[Entry]:
    """One broken file among a file for each image is named and passed over."""
    entries: list[Entry] = []
    errors = []
    for file in files:
        if _is(file, ".xml") and not file.stat().st_size:
            entries.append(Entry(file, [file.stem]))
            continue
        try:
            entries += reader(file) or []
        except DatasetError as error:
            errors.append(error)
    if errors and (not entries or len({entry.source for entry in entries}) < len(entries)):
        raise errors[0]
    for problem in errors:
        warn(f"{problem}; skipped")
    return entries


def _labels_beside(folder: Path) -> Path | None:
    """For a folder of images, such as images/train, its twin with the labels."""
    folder = Path(os.path.abspath(folder))
    for ancestor in (folder, folder.parent):
        if ancestor.name.casefold() in IMAGE_FOLDERS and images_under(folder):
            for twin in sorted(ancestor.parent.iterdir()):
                if twin.name.casefold() in LABEL_FOLDERS:
                    below = twin / folder.relative_to(ancestor)
                    return below if below.is_dir() else None
    return None


def _split_of(relative: Path) -> str | None:
    """By a folder's name or, unless the file is named after one image, by its own."""
    parts = relative.parts if _is(relative, ".json", ".csv", ".tsv") else relative.parts[:-1]
    words = {word for part in parts for word in words_of(part)}
    return next((name for name, known in SPLITS.items() if words & set(known)), None)


def _is(file: Path, *suffixes: str) -> bool:
    return file.suffix.lower() in suffixes


def _warn_unlabelled(count: int, where: Path) -> None:
    if count:
        warn(
            f"{where}: {count} images have no label file and are left out; "
            "an empty label file means an image with no object"
        )
