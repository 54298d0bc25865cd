"""Labelled images, from any format or from memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.io.atomic import PathLike
from boostlocal.io.folders import images_under, is_image_file
from boostlocal.io.images import ImageLike, is_one_image, read_pixels, read_size, several
from boostlocal.io.labels.assembly import as_photos, assemble, expected_path
from boostlocal.io.labels.discovery import discover
from boostlocal.io.labels.entries import Box, Entry
from boostlocal.io.labels.locator import Locator
from boostlocal.io.labels.naming import name_key
from boostlocal.io.labels.splits import PREFERENCES
from boostlocal.io.labels.vec import read_vec
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError, Photo

_NAMES_TO_SHOW = 5


@dataclass(frozen=True, repr=False)
class Dataset:
    """A sequence of photos with their boxes. Pixels are read only when they are needed.

    Attributes
    ----------
    split
        The split that was picked out of data that comes in several.
    searched
        The folders in which missing images were looked for.
    named_in
        For each missing image, the label file and line that name it.
    """

    photos: tuple[Photo, ...]
    split: str | None = None
    searched: tuple[Path, ...] = ()
    named_in: Mapping[Path, str] = field(default_factory=dict, compare=False)

    @classmethod
    def read(
        cls,
        path: PathLike,
        *,
        images: PathLike | None = None,
        split: str | None = None,
        vec_size: Size | None = None,
    ) -> "Dataset":
        """Read a label file or a folder; docs/labels.md lists the formats.

        A folder of images counts as crops if nothing in it could be labels. A bad box is named
        in a `LabelWarning` and passed over. If most boxes are bad, the file is refused.

        Parameters
        ----------
        images
            The folder of images, if it is not near the labels.
        split
            "train", "val" or "test", or the nearest that the data has. It applies where the
            data comes in splits; by default all are read.
        vec_size
            The width and height of the crops in a .vec file, if they are not square.
        """
        source = Path(path)
        if not source.exists():
            raise FileNotFoundError(f"there is no file or folder {source}")
        if split not in (None, *PREFERENCES):
            raise ValueError(f"split is one of {', '.join(PREFERENCES)}, got {split!r}")
        if source.suffix.lower() == ".vec" and source.is_file():
            return cls.from_crops(read_vec(source, vec_size))
        locator = Locator(None if images is None else Path(images))
        found = discover(source, locator, split)
        named_in = {
            expected_path(entry): entry.where or str(entry.source)
            for entry in found.entries
            if entry.image is None and entry.embedded is None
        }
        searched = tuple(locator.searched) if named_in else ()
        return cls(tuple(assemble(found.entries)), found.split, searched, named_in)

    @classmethod
    def from_arrays(
        cls,
        images: Iterable[ImageLike],
        boxes: Iterable[Any],
        labels: str | Iterable[Sequence[str]] = DEFAULT_LABEL,
    ) -> "Dataset":
        """Images, with rows of (left, top, right, bottom) for each.

        `labels` is one name for all, or for each image a name or a name for every box.
        """
        sources = [_source(image) for image in several(images)]
        rows = [np.asarray(some, float) for some in boxes]
        names = (
            [[labels] * (r.size // 4) for r in rows] if isinstance(labels, str) else list(labels)
        )
        if not len(sources) == len(rows) == len(names):
            raise ValueError(
                f"got {len(sources)} images, but boxes for {len(rows)} and labels for {len(names)}"
            )
        entries = []
        for position, (xyxy, own) in enumerate(zip(rows, names, strict=True)):
            own = [own] * (xyxy.size // 4) if isinstance(own, str) else own
            if xyxy.size != 4 * len(own) or (xyxy.size and xyxy.shape[-1] != 4):
                raise ValueError(
                    f"image {position} needs boxes of shape (N, 4) and N labels, "
                    f"got {xyxy.shape} and {len(own)}"
                )
            own_boxes = [
                Box(str(name), sides.tolist(), f"image {position}, box {i}")
                for i, (name, sides) in enumerate(zip(own, xyxy.reshape(-1, 4), strict=True))
            ]
            entries.append(Entry(Path(), [], boxes=own_boxes))
        return cls(tuple(as_photos(sources, list(map(read_size, sources)), entries)))

    @classmethod
    def from_crops(
        cls,
        crops: Iterable[ImageLike],
        label: str = DEFAULT_LABEL,
        box: Sequence[float] | None = None,
    ) -> "Dataset":
        """Images of one object each, which fills them or lies at `box` (x, y, width, height)."""
        photos: list[Photo] = []
        for source in map(_source, several(crops)):
            size = read_size(source)
            x, y, width, height = (0, 0, *size) if box is None else box
            xyxy = np.array([[x, y, x + width, y + height]], float)
            centre = (xyxy[0, :2] + xyxy[0, 2:]) / 2
            if not ((xyxy[0, :2] < centre) & (centre > 0) & (centre < size)).all():
                raise ValueError(f"crop {len(photos)} is empty, or its box is empty or outside it")
            photos.append(Photo(source, xyxy, np.array([label]), np.zeros(1, bool), is_crop=True))
        return cls(tuple(photos))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({label for photo in self.photos for label in photo.labels.tolist()}))

    def labels_named(self, asked: Sequence[str]) -> tuple[str, ...]:
        """The data's own spelling of some labels, or all labels if none is asked for."""
        if not all(isinstance(name, str) for name in asked):
            raise TypeError(f"labels are strings, got {asked!r}")
        known = self.labels
        spelling = {label.casefold(): label for label in known}
        for name in asked:
            if name not in known and name.strip().casefold() not in spelling:
                raise DatasetError(f"no box has the label {name!r}; known: {', '.join(known)}")
        found = (name if name in known else spelling[name.strip().casefold()] for name in asked)
        return tuple(dict.fromkeys(found)) or known

    def spelled_like(self, labels: Sequence[str]) -> "Dataset":
        """Spell the labels as these are spelled. A single label also names the unnamed boxes."""
        spelling = {name_key(label): label for label in labels}
        if len(labels) == 1:
            spelling.setdefault(DEFAULT_LABEL, labels[0])

        def respelled(names: Array) -> Array:
            return np.array(
                [n if n in labels else spelling.get(name_key(n), n) for n in names], str
            )

        return replace(self, photos=tuple(replace(p, labels=respelled(p.labels)) for p in self))

    def with_only(self, labels: Sequence[str]) -> "Dataset":
        """The same photos, without the boxes of any other label."""

        def kept(photo: Photo) -> Photo:
            rows, names = np.isin(photo.labels, labels), ("xyxy", "labels", "ignored", "crowd")
            return replace(photo, **{name: getattr(photo, name)[rows] for name in names})

        return replace(self, photos=tuple(map(kept, self.photos)))

    def with_one_label(self, label: str) -> "Dataset":
        """The same photos and boxes, with every box called `label`."""
        if not (name := label.strip()):
            raise ValueError("the one label needs a name, got an empty one")
        photos = (replace(photo, labels=np.full(len(photo.xyxy), name)) for photo in self)
        return replace(self, photos=tuple(photos))

    def without(self, other: "Dataset") -> "Dataset":
        """The photos whose image files are not in the other."""
        theirs = {_identity(photo) for photo in other}
        return replace(self, photos=tuple(p for p in self if _identity(p) not in theirs))

    def missing_images(self) -> list[Path]:
        paths = [photo.image for photo in self.photos if isinstance(photo.image, Path)]
        return [path for path in paths if not os.path.isfile(path)]

    def require_images(self) -> None:
        """Raise DatasetError if image files are missing."""
        if missing := self.missing_images():
            folders = self.searched or [path.parent for path in missing]
            where = self.named_in.get(missing[0])
            origin = f" The first is named in {where}." if where else ""
            raise DatasetError(
                f"{len(missing)} of {len(self)} images are missing: "
                f"{_first_few([path.name for path in missing])}.{origin} "
                f"Looked in {_first_few(folders)}. "
                "Say where they are with --images, or images= in Python"
            )

    def __len__(self) -> int:
        return len(self.photos)

    def __iter__(self) -> Iterator[Photo]:
        return iter(self.photos)

    def __getitem__(self, which: Any) -> Any:
        chosen = self.photos[which]
        return replace(self, photos=chosen) if isinstance(which, slice) else chosen

    def __add__(self, other: "Dataset") -> "Dataset":
        """Both together. An image file that is in both keeps only the other's labels."""
        kept = self.without(other).photos
        return Dataset(
            kept + other.photos,
            self.split or other.split,
            self.searched + other.searched,
            {**self.named_in, **other.named_in},
        )

    def __repr__(self) -> str:
        boxes = sum(len(photo.xyxy) for photo in self)
        return f"<Dataset of {len(self)} images, {boxes} boxes: {', '.join(self.labels)}>"


