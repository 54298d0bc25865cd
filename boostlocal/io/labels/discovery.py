"""Tells the format of labelled data from the data itself."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from boostlocal.io.folders import files_under, is_image_file
from boostlocal.io.labels import splits, yolo
from boostlocal.io.labels.entries import Entry, filled_lines, line_of, warn
from boostlocal.io.labels.json_formats import read_json
from boostlocal.io.labels.locator import LABEL_FOLDERS, Locator, name_key
from boostlocal.io.labels.opencv_lists import read_list
from boostlocal.io.labels.spreadsheets import is_detector_output, read_table
from boostlocal.io.labels.xml_formats import read_xml
from boostlocal.io.photos import DatasetError

LABEL_SUFFIXES = (".xml", ".json", ".txt", ".csv", ".tsv", ".dat", ".yaml", ".yml", ".vec")

_FORMATS = (
    "Pascal VOC, COCO, YOLO, CVAT, LabelMe, dlib's XML, OpenCV's info.dat and .vec, and CSV whose "
    "header names an image and a box (such as image,xmin,ymin,xmax,ymax or image,x,y,width,height)"
)
_Reader = Callable[[Path], list[Entry] | None]


@dataclass
class Found:
    """Entries, and the split they were narrowed to. Without labels, each source is an image."""

    entries: list[Entry]
    split: str | None = None
    labelled: bool = True


def discover(path: Path, locator: Locator, split: str | None) -> Found:
    """Read a file or a folder. `split` narrows data that comes in splits."""
    if path.is_dir():
        return _in_folder(path, locator, split)
    if _is(path, ".yaml", ".yml"):
        return _from_config(path, locator, split)
    if _is(path, ".data"):
        return _in_folder(path.parent, locator, split)
    entries = _in_file(path, locator)
    if entries is None:
        hint = ". A VOC split file needs Annotations near it, or near --images" * _is(path, ".txt")
        raise DatasetError(f"{path} is in no known label format; these are: {_FORMATS}{hint}")
    return Found(entries)


def _in_file(path: Path, locator: Locator) -> list[Entry] | None:
    if _is(path, ".xml"):
        return read_xml(path)
    if _is(path, ".json"):
        return read_json(path)
    if _is(path, ".xls", ".xlsx", ".ods", ".zip") or is_image_file(path):
        return None
    if (table := read_table(path)) is not None or _is(path, ".csv", ".tsv"):
        return table
    if (split := _voc_listed(path, locator)) is not None:
        return split
    listed = read_list(path)
    if listed is None:
        return yolo.read_yolo([path]) if yolo.is_label_file(path) else None
    if any(entry.boxes for entry in listed):
        return listed
    return _yolo_listed(listed, locator) or listed


def _voc_listed(path: Path, locator: Locator) -> list[Entry] | None:
    """A split file, whose lines name annotations."""
    near = [*path.absolute().parents[:3]]
    if locator.images:
        near += [locator.images, locator.images.absolute().parent]
    lines = filled_lines(path)
    for folder in (place / name for place in near for name in ("Annotations", "annotations")):
        files = {name_key(Path(f.stem)): f for f in files_under(folder) if _is(f, ".xml")}
        named = [files.get(splits.stem_in(line)) for _, line in lines]
        if any(named):
            for (count, line), file in zip(lines, named, strict=True):
                if file is None:
                    warn(
                        f"{line_of(path, count)}: {folder} has no annotation for {line!r}; skipped"
                    )
            return _read_each(dict.fromkeys(filter(None, named)), read_xml)
    return None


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


def _from_config(path: Path, locator: Locator, wanted: str | None) -> Found:
    config = yolo.read_config(path)
    listed = {
        s: config[key] for s, keys in splits.SPELLINGS.items() for key in keys if config.get(key)
    }
    if not listed:
        return _in_folder(path.parent, locator, wanted)
    split = wanted and splits.first_of(list(listed), wanted, path)
    files: list[Path] = []
    for places in [listed[split]] if split else listed.values():
        for place in places if isinstance(places, list) else [places]:
            parts = Path(str(place).replace("\\", "/")).parts
            # Exports often hold paths that only their last parts are right about.
            roots = (path.parent / str(config.get("path", "")), path.parent)
            tries = [root.joinpath(*parts[i:]) for i in range(len(parts)) for root in roots]
            there = next((one for one in tries if one.exists()), None)
            if there is None:
                raise DatasetError(f"{path} names {place}, which is not in {path.parent}")
            entries = read_list(there) or [] if there.is_file() else []
            images = [locator.find(e) for e in entries] if entries else _images_in(there)
            labels = [image and yolo.label_file_of(image) for image in images]
            _warn_unlabelled(labels.count(None), there)
            files += filter(None, labels)
    return Found(yolo.read_yolo(dict.fromkeys(files), yolo.names_in(path)), split)


def _in_folder(folder: Path, locator: Locator, wanted: str | None) -> Found:
    files = files_under(folder)
    images = [file for file in files if is_image_file(file)]
    entries, root = _among(files, locator), folder
    if not entries:
        entries, root = _beside(folder, images, locator)
    if entries and len({entry.source for entry in entries}) == len(entries):
        stems = {splits.stem_in(name) for entry in entries for name in entry.names}
        _warn_unlabelled(sum(name_key(image) not in stems for image in images), folder)
    labelled = bool(entries)
    if not labelled:
        _refuse_unknown_labels(folder, files, images)
        entries, root = [Entry(image, [image.name]) for image in images], folder
    if wanted is None:
        return Found(entries, None, labelled)
    lists = splits.lists_for(Path(os.path.abspath(folder)), files)
    return Found(*splits.pick(entries, root, lists, wanted), labelled)


def _among(files: list[Path], locator: Locator) -> list[Entry]:
    """The labels in the first format that any of these files has."""
    unread: list[DatasetError] = []

    def read(
        reader: _Reader, suffixes: tuple[str, ...], among: Iterable[Path] = files
    ) -> list[Entry]:
        return _read_each([file for file in among if _is(file, *suffixes)], reader, unread)

    entries = read(read_xml, (".xml",)) or read(read_json, (".json",))
    if len({entry.source for entry in entries}) == len(entries):
        # One key in a labelling tool switches the format, so a folder may have some of each.
        covered = {entry.source.stem for entry in entries}
        texts = [file for file in files if _is(file, ".txt") and file.stem not in covered]
        if any(map(yolo.is_label_file, texts)):
            entries += yolo.read_yolo(
                file
                for file in texts
                if yolo.is_label_file(file) or locator.find(Entry(file, [file.stem]))
            )
    tables = [file for file in files if _is(file, ".csv", ".tsv")] if not entries else []
    typed = [file for file in tables if not is_detector_output(file)]
    entries = entries or read(read_table, (".csv", ".tsv"), typed)
    if not entries:
        listed = read(read_list, (".txt", ".dat", ".lst", ".info"))
        entries = listed if any(entry.boxes for entry in listed) else []
    if not entries and unread:
        raise unread[0]
    if not entries and len(typed) < len(tables):
        raise DatasetError(f"{tables[0]} holds detections; to use them as labels, name that file")
    return entries


def _read_each(
    files: Iterable[Path], reader: _Reader, unread: list[DatasetError] | None = None
) -> list[Entry]:
    """One broken file among a file for each image is named and passed over.

    If none can be read they may not be labels at all, and their errors go to `unread`.
    """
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
    if not entries and unread is not None:
        unread += errors
    elif errors and (not entries or len({entry.source for entry in entries}) < len(entries)):
        raise errors[0]
    else:
        for problem in errors:
            warn(f"{problem}; skipped")
    return entries


def _beside(folder: Path, images: list[Path], locator: Locator) -> tuple[list[Entry], Path]:
    """For a folder of only images, their entries in a neighbouring folder of labels."""
    own, folder = set(map(os.path.abspath, images)), Path(os.path.abspath(folder))
    for ancestor in (folder, folder.parent) if images else ():
        for twin in (t for name in LABEL_FOLDERS for t in ancestor.parent.glob(f"?{name[1:]}")):
            root = twin / folder.relative_to(ancestor)
            entries = _among(files_under(root if root.is_dir() else twin), locator)
            found = zip(entries, locator.find_all(entries), strict=True)
            if kept := [entry for entry, path in found if path and os.path.abspath(path) in own]:
                return kept, root
    return [], folder


def _refuse_unknown_labels(folder: Path, files: list[Path], images: list[Path]) -> None:
    """Photos whose labels we cannot read must not pass for crops."""
    if not images:
        raise DatasetError(f"{folder} holds neither labels nor images")
    stems = {image.stem for image in images}
    twins = [file for file in files if _is(file, *LABEL_SUFFIXES) and file.stem in stems]
    if len(twins) > len(images) / 2:
        raise DatasetError(f"{twins[0]} holds no box in a known format; these are: {_FORMATS}")


def _images_in(folder: Path) -> list[Path | None]:
    return [file for file in files_under(folder) if is_image_file(file)]


def _is(file: Path, *suffixes: str) -> bool:
    return file.suffix.lower() in suffixes


def _warn_unlabelled(count: int, where: Path) -> None:
    if count:
        warn(
            f"{where}: {count} images have no label file and are left out; "
            "an empty label file means an image with no object"
        )
