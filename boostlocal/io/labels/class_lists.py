"""The names of numbered classes, from the list that is nearest to the labels."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from boostlocal.io.labels import naming
from boostlocal.io.labels.entries import warn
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
    """Finds what the files around each label file declare. A `config` overrules them."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = config
        self._files_in = cache(_declarations_in)
        self._list_in = cache(self._first_list_in)
        self._list_for = cache(self._nearest_list)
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
        lists = (self._list_in(place, way) for place, way in _upwards(folder))
        nearest = next(filter(None, lists), None)
        named = self._config and _list_of(self._config)
        if named and nearest and nearest.path not in self._overruled:
            self._overruled.add(nearest.path)
            _warn_if_at_odds(named, nearest)
        return named or nearest

    def _first_list_in(self, folder: Path, way_down: str | None) -> ClassList | None:
        plain, configs = self._files_in(folder)
        if way_down:  # A list such as coco_classes.txt, above a data set, is for some other one.
            plain = [
                one for one in plain if not _LIST_NAMES[-1].fullmatch(one.path.name.casefold())
            ]
        lists = [*plain, *filter(None, map(_list_of, _that_apply(configs, way_down)))]
        if len(lists) > 1 and not self._config:
            _warn_if_at_odds(*lists[:2])
        return lists[0] if lists else None

    def _nearest_key_points(self, folder: Path) -> int | None:
        if self._config:
            return self._config.n_key_point_values
        for place, way_down in _upwards(folder):
            for config in _that_apply(self._files_in(place)[1], way_down):
                if config.names or config.n_key_point_values:
                    return config.n_key_point_values
        return None


def _upwards(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """A folder and those above it.

    Each comes with the name of its subfolder on the way back down, unless that is a name such as
    "labels". A subfolder with a name of its own may be a data set of its own.
    """
    folder = Path(os.path.abspath(folder))
    yield folder, None
    for below in (folder, *folder.parents[: _LEVELS_UP - 1]):
        yield below.parent, None if naming.is_generic(below.name) else below.name


def _that_apply(configs: list[Config], way_down: str | None) -> Iterator[Config]:
    """A file whose splits lie in other folders describes another data set."""
    for config in configs:
        written = [config.root, *(place for places in config.splits.values() for place in places)]
        mentioned = {part for place in written for part in naming.parts_of(place)}
        if way_down is None or not config.splits or way_down in mentioned:
            yield config


def _declarations_in(folder: Path) -> tuple[list[ClassList], list[Config]]:
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:  # A folder above the data need not be ours to read.
        return [], []
    listed = [name for name in names if is_class_list(name)]
    files = [
        folder / n for pattern in _LIST_NAMES for n in listed if pattern.fullmatch(n.casefold())
    ]
    lists = [classes for file in files if file.is_file() and (classes := _read_list(file))]
    configs = []
    described = [name for name in names if name.lower().endswith(CONFIG_SUFFIXES)]
    for name in sorted(described, key=lambda name: not name.startswith("data")):
        try:
            configs.append(read_config(folder / name))
        except (DatasetError, OSError):
            if name.startswith("data"):  # Any other file may be some other program's.
                raise
    return lists, configs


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