def as_dataset(
    data: Dataset | PathLike | Iterable[ImageLike], split: str | None, images: PathLike | None
) -> Dataset:
    """What `train` and `evaluate` take as data: a Dataset, a path, or crops."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str | os.PathLike):
        return Dataset.read(data, images=images, split=split)
    if not isinstance(data, Iterable):
        raise TypeError(f"data is a Dataset, a path or crops, got {type(data).__name__}")
    return Dataset.from_crops(data)


def as_backgrounds(
    sources: ImageLike | Iterable[ImageLike], images: PathLike | None = None
) -> Dataset:
    """Images with no object: arrays, image files, folders of them, or lists such as bg.txt.

    `images` is where a list's images are looked for if they are not where it says.
    """
    listed: Any = [sources] if is_one_image(sources) else sources
    found: list[Path | Array] = []
    for source in map(_source, listed):
        if not isinstance(source, Path) or (is_image_file(source) and not source.is_dir()):
            found.append(source)
        elif not source.is_dir():
            found += [photo.image for photo in _listed_backgrounds(source, images)]
        elif inside := images_under(source):
            found += inside
        else:
            raise DatasetError(f"the folder of negatives {source} holds no image")
    return Dataset(tuple(map(Photo, found)))


def _listed_backgrounds(path: Path, images: PathLike | None) -> Dataset:
    listed = Dataset.read(path)
    if images is not None and listed.missing_images():
        moved = Dataset.read(path, images=images)
        listed = min(moved, listed, key=lambda dataset: len(dataset.missing_images()))
    listed.require_images()
    if listed.labels:
        raise DatasetError(f"{path} holds boxes, but negatives are images with no object")
    return listed


def _source(image: ImageLike) -> Path | Array:
    return Path(image) if isinstance(image, str | os.PathLike) else read_pixels(image)


def _identity(photo: Photo) -> object:
    return os.path.realpath(photo.image) if isinstance(photo.image, Path) else id(photo)


def _first_few(items: Sequence[object]) -> str:
    distinct = list(dict.fromkeys(map(str, items)))
    return ", ".join(distinct[:_NAMES_TO_SHOW]) + (
        ", ..." if len(distinct) > _NAMES_TO_SHOW else ""
    )
