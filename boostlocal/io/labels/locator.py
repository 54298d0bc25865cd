"""Finds the image that a label file means, where labelling tools leave images."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from boostlocal.io.folders import SUFFIXES, is_image_file
from boostlocal.io.labels.entries import Entry, words_of
from boostlocal.io.photos import DatasetError

LABEL_FOLDERS = ("labels", "annotations")
IMAGE_FOLDERS = ("images", "jpegimages", "image", "imgs", "img", "photos", "pictures", "frames")

_ANCESTORS = 3
_MOST_SIBLINGS = 200

_Place = tuple[tuple[Path, ...], int]  # Folders that are equally likely, and how deep to look.


class Locator:
    """Tries places from the likeliest on, and never picks between two equally good images."""

    def __init__(self, images: Path | None = None) -> None:
        if images is not None and not images.is_dir():
            raise DatasetError(f"there is no folder of images {images}")
        self.images = images
        self._places: dict[Path, list[_Place]] = {}
        self._indexes: dict[_Place, dict[str, list[Path]]] = {}

    def find_all(self, entries: Sequence[Entry]) -> list[Path | None]:
        """Where one place has some of the images, a namesake further off is another picture."""
        found = [self._search(entry) for entry in entries]
        nearest: dict[Path, int] = {}
        for entry, (rank, _) in zip(entries, found, strict=True):
            nearest[entry.source.parent] = min(rank, nearest.get(entry.source.parent, rank))
        homes = {
            (entry.source.parent, os.path.abspath(path.parent))
            for entry, (rank, path) in zip(entries, found, strict=True)
            if path and rank == nearest[entry.source.parent]
        }
        return [
            path if path and (entry.source.parent, os.path.abspath(path.parent)) in homes else None
            for entry, (_, path) in zip(entries, found, strict=True)
        ]

    def find(self, entry: Entry) -> Path | None:
        return self._search(entry)[1]

    def _search(self, entry: Entry) -> tuple[int, Path | None]:
        names = [PurePosixPath(name.strip().replace("\\", "/")) for name in entry.names]
        folder = Path(os.path.abspath(entry.source.parent))
        for name in names[:1]:
            # A path with folders is specific enough to try from further up, and from here.
            bases = [*folder.parents[:_ANCESTORS], Path.cwd()] if len(name.parts) > 1 else []
            for base in [self.images] if self.images else [folder, *bases]:
                exact = base / name
                if not (self.images and name.is_absolute()) and os.path.isfile(exact):
                    return 0, exact
        places = self._places_for(folder)
        for rank, place in enumerate(places):
            for name in names:
                if found := self._best(
                    self._index(place).get(name_key(name), []), name, entry.source
                ):
                    return rank, found
        elsewhere = (Path(name) for name in names if name.is_absolute() and os.path.isfile(name))
        return len(places), next(elsewhere, None)

    def searched(self, sources: Sequence[Path]) -> list[Path]:
        """The folders in which the images of these label files were looked for."""
        parents = dict.fromkeys(Path(os.path.abspath(source.parent)) for source in sources)
        places = (place for parent in parents for place in self._places_for(parent))
        return list(dict.fromkeys(folder for folders, _ in places for folder in folders))

    def _places_for(self, folder: Path) -> list[_Place]:
        if folder not in self._places:
            self._places[folder] = [((self.images,), 8)] if self.images else list(_near(folder))
        return self._places[folder]

    def _index(self, place: _Place) -> dict[str, list[Path]]:
        if place not in self._indexes:
            index = self._indexes[place] = {}
            for path in (path for folder in place[0] for path in _images_in(folder, place[1])):
                index.setdefault(name_key(path), []).append(path)
        return self._indexes[place]

    def _best(self, paths: list[Path], name: PurePosixPath, source: Path) -> Path | None:
        def likeness(path: Path) -> tuple[int, int]:
            pairs = zip(path.parts[::-1], name.parts[::-1], strict=False)
            same = [a.casefold() == b.casefold() for a, b in pairs]
            shared = set(words_of(str(path.parent))) & set(words_of(os.path.abspath(source)))
            return [*same, False].index(False), len(shared)

        # "night/001.jpg" is not "day/001.jpg" while there is a folder called night beside day.
        paths = [
            path
            for path in paths
            if path.parent.name.casefold() == name.parent.name.casefold()
            or not (name.parent.name and os.path.isdir(path.parent.parent / name.parent.name))
            or name.parent.name == ".."
        ]
        ranked = sorted(paths, key=likeness, reverse=True)
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise DatasetError(
                f"{source} names the image {name}, which could be {ranked[0]} or {ranked[1]}; "
                "remove one, or say where the images are with --images"
            )
        return ranked[0] if ranked else None


def name_key(path: Path | PurePosixPath) -> str:
    """What is left of an image's name when its folder, ending and case may have changed."""
    name = path.stem if path.suffix.lower() in SUFFIXES else path.name
    return normalize("NFC", name).casefold()


def _near(folder: Path) -> Iterator[_Place]:
    yield (folder,), 0
    ancestors = [folder, *folder.parents[:_ANCESTORS]]
    for ancestor in ancestors[:-1]:
        if ancestor.name.casefold() in LABEL_FOLDERS:
            below = folder.relative_to(ancestor)
            yield tuple(twin / below for twin in _subfolders(ancestor.parent, IMAGE_FOLDERS)), 0
    yield tuple(_subfolders(folder, IMAGE_FOLDERS)), 3
    yield tuple(_subfolders(folder)[:_MOST_SIBLINGS]), 2
    for ancestor in ancestors[1:2]:
        yield tuple(_subfolders(ancestor, IMAGE_FOLDERS)), 3
        yield (ancestor,), 0
        yield tuple(_subfolders(ancestor)[:_MOST_SIBLINGS]), 0
    for ancestor in ancestors[2:]:
        yield tuple(_subfolders(ancestor, IMAGE_FOLDERS)), 3


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted((e for e in os.scandir(folder) if e.name[0] != "."), key=lambda e: e.name)
    except OSError:  # A neighbouring folder need not be ours to read.
        return []


def _subfolders(folder: Path, names: Sequence[str] | None = None) -> list[Path]:
    listed = [Path(entry) for entry in _listing(folder) if entry.is_dir()]
    return [path for path in listed if names is None or path.name.casefold() in names]


def _images_in(folder: Path, depth: int) -> Iterator[Path]:
    for entry in _listing(folder):
        if not entry.is_dir():
            if is_image_file(path := Path(entry)):
                yield path
        elif depth:
            yield from _images_in(Path(entry), depth - 1)
