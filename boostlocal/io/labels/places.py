"""The folders in which a label file's images may lie, from the likeliest on.

Data sets often number their images alike, so a namesake in the wrong folder is a real danger.
The search leaves a label file's own folder only where the layout says that images lie elsewhere.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from boostlocal.io.labels import naming
from boostlocal.io.labels.naming import name_key, stem_key

_LABEL_SUFFIXES = (".csv", ".tsv", ".json", ".xml", ".labels", ".yaml", ".yml", ".dat")
_LEVELS_UP = 3
_LEVELS_DOWN = 3
_LEVELS_DOWN_IF_GIVEN = 8


class Listing(NamedTuple):
    """The content of one folder. `images` and `folders` leave out what is hidden."""

    files: frozenset[str]
    images: list[str]
    folders: list[str]


class Folder(NamedTuple):
    """A folder of images. `tags` are its own name and those above it, up to its place's top."""

    path: Path
    images: Sequence[str]
    tags: tuple[str, ...] = ()


Candidate = tuple[Folder, str]


class Place:
    """Folders that are equally likely to hold an image, indexed by the ends of their paths.

    Attributes
    ----------
    is_outside
        The folders lie beside the labels' folder, not in it.
    is_for_images
        The layout says that images belong here, so one with another ending may be the one meant.
    """

    def __init__(
        self, folders: Iterable[Folder], *, is_outside: bool = False, is_for_images: bool = True
    ) -> None:
        self.folders = [folder for folder in folders if folder.images]
        self.is_outside = is_outside
        self.is_for_images = is_for_images
        self._indexes: dict[tuple[int, bool], dict[str, list[Candidate]]] = {}
        self._narrowed: dict[str, Place] = {}

    def candidates(self, tail: Sequence[str], any_ending: bool) -> Sequence[Candidate]:
        """The images whose path ends in these folders and this name, in any letter case."""
        key = stem_key if any_ending else name_key
        index = self._indexes.get((len(tail), any_ending))
        if index is None:
            index = self._indexes[len(tail), any_ending] = {}
            for folder in self.folders:
                above = folder.path.parts[1 - len(tail) :] if len(tail) > 1 else ()
                prefix = "".join(f"{part}/" for part in above)
                for name in folder.images:
                    index.setdefault(key(prefix + name), []).append((folder, name))
        return index.get(key("/".join(tail)), ())

    def narrowed(self, split: str | None, names: Sequence[str]) -> "Place":
        """The part that is called after a label file or its split, if there is such a part."""
        place = self
        for tag in names:
            if tag in place._tagged:
                place = place._part(tag, place._tagged[tag])
                break
        if split is None:
            return place
        tag = f"/{split}"
        if tag in place._tagged:
            return place._part(tag, place._tagged[tag])
        # Beside the labels' folder, the images of another split are certainly other pictures.
        return place._part("/", place._tagged.get("/", [])) if place.is_outside else place

    @cached_property
    def has_twins(self) -> bool:
        """Whether some images differ only in their ending, as a photo and its mask may."""
        return any(len(set(map(stem_key, f.images))) < len(f.images) for f in self.folders)

    @cached_property
    def _tagged(self) -> dict[str, list[Folder]]:
        """The folders under each name. "/val" stands for a split, and "/" for none."""
        tagged: dict[str, list[Folder]] = {}
        for folder in self.folders:
            split = next(filter(None, map(naming.split_named, reversed(folder.tags))), "")
            for tag in {f"/{split}", *map(name_key, folder.tags)}:
                tagged.setdefault(tag, []).append(folder)
        return tagged

    def _part(self, tag: str, folders: list[Folder]) -> "Place":
        if tag not in self._narrowed:
            self._narrowed[tag] = Place(
                folders, is_outside=self.is_outside, is_for_images=self.is_for_images
            )
        return self._narrowed[tag]


