"""Tells the format of a label file from its content, and follows the files that name others."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from boostlocal.io.folders import files_under, images_under, is_image_file
from boostlocal.io.labels import splits, yolo
from boostlocal.io.labels.entries import Entry, report_faults
from boostlocal.io.labels.folder_layouts import (
    Found,
    read_each,
    read_folder,
    unknown_format,
    warn_unlabelled,
)
from boostlocal.io.labels.image_lists import read_list
from boostlocal.io.labels.json_formats import read_json
from boostlocal.io.labels.locator import Locator
from boostlocal.io.labels.naming import has_suffix, parts_of, stem_key
from boostlocal.io.labels.roots import data_set_folders
from boostlocal.io.labels.spreadsheets import read_table
from boostlocal.io.labels.text import filled_lines, line_of
from boostlocal.io.labels.xml_formats import read_xml
from boostlocal.io.labels.yolo_config import CONFIG_SUFFIXES, Config, read_config
from boostlocal.io.photos import DatasetError

LABEL_SUFFIXES = (
    *(".xml", ".json", ".labels", ".csv", ".tsv", ".txt", ".dat", ".lst", ".info"),
    *(".names", ".vec", *CONFIG_SUFFIXES),
)

_BINARY_SUFFIXES = (".xls", ".xlsx", ".ods", ".zip", ".tfrecord", ".record", ".mat", ".parquet")


def discover(path: Path, locator: Locator, split: str | None) -> Found:
    """Read a file or a folder, and find the images. `split` narrows data that comes in splits."""
    if path.is_dir():
        return read_folder(path, locator, split)
    if not path.stat().st_size:
        raise DatasetError(f"{path} is empty; save or export the labels again")
    if has_suffix(path, *CONFIG_SUFFIXES):
        return _from_config(read_config(path), locator, split)
    entries = _in_file(path, locator)
    if entries is None:
        advice = "A VOC split file needs Annotations near it, or near --images. "
        raise unknown_format(path, advice if has_suffix(path, ".txt") else "")
    return Found(*splits.pick(entries, split, path))


def _in_file(path: Path, locator: Locator) -> list[Entry] | None:
    if has_suffix(path, *_BINARY_SUFFIXES) or is_image_file(path):
        return None
    if has_suffix(path, ".xml"):
        entries = read_xml(path)
    elif has_suffix(path, ".json", ".labels"):
        entries = read_json(path)
    elif (entries := read_table(path)) is None and not has_suffix(path, ".csv", ".tsv"):
        if listed := read_list(path):
            locator.locate(listed)
            has_boxes = any(entry.boxes or entry.faults for entry in listed)
            return listed if has_boxes else _labels_of(listed, locator) or listed
        is_yolo = yolo.is_label_file(path)
        entries = yolo.read_yolo([path], path.parent) if is_yolo else _voc_split(path, locator)
    return entries and locator.locate(entries)


def _voc_split(path: Path, locator: Locator) -> list[Entry] | None:
    """A split file, whose lines name annotations."""
    lines = [(count, splits.name_in(line)) for count, line in filled_lines(path)]
    for folder, files in _annotation_folders(path.absolute().parents[:3], locator):
        named = [files.get(stem_key(parts_of(name)[-1])) for _, name in lines]
        if any(named):
            faults = [
                f"{line_of(path, count)}: {folder} has no annotation for {name!r}"
                for (count, name), file in zip(lines, named, strict=True)
                if file is None
            ]
            report_faults(faults, len(lines) - len(faults), path)
            return read_each(dict.fromkeys(filter(None, named)), read_xml)
    return None


def _annotation_folders(
    places: Iterable[Path], locator: Locator
) -> list[tuple[Path, dict[str, Path]]]:
    """The folders of VOC files in these places or by the images, with their files by stem."""
    near = list(places)
    if locator.images:
        near += [locator.images, locator.images.parent]
    return [
        (folder, {stem_key(f.stem): f for f in files_under(folder) if has_suffix(f, ".xml")})
        for folder in (place / name for place in near for name in ("Annotations", "annotations"))
    ]


def _labels_of(listed: list[Entry], locator: Locator) -> list[Entry]:
    """The labels of a plain list's images, if each has a YOLO or VOC file of its own."""
    path = listed[0].source
    files = [entry.image and yolo.label_file_of(entry.image) for entry in listed]
    if not any(files):
        nearby = [file for pattern in ("*/*.txt", "*.txt") for file in path.parent.glob(pattern)]
        files = _sidecars_of(listed, [file for file in nearby if file != path], locator)
    if any(file and yolo.is_label_file(file) for file in files):
        return _read_sidecars(listed, files, path, None)
    folders = [path.parent, *{entry.image.parent for entry in listed if entry.image}]
    own = {place for folder in folders for place in data_set_folders(folder)}
    # Other data sets number their images alike, so their annotations would seem to fit.
    near = [place for place in Path(os.path.abspath(path)).parents[:3] if place in own]
    for _, annotations in _annotation_folders(near, locator):
        if any(files := _sidecars_of(listed, list(annotations.values()), locator)):
            warn_unlabelled(files.count(None), path)
            return locator.locate(read_each(dict.fromkeys(filter(None, files)), read_xml))
    return []


