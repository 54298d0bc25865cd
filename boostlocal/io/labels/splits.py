"""Which images are for training and which for testing, so that neither leaks into the other."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from boostlocal.io.folders import images_under
from boostlocal.io.labels import naming
from boostlocal.io.labels.entries import Entry, warn
from boostlocal.io.labels.naming import parts_of, stem_key
from boostlocal.io.labels.text import filled_lines
from boostlocal.io.labels.yolo_config import CONFIG_SUFFIXES, Config, read_config
from boostlocal.io.photos import DatasetError

REST = "the rest"  # In no split, or only in one such as trainval.
PREFERENCES = {
    "train": ("train", REST, "val", "test"),
    "val": ("val", "test", REST, "train"),
    "test": ("test", "val", REST, "train"),
}

_HELD_OUT_FIRST = ("test", "val", "train")  # An image in two splits is kept from training.


def pick(entries: list[Entry], wanted: str | None, where: Path) -> tuple[list[Entry], str | None]:
    """The entries for one purpose, and the name of their split if there are others."""
    if wanted is None or not entries:
        return entries, None
    parts: dict[str, list[Entry]] = {}
    for entry in entries:
        parts.setdefault(entry.split or REST, []).append(entry)
    split = first_of(parts, wanted, where)
    chosen = parts[split]
    if split == "train":
        held_out = {e.image for name in ("val", "test") for e in parts.get(name, []) if e.image}
        chosen = without_held_out(chosen, held_out, where)
    return chosen, split if len(parts) > 1 else None


def without_held_out(entries: list[Entry], held_out: Collection[Path], where: Path) -> list[Entry]:
    """Less the images that validation or test have too, unless none would be left."""
    kept = [entry for entry in entries if entry.image not in held_out]
    if len(kept) < len(entries):
        outcome = "they are left out of training" if kept else "never test on training images"
        warn(f"{where}: {len(entries) - len(kept)} training images are in another split; {outcome}")
    return kept or entries


def warn_shared(where: Path, split: str) -> None:
    warn(f"{where}: the {split} split shares images with training; never test on training images")


def first_of(splits: Collection[str], wanted: str, where: Path) -> str:
    split = next(name for name in PREFERENCES[wanted] if name in splits)
    if split != REST and (split == "train") != (wanted == "train"):
        warn(f"{where} has no {wanted} split, so {split!r} is used; never test on training images")
    return split


def assign(entries: Sequence[Entry], root: Path, folder: Path, files: Sequence[Path]) -> None:
    """Set the split of the entries of a folder. What a file declares wins over a path's name.

    The labels lie under `root`. `folder` is the one that the user gave, and `files` its content.
    """
    listed = _SplitLists(entries)
    configs = [file for file in files if naming.has_suffix(file, *CONFIG_SUFFIXES)]
    for config in _readable(configs):
        listed.add_config(config)
    for file in _list_files(Path(os.path.abspath(folder)), files):
        listed.add_file(file)
    for entry in entries:
        if entry.split is None:
            split, is_sure = listed.split_of(entry)
            entry.split = split if is_sure else _by_path(entry, root) or split


def name_in(line: str) -> str:
    """The image that a line of a split file means. A class's split has a second column."""
    return re.sub(r"\s+(-1|0|1)$", "", line).strip('"')


class _SplitLists:
    """The images that files such as train.txt and data.yaml list, by the ends of their paths."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._splits: dict[str, dict[str, set[str]]] = {}  # For each data set, and each path's end.
        self._counts: Counter[str] | None = None
        self._declared: set[Path] = set()

    def add_config(self, config: Config) -> None:
        root = os.path.abspath(config.path.parent)
        train = set(config.splits.get("train", ()))
        for split, places in config.splits.items():
            # Small projects give their training images as the validation split too.
            own = [place for place in places if split == "train" or place not in train]
            for place in filter(None, map(config.resolve, own)):
                self._declared.add(place)
                names = map(str, images_under(place)) if place.is_dir() else _names_in(place)
                self._add(root, split, names, whole_paths=place.is_dir())

    def add_file(self, file: Path) -> None:
        split = naming.split_named(file.stem)
        if split and file not in self._declared:
            sets = (parent.parent for parent in file.parents[:2] if parent.name == "ImageSets")
            is_apart = naming.is_label_folder(file.parent.name) or file.parent.name == "splits"
            root = next(sets, file.parent.parent if is_apart else file.parent)
            self._add(str(root), split, _names_in(file))

    def split_of(self, entry: Entry) -> tuple[str | None, bool]:
        """The split that lists the image, and whether the line can mean no other image."""
        if not self._splits:
            return None, False
        if self._counts is None:
            images = {str(entry.image or entry.source / entry.names[0]) for entry in self._entries}
            self._counts = Counter(tail for image in images for tail in _tails(image))
        roots = map(str, Path(os.path.abspath(entry.source)).parents)
        indexes = [self._splits[root] for root in roots if root in self._splits]
        for tail in _tails(str(entry.image or entry.source / entry.names[0])):
            if splits := {split for index in indexes for split in index.get(tail, ())}:
                return min(splits, key=_HELD_OUT_FIRST.index), self._counts[tail] == 1
        return None, False

    def _add(self, root: str, split: str, names: Iterable[str], whole_paths: bool = False) -> None:
        index = self._splits.setdefault(root, {})
        for name in names:
            for tail in _tails(name)[: 1 if whole_paths else None]:
                index.setdefault(tail, set()).add(split)


def _tails(path: str) -> list[str]:
    """The ends of a path without its ending, the longest first."""
    parts = stem_key("/".join(parts_of(path))).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _names_in(file: Path) -> list[str]:
    return [name_in(line) for _, line in filled_lines(file)]


def _readable(files: Sequence[Path]) -> Iterator[Config]:
    for file in files:
        try:
            yield read_config(file)
        except DatasetError:
            if file.stem.startswith("data"):  # Any other file may be some other program's.
                raise


def _list_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Files such as train.txt: among these, or beside a folder of only images or only labels."""
    if naming.is_image_folder(folder.name) or naming.is_label_folder(folder.name):
        beside = ("*.txt", "ImageSets/*.txt", "ImageSets/Main/*.txt")
        files = [*files, *(file for pattern in beside for file in folder.parent.glob(pattern))]
    return [
        Path(os.path.abspath(file))
        for file in files
        if naming.has_suffix(file, ".txt")
        and (file.parent.parent.name != "ImageSets" or file.parent.name == "Main")
    ]


def _by_path(entry: Entry, root: Path) -> str | None:
    """By the label file's name, or else by the nearest folder that is called after a split."""
    if not entry.is_sidecar and (split := naming.split_mentioned(entry.source.stem)):
        return split
    for file in (entry.source, entry.image):
        below = os.path.relpath(file.parent, root).split(os.sep) if file else [".."]
        split = next(filter(None, map(naming.split_named, reversed(below))), None)
        if split and below[0] != "..":
            return split
    return None
