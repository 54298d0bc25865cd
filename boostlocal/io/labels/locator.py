"""Finds the image that a label file means: at its exact path, or else by its name."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from boostlocal.io.images import ImageError, read_layout
from boostlocal.io.labels import naming
from boostlocal.io.labels.entries import Entry, warn_once
from boostlocal.io.labels.naming import is_image_name, name_key, parts_of, stem_key
from boostlocal.io.labels.places import Candidate, Folder, Place, Places
from boostlocal.io.photos import DatasetError

_LEVELS_UP = 3
_UPLOAD_PREFIX = re.compile(r"([0-9a-f]{8})(?:-|__)(.+)")  # Label Studio adds it to each upload.

_Query = tuple[Entry, str]  # An entry, and one of the names of its image.


class Locator:
    """Sets the `image` of entries. It never picks between two images that fit equally well.

    Attributes
    ----------
    images
        The folder of images, if the user named one.
    searched
        The folders in which missing images were looked for.
    """

    def __init__(self, images: Path | None = None) -> None:
        if images is not None and not images.is_dir():
            raise DatasetError(f"there is no folder of images {images}")
        self.images = images and Path(os.path.abspath(images))
        self.places = Places()
        self.searched: dict[Path, None] = {}

    def locate(self, entries: list[Entry]) -> list[Entry]:
        """Look for the images together for each label file, or each folder of sidecar files."""
        groups: dict[Path, list[Entry]] = {}
        source, group = None, []
        for entry in entries:
            if entry.source is not source:
                source = entry.source
                group = groups.setdefault(source.parent if entry.is_sidecar else source, [])
            group.append(entry)
        searches = [_Search(self, group) for group in groups.values()]
        for search in searches:
            search.run()
        warn_once([message for search in searches for message in search.other_endings])
        warn_once([message for search in searches for message in search.doubts()])
        return entries


class _Search:
    """The search for one group of images. Where some are found, the rest must lie too."""

    def __init__(self, locator: Locator, entries: list[Entry]) -> None:
        self.locator, self.places, self.entries = locator, locator.places, entries
        self.source = Path(os.path.abspath(entries[0].source))
        self.folder = self.source.parent
        self.is_sidecar = entries[0].is_sidecar
        self.split, self.hints = self._named_by_source()
        self.exact_folders: dict[Path, None] = {}
        self.homes: list[Place] = []
        self.other_endings: list[str] = []
        self.folder_of = cache(self._declared_folder)

    def run(self) -> None:
        self._by_path([(entry, entry.names[0]) for entry in self.entries])
        if self.exact_folders:
            self.homes = [
                Place(Folder(path, self.places.listing(path).images) for path in self.exact_folders)
            ]
        for position in range(max(len(entry.names) for entry in self.entries)):
            missing = [e for e in self._missing() if position < len(e.names)]
            self._by_name([(entry, entry.names[position]) for entry in missing])
        self._by_name(_without_upload_prefix(self._missing()), self._uploaded_as)
        self._by_stem()
        if not self.homes:  # A stale absolute path may still be right on this computer.
            self._by_path(
                [(e, n) for e in self._missing() for n in e.names if os.path.isabs(n)], True
            )
        self._drop_namesakes()
        if self._missing():
            self.locator.searched[self.locator.images or self.folder] = None
            for place in self._places():
                self.locator.searched.update(dict.fromkeys(f.path for f in place.folders[:3]))

    def doubts(self) -> Iterator[str]:
        """A sidecar file may be named after one image and name another, and both may be there."""
        for entry in self.entries if self.is_sidecar else ():
            if entry.image and len(entry.names) > 1:
                others = {stem_key(parts_of(name)[-1]) for name in entry.names}
                others.discard(stem_key(entry.image.name))
                if others and others & self.places.stems(entry.image.parent):
                    yield (
                        f"{entry.source} is named after one image but names another; "
                        f"{entry.image} is used"
                    )

    def _missing(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.image is None]

    def _by_path(self, queries: Iterable[_Query], anywhere: bool = False) -> None:
        for entry, name in queries:
            above, slash, file = name.strip().replace("\\", "/").rpartition("/")
            if self.locator.images and os.path.isabs(name) and not anywhere:
                continue
            found = self.folder_of(above + slash, entry.is_from_cwd)
            if found and file in found[1]:
                image = found[0] / file
                if is_image_name(file) or _is_image(image):
                    entry.image = image
                    self.exact_folders[found[0]] = None

    def _declared_folder(self, above: str, from_cwd: bool) -> tuple[Path, frozenset[str]] | None:
        """The folder that the start of a path means, and its files.

        Paths are relative to the label file or, in many data sets, to a folder above it. Only the
        nearest folder that fits counts, since one further off belongs to other labels.
        """
        bases = [self.locator.images or self.folder]
        if above and not self.locator.images:
            bases += self.folder.parents[:_LEVELS_UP]
            cwd = Path.cwd()
            if from_cwd or self.folder.is_relative_to(cwd) or not self.places.holds_data_set(cwd):
                bases.append(cwd)
        for base in bases:
            if os.path.isdir(folder := base / above):
                folder = folder.resolve() if ".." in folder.parts else folder
                return folder, self.places.listing(folder).files
        return None

    def _by_name(
        self, queries: list[_Query], renamed: Callable[[Place], dict[str, str]] | None = None
    ) -> None:
        for place in self._places() if queries else ():
            originals = renamed(place) if renamed else {}
            found = False
            for entry, name in queries if place.folders else ():
                if entry.image is None:
                    name = originals.get(stem_key(name), name) if originals else name
                    found |= self._take(entry, name, place, not is_image_name(name))
            if found and not self.homes:
                self.homes = [place]
                return

    def _by_stem(self) -> None:
        """Images that were converted after labelling have another ending."""
        queries = [(entry, entry.names[0]) for entry in self._missing()]
        for place in self._places() if queries else ():
            if not place.folders or not (place.is_for_images or self.homes) or place.has_twins:
                continue
            for entry, name in queries:
                if entry.image is None and self._take(entry, name, place, any_ending=True):
                    self.homes = self.homes or [place]
                    self.other_endings.append(
                        f"{entry.source} names {name}, which is missing; {entry.image} is used"
                    )
            if self.homes:
                return

    def _places(self) -> Iterator[Place]:
        if self.locator.images:
            yield from self.homes or [self.places.given(self.locator.images)]
        elif self.homes:
            yield from self.homes
            if self.is_sidecar:
                yield self.places.own(self.folder)
        else:
            yield from self.places.near(self.folder)

    def _take(self, entry: Entry, name: str, place: Place, any_ending: bool) -> bool:
        """Give the entry the image in this place whose path ends most like `name`."""
        if entry.embedded and not (self.locator.images or place is self.places.own(self.folder)):
            return False  # The copy in the label file is surer than a namesake elsewhere.
        parts = parts_of(name)
        best: Sequence[Candidate] = ()
        for length in range(2, len(parts) + 1):
            if not (longer := place.candidates(parts[-length:], any_ending)):
                break
            best = longer
        if not best:
            part = place.narrowed(entry.split or self.split, self.hints)
            best = part.candidates(parts[-1:], any_ending)
        if len(best) > 1:
            best = [one for one in best if one[1] == parts[-1]] or best
        if len(parts) > 1 and best and self._is_other_folder(name, parts, best[0][0].path):
            return False
        if len(best) > 1:
            first, second = (folder.path / file for folder, file in best[:2])
            raise DatasetError(
                f"{entry.source} names the image {name}, which could be {first} or {second}; "
                "remove one, or say where the images are with --images"
            )
        if best:
            entry.image = best[0][0].path / best[0][1]
        return bool(best)

    def _is_other_folder(self, name: str, parts: Sequence[str], found: Path) -> bool:
        """night/001.jpg is not day/001.jpg if there is a folder called night."""
        if not os.path.isabs(name):
            declared = (self.locator.images or self.folder).joinpath(*parts[:-1])
            if self.places.listing(declared).images and ".." not in name:
                return declared != found
        if name_key(found.name) == name_key(parts[-2]):
            return False
        return bool(self.places.listing(found.parent / parts[-2]).images)

    def _uploaded_as(self, place: Place) -> dict[str, str]:
        """Label Studio also drops the punctuation from a name, and turns spaces to underscores."""
        return {
            stem_key(re.sub(r"[^-\w.]", "", name.replace(" ", "_"))): name
            for folder in place.folders
            for name in folder.images
            if re.search(r"[^-\w.]", name)
        }

    def _drop_namesakes(self) -> None:
        """Take an image from an entry if the labels say that it is another entry's image."""
        found = [(entry, entry.image) for entry in self.entries if entry.image]
        claims = Counter(str(image) for _, image in found)
        with_folder = [e.names[0] for e in self.entries if "/" in e.names[0] or "\\" in e.names[0]]
        if len(claims) == len(found) and not with_folder:
            return
        declared_folders = {name_key(p[-2]) for p in map(parts_of, with_folder) if len(p) > 1}
        spellings: dict[str, set[str]] = {}
        for entry, image in found:
            spellings.setdefault(str(image), set()).add(
                name_key("/".join(parts_of(entry.names[0])))
            )
        for entry, image in found:
            parts = parts_of(entry.names[0])
            if stem_key("/".join(parts)) == stem_key("/".join(parts_of(image)[-len(parts) :])):
                continue
            folder = name_key(image.parent.name)
            is_moved = len(parts) > 1 and name_key(parts[-2]) != folder
            if len(spellings[str(image)]) > 1 or (is_moved and folder in declared_folders):
                entry.image = None

    def _named_by_source(self) -> tuple[str | None, list[str]]:
        """The split that the labels are for, and names that their folder of images may have."""
        own = [] if self.is_sidecar else [self.source.stem]
        split = naming.split_mentioned(own[0]) if own else None
        for name in reversed(self.folder.parts):
            if split or not naming.is_generic(name):
                break
            split = naming.split_named(name)
        words = [word for name in own for word in re.split(r"[-_. ]", name)]
        names = [*own, *words, self.folder.name]
        return split, [name_key(name) for name in names if not naming.is_generic(name)]


def _without_upload_prefix(entries: Sequence[Entry]) -> list[_Query]:
    """A date has eight digits too, so some prefix must have a letter."""
    matches = [(e, _UPLOAD_PREFIX.fullmatch(parts_of(e.names[0])[-1])) for e in entries]
    if all(match is None or match[1].isdigit() for _, match in matches):
        return []
    return [(entry, match[2]) for entry, match in matches if match]


def _is_image(path: Path) -> bool:
    """For a file whose ending does not say."""
    try:
        read_layout(path)
    except ImageError:
        return False
    return True