def _sidecars_of(
    listed: Sequence[Entry], files: Sequence[Path], locator: Locator
) -> list[Path | None]:
    """For each listed image, the file that is named after it and not after a namesake."""
    stems = [stem_key(parts_of(entry.names[0])[-1]) for entry in listed]
    wanted = set(stems)
    named = [Entry(f, [f.stem], is_sidecar=True) for f in files if stem_key(f.stem) in wanted]
    by_image = {(stem_key(e.source.stem), e.image): e.source for e in locator.locate(named)}
    return [
        by_image.get((stem, entry.image)) or by_image.get((stem, None))
        for stem, entry in zip(stems, listed, strict=True)
    ]


def _read_sidecars(
    listed: Sequence[Entry], files: Sequence[Path | None], where: Path, config: Config | None
) -> list[Entry]:
    """Each listed image with the boxes in its YOLO file. A missing image stays, to be named."""
    pairs = [(entry, file) for entry, file in zip(listed, files, strict=True) if file]
    missing = [e for e, file in zip(listed, files, strict=True) if not (file or e.image)]
    warn_unlabelled(len(listed) - len(pairs) - len(missing), where)
    entries = yolo.read_yolo([file for _, file in pairs], where.parent, config)
    for entry, (named, _) in zip(entries, pairs, strict=True):
        entry.image, entry.names = named.image, [parts_of(named.names[0])[-1]]
    return entries + missing


def _from_config(config: Config, locator: Locator, wanted: str | None) -> Found:
    if not config.splits:
        return read_folder(config.path.parent, locator, wanted)
    split = wanted and splits.first_of(config.splits, wanted, config.path)
    listed = _listed_in(config, [split] if split else list(config.splits), locator)
    if split and split != "train":
        trained = {entry.image for entry in _listed_in(config, ["train"], locator, strict=False)}
        if any(entry.image and entry.image in trained for entry in listed):
            splits.warn_shared(config.path, split)
    elif split:
        others = _listed_in(config, ["val", "test"], locator, strict=False)
        listed = splits.without_held_out(listed, {e.image for e in others if e.image}, config.path)
    files = [entry.image and yolo.label_file_of(entry.image) for entry in listed]
    if not any(files):  # The labels are in another format, or not where YOLO keeps them.
        return read_folder(config.path.parent, locator, wanted)
    return Found(_read_sidecars(listed, files, config.path, config), split)


def _listed_in(
    config: Config, names: Sequence[str], locator: Locator, strict: bool = True
) -> list[Entry]:
    """The images of some splits, from their folders and lists."""
    entries = []
    for written in (place for name in names for place in config.splits.get(name, ())):
        place = config.resolve(written)
        if place is None and strict and not has_suffix(config.path, ".data"):
            raise DatasetError(
                f"{config.path} names {written}, which is not in {config.path.parent}"
            )
        if place and place.is_dir():
            entries += [Entry(image, [image.name], image=image) for image in images_under(place)]
        elif place:
            entries += locator.locate(read_list(place) or [])
    return entries
