"""Which images of a folder are for training and which for testing, so that neither leaks."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from boostlocal.io.labels.entries import Entry, filled_lines, warn, words_of
from boostlocal.io.labels.locator import IMAGE_FOLDERS, LABEL_FOLDERS, name_key

SPELLINGS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
REST = "the rest"  # In no split, or only in one such as trainval.
PREFERENCES = {
    "train": ("train", REST, "val", "test"),
    "val": ("val", "test", REST, "train"),
    "test": ("test", "val", REST, "train"),
}

_FILLERS = frozenset({"set", "data", "obj", "split", *IMAGE_FOLDERS, *LABEL_FOLDERS})


def pick(
    entries: list[Entry], folder: Path, lists: Sequence[Path], wanted: str
) -> tuple[list[Entry], str | None]:
    """The entries for one purpose, and the name of their split if there are others."""
    listed = _listed(lists)
    alone = len({entry.source for entry in entries}) == len(entries)
    parts: dict[str, list[Entry]] = {}
    for entry in entries:
        split = _by_path(entry.source, folder, alone) or _by_list(entry, listed) or REST
        parts.setdefault(split, []).append(entry)
    split = first_of(list(parts), wanted, folder)
    return parts[split], split if len(parts) > 1 else None


def first_of(splits: Sequence[str], wanted: str, where: Path) -> str:
    split = next(name for name in PREFERENCES[wanted] if name in splits)
    if split != REST and (split == "train") != (wanted == "train"):
        warn(f"{where} has no {wanted} split, so {split!r} is used; never test on training images")
    return split


def lists_for(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Files such as train.txt: among these, or beside a folder of only images or only labels."""
    if folder.name.casefold() in (*IMAGE_FOLDERS, *LABEL_FOLDERS):
        beside = ("*.txt", "ImageSets/*.txt", "ImageSets/Main/*.txt")
        files = [*files, *(file for pattern in beside for file in folder.parent.glob(pattern))]
    return [
        file
        for file in files
        if file.suffix.lower() == ".txt"
        and _named([file.stem.casefold()])
        and (file.parent.parent.name != "ImageSets" or file.parent.name == "Main")
    ]


def stem_in(line: str) -> str:
    """The image that a line of a split file means. A class's split has a second column."""
    return name_key(Path(re.sub(r"\s+(-1|0|1)$", "", line).strip('"').replace("\\", "/")))


def _listed(lists: Sequence[Path]) -> list[tuple[Path, str, set[str]]]:
    """Each list's data set, split and images. An image in two splits is kept from training."""
    found = []
    for split in ("test", "val", "train"):
        for file in (
            Path(os.path.abspath(f)) for f in lists if f.stem.casefold() in SPELLINGS[split]
        ):
            root = next((p.parent for p in file.parents[:2] if p.name == "ImageSets"), file.parent)
            found.append((root, split, {stem_in(line) for _, line in filled_lines(file)}))
    return found


def _by_list(entry: Entry, listed: Sequence[tuple[Path, str, set[str]]]) -> str | None:
    stem, source = stem_in(entry.names[0]), Path(os.path.abspath(entry.source))
    return next(
        (s for root, s, stems in listed if stem in stems and source.is_relative_to(root)), None
    )


def _by_path(source: Path, folder: Path, named_after_its_image: bool) -> str | None:
    """By the file's own name, or else by the nearest folder that is called only after a split."""
    if not named_after_its_image and (split := _named(words_of(source.stem))):
        return split
    for part in Path(os.path.relpath(source.parent, folder)).parts[::-1]:
        words = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part))
        if len(rest := [word for word in words if word not in _FILLERS]) == 1 and _named(rest):
            return _named(rest)
    return None


def _named(words: Sequence[str]) -> str | None:
    splits = [split for split, spellings in SPELLINGS.items() if set(words) & set(spellings)]
    return splits[0] if len(splits) == 1 else None
