"""Labelled images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boostlocal.io.images import ImageLike, images_under, read_pixels, read_size
from boostlocal.io.photos import DEFAULT_LABEL, Photo


@dataclass(frozen=True)
class Dataset:
    photos: tuple[Photo, ...]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({str(label) for photo in self.photos for label in photo.labels}))

    @classmethod
    def from_crops(
        cls,
        crops: Iterable[ImageLike],
        label: str = DEFAULT_LABEL,
        box: Sequence[float] | None = None,
    ) -> "Dataset":
        photos = []
        for crop in crops:
            image = Path(crop) if isinstance(crop, str | Path) else read_pixels(crop)
            x, y, width, height = (0, 0, *read_size(image)) if box is None else box
            xyxy = np.array([[x, y, x + width, y + height]], float)
            photos.append(Photo(image, xyxy, np.array([label]), np.zeros(1, bool), is_crop=True))
        return cls(tuple(photos))


def as_dataset(data, label=None):
    if isinstance(data, Dataset):
        return data
    return Dataset.from_crops(
        images_under(Path(data)) if isinstance(data, str | Path) else data, label or DEFAULT_LABEL
    )


def as_backgrounds(sources):
    if isinstance(sources, str | Path):
        sources = [sources]
    found = []
    for source in sources:
        if isinstance(source, str | Path):
            found += images_under(Path(source)) if Path(source).is_dir() else [Path(source)]
        else:
            found.append(read_pixels(source))
    return tuple(Photo(image) for image in found)