class Places:
    """Lists each folder once, however many label files lie in and around it."""

    def __init__(self) -> None:
        self.listing = cache(_list_folder)
        self.stems = cache(lambda folder: set(map(stem_key, self.listing(folder).images)))
        self.holds_data_set = cache(self._find_data_set)
        self._holds_labels = cache(self._find_labels)
        self._named_images = cache(self._find_named_images)
        self._places: dict[tuple[str, Path], Place] = {}

    def own(self, folder: Path) -> Place:
        return self._place("own", folder, lambda: self._walk(folder, 0))

    def given(self, folder: Path) -> Place:
        """All that lies in the folder of images which the user named."""
        return self._place("given", folder, lambda: self._walk(folder, _LEVELS_DOWN_IF_GIVEN))

    def near(self, folder: Path) -> Iterator[Place]:
        """The places for the images of the label files in `folder`."""
        yield self.own(folder)
        label_folders = [
            ancestor
            for ancestor in (folder, *folder.parents[: _LEVELS_UP - 1])
            if naming.is_label_folder(ancestor.name)
        ]
        for labels in label_folders[:1]:
            yield self._twin(labels, folder)
        inside = list(self._image_folders(folder, is_outside=False))
        yield from inside
        for labels in [] if any(place.folders for place in inside) else label_folders:
            around = [
                self._twin(labels, folder),
                *self._image_folders(labels.parent, is_outside=True),
            ]
            yield from around
            yield self._subfolders(folder)
            yield (beside := self._beside(labels.parent))
            if any(place.folders for place in (*around, beside)):
                return  # These are the data set's images, so any further up are another's.
        yield (below := self._subfolders(folder))
        has_images = any(place.folders for place in (self.own(folder), *inside, below))
        if not (label_folders or has_images or self.holds_data_set(folder.parent)):
            yield from self._image_folders(folder.parent, is_outside=True)
            if not self._holds_labels(folder.parent, sidecars=True):
                yield self.own(folder.parent)

    def _twin(self, labels: Path, folder: Path) -> Place:
        """For labels/train, that is images/train."""
        below = folder.relative_to(labels)
        return self._place(
            f"twin of {labels.name}",
            folder,
            lambda: (
                twin
                for name in self._named_images(labels.parent)
                for twin in self._walk(labels.parent / name / below, 0)
            ),
        )

    def _image_folders(self, root: Path, is_outside: bool) -> Iterator[Place]:
        """A folder called just "images" comes before one such as "train_images"."""

        def walk(names: Iterable[str]) -> Iterator[Folder]:
            for name in names:
                yield from self._walk(root / name, _LEVELS_DOWN, (name,))

        def longer_names() -> Iterator[str]:
            for name in self.listing(root).folders:
                if naming.is_image_folder(name) and name.casefold() not in naming.IMAGE_FOLDERS:
                    yield name

        kind = "outside" if is_outside else "inside"
        yield self._place(kind, root, lambda: walk(self._named_images(root)), is_outside=is_outside)
        yield self._place(f"more {kind}", root, lambda: walk(longer_names()), is_outside=is_outside)

    def _subfolders(self, folder: Path) -> Place:
        def is_foreign(subfolder: Path) -> bool:
            is_masks = naming.is_mask_folder(subfolder.name)
            return is_masks or self._holds_labels(subfolder, sidecars=False)

        return self._place(
            "below",
            folder,
            lambda: self._walk(folder, _LEVELS_DOWN, skip=is_foreign),
            is_for_images=False,
        )

    def _beside(self, root: Path) -> Place:
        """The folder above a folder of labels, and those beside it that have no labels."""

        def folders() -> Iterator[Folder]:
            if not self._holds_labels(root, sidecars=True):
                yield from self._walk(root, 0)
            for name in [] if self._named_images(root) else self.listing(root).folders:
                is_other = naming.is_label_folder(name) or naming.is_mask_folder(name)
                if not (is_other or self._holds_labels(root / name, sidecars=True)):
                    yield from self._walk(root / name, 0, (name,))

        return self._place("beside", root, folders, is_outside=True, is_for_images=False)

    def _place(
        self, kind: str, folder: Path, folders: Callable[[], Iterable[Folder]], **traits: bool
    ) -> Place:
        if (kind, folder) not in self._places:
            self._places[kind, folder] = Place(folders(), **traits)
        return self._places[kind, folder]

    def _walk(
        self,
        folder: Path,
        depth: int,
        tags: tuple[str, ...] = (),
        skip: Callable[[Path], bool] | None = None,
    ) -> Iterator[Folder]:
        listing = self.listing(folder)
        yield Folder(folder, listing.images, tags)
        for name in listing.folders if depth else ():
            if not (skip and skip(folder / name)):
                yield from self._walk(folder / name, depth - 1, (*tags, name), skip)

    def _find_named_images(self, root: Path) -> list[str]:
        folders = self.listing(root).folders
        return [name for name in folders if name.casefold() in naming.IMAGE_FOLDERS]

    def _find_data_set(self, folder: Path) -> bool:
        has_label_folder = any(map(naming.is_label_folder, self.listing(folder).folders))
        return has_label_folder or self._holds_labels(folder, sidecars=True)

    def _find_labels(self, folder: Path, sidecars: bool) -> bool:
        """Whether a folder has a label file for many images or, if `sidecars`, one for any."""
        listing = self.listing(folder)
        for stem, suffix in map(os.path.splitext, listing.files.difference(listing.images)):
            if stem_key(stem) in self.stems(folder):
                if sidecars and suffix.lower() in (".txt", *_LABEL_SUFFIXES):
                    return True
            elif suffix.lower() in _LABEL_SUFFIXES and not stem.startswith("."):
                return True
        return False


def _list_folder(folder: Path) -> Listing:
    files, folders = [], []
    try:
        for item in os.scandir(folder):
            if item.is_file():
                files.append(item.name)
            elif item.is_dir() and item.name[0] != ".":
                folders.append(item.name)
    except (OSError, ValueError):  # A neighbouring folder need not exist, or be ours to read.
        pass
    images = [name for name in files if name[0] != "." and naming.is_image_name(name)]
    return Listing(frozenset(files), sorted(images), sorted(folders))
