"""The names of numbered classes, from the list that is nearest to the labels."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, starmap
from pathlib import Path
from typing import NamedTuple

from boostlocal.io.labels import naming
from boostlocal.io.labels.entries import warn
from boostlocal.io.labels.roots import data_set_folders
from boostlocal.io.labels.text import line_of, read_text
from boostlocal.io.labels.yolo_config import CONFIG_SUFFIXES, Config, read_config
from boostlocal.io.photos import DatasetError

_LEVELS_UP = 3
_LIST_NAMES = (  # Best first.
    re.compile(r"_?classes\.txt"),
    re.compile(r".*\.names|_darknet\.labels"),
    re.compile(r".*[-_.]classes\.txt|(labels|class[-_]?(names|list)|names)\.txt"),
)


class ClassList(NamedTuple):
    path: Path
    names: dict[int, str]


def is_class_list(name: str) -> bool:
    return any(pattern.fullmatch(name.casefold()) for pattern in _LIST_NAMES)


class ClassLists:
    """Finds what the files of each label file's data set declare. A `config` overrules them.

    `given` is the folder that the user named, or that holds the file that they named.
    """

    def __init__(self, given: Path | None = None, config: Config | None = None) -> None:
        self._given, self._config = given, config
        self._configs_in = cache(_configs_in)
        self._lists_in = cache(_lists_in)
        self._list_in = cache(self._first_list_in)
        self._list_for = cache(self._nearest_list)
        self._described_from_above = cache(_configs_that_point_to)
        self._warn_of_list_in = cache(_warn_of_unused_list)
        self.n_key_point_values = cache(self._nearest_key_points)
        self._unnamed: dict[tuple[Path, int], str] = {}
        self._overruled: set[Path] = set()

    def label(self, source: Path, kind: int, where: str) -> str:
        """The name of a class in the label file `source`, or else its number."""
        classes = self._list_for(source.parent)
        if classes and kind not in classes.names:
            self._unnamed.setdefault((classes.path, kind), where)
        return classes.names.get(kind, str(kind)) if classes else str(kind)

    def warn_unnamed(self) -> None:
        for path in dict.fromkeys(path for path, _ in self._unnamed):
            kind, *others = sorted(kind for own, kind in self._unnamed if own == path)
            more = f", as are {len(others)} more" if others else ""
            warn(
                f"{self._unnamed[path, kind]}: class {kind} is beyond the names in {path}{more}; "
                "its number is its label"
            )
        self._unnamed.clear()

    def _nearest_list(self, folder: Path) -> ClassList | None:
        folders = data_set_folders(folder, self._given)
        nearest = next(filter(None, starmap(self._list_in, _with_ways_down(folders))), None)
        named = self._config and _list_of(self._config)
        if named and nearest and nearest.path not in self._overruled:
            self._overruled.add(nearest.path)
            _warn_if_at_odds(named, nearest)
        if named or nearest:
            return named or nearest
        described = next(filter(None, map(_list_of, self._described_from_above(folders[-1]))), None)
        if not described:
            self._warn_of_list_in(folders[-1].parent)
        return described

    def _first_list_in(self, folder: Path, way_down: str | None) -> ClassList | None:
        plain = [one for one in self._lists_in(folder) if not way_down or _is_general(one.path)]
        configs = _that_apply(self._configs_in(folder), way_down)
        lists = [*plain, *filter(None, map(_list_of, configs))]
        if len(lists) > 1 and not self._config:
            _warn_if_at_odds(*lists[:2])
        return lists[0] if lists else None

    def _nearest_key_points(self, folder: Path) -> int | None:
        if self._config:
            return self._config.n_key_point_values
        for config in self._configs_for(data_set_folders(folder, self._given)):
            if config.names or config.n_key_point_values:
                return config.n_key_point_values
        return None

    def _configs_for(self, folders: list[Path]) -> Iterator[Config]:
        for place, way_down in _with_ways_down(folders):
            yield from _that_apply(self._configs_in(place), way_down)
        yield from self._described_from_above(folders[-1])


def _with_ways_down(folders: list[Path]) -> Iterator[tuple[Path, str | None]]:
    """Each folder with the name of its subfolder on the way back down to the first.

    A name such as "labels" is left out. A subfolder with a name of its own may be a data set of
    its own.
    """
    yield folders[0], None
    for below, folder in pairwise(folders):
        yield folder, None if naming.is_generic(below.name) else below.name


def _that_apply(configs: list[Config], way_down: str | None) -> Iterator[Config]:
    """A file whose splits lie in other folders describes another data set."""
    for config in configs:
        written = [config.root, *(place for places in config.splits.values() for place in places)]
        mentioned = {part for place in written for part in naming.parts_of(place)}
        if way_down is None or not config.splits or way_down in mentioned:
            yield config


def _configs_that_point_to(root: Path) -> list[Config]:
    """Above a data set, a file counts only if one of its splits lies in it or holds it."""
    found = []
    for folder in root.parents[:_LEVELS_UP]:
        for config in _configs_in(folder, strict=False):
            written = (place for places in config.splits.values() for place in places)
            splits = filter(None, map(config.resolve, written))
            if any(split.is_relative_to(root) or root.is_relative_to(split) for split in splits):
                found.append(config)
    return found


def _warn_of_unused_list(folder: Path) -> None:
    if file := next(filter(_is_general, _list_files(folder)), None):
        warn(
            f"{file} lies outside the data set, so the classes keep their numbers; "
            "if it names them, copy it beside the labels"
        )


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:  # A folder above the data need not be ours to read.
        return []


def _is_general(file: Path) -> bool:
    """A list such as coco_classes.txt, above a data set, is for some other one."""
    return not _LIST_NAMES[-1].fullmatch(file.name.casefold())


def _list_files(folder: Path) -> list[Path]:
    names = list(filter(is_class_list, _names_in(folder)))
    files = (folder / n for form in _LIST_NAMES for n in names if form.fullmatch(n.casefold()))
    return [file for file in files if file.is_file()]


def _lists_in(folder: Path) -> list[ClassList]:
    return list(filter(None, map(_read_list, _list_files(folder))))


def _configs_in(folder: Path, strict: bool = True) -> list[Config]:
    configs = []
    described = [name for name in _names_in(folder) if name.lower().endswith(CONFIG_SUFFIXES)]
    for name in sorted(described, key=lambda name: not name.startswith("data")):
        try:
            configs.append(read_config(folder / name))
        except (DatasetError, OSError):
            if strict and name.startswith("data"):  # Any other file may be some other program's.
                raise
    return configs


def _list_of(config: Config) -> ClassList | None:
    if isinstance(config.names, dict):
        return ClassList(config.path, config.names) if config.names else None
    file = config.resolve(config.names)
    return _read_list(file) if file else None


def _read_list(path: Path) -> ClassList | None:
    """Each line is a name, even one that starts with "#". The lines may be numbered."""
    lines = [line.strip() for line in read_text(path).rstrip().splitlines()]
    names = [line for line in lines if line]
    if any(naming.is_image_name(word) for name in names[:5] for word in name.split()):
        return None  # A file called labels.txt may be the labels themselves.
    if not names:
        warn(f"{path} is empty, so it names no class")
    elif len(names) < len(lines):
        warn(f"{line_of(path, lines.index('') + 1)}: an empty line does not count as a class")
    numbered = [re.fullmatch(rf"{i}(?:\s*[:,]\s*|\s+)(\D.*)", name) for i, name in enumerate(names)]
    if all(numbered):
        names = [match[1] for match in numbered if match]
    return ClassList(path, dict(enumerate(names))) if names else None


def _warn_if_at_odds(used: ClassList, other: ClassList) -> None:
    if any(other.names.get(kind, name) != name for kind, name in used.names.items()):
        warn(f"{used.path} and {other.path} name the classes differently; the first is used")
