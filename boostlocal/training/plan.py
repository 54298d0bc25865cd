"""Works out the defaults of a run from its data, and splits the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boostlocal.boosting import Method
from boostlocal.io.dataset import Dataset
from boostlocal.io.images import read_channels
from boostlocal.io.photos import DatasetError, Photo
from boostlocal.model import Scan
from boostlocal.training.augment import Augmentation
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.settings import Settings
from boostlocal.training.views import View, views_of

FEWEST_EXAMPLES = 5
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 2000
_WEIGHT_OF_A_CORRECTION = 3
_PHOTOS_TO_PROBE = 12
_USUAL_TILT = 12.0


@dataclass(frozen=True)
class TrainingPlan:
    """What a run will do. `held_out` photos only set thresholds; they are never learnt from."""

    split: str | None
    views: tuple[View, ...]
    photos: tuple[Photo, ...]
    held_out: tuple[Photo, ...]
    images: ImageCache
    augmentation: Augmentation


def plan_for(
    dataset: Dataset, labels: Sequence[str], settings: Settings, method: Method
) -> TrainingPlan:
    scan = Scan(step=settings.step, scale_factor=settings.scale_factor, angles=settings.angles)
    photos = dataset.photos
    _check_examples(photos, labels)
    least = np.max([kind.smallest_window for kind in method.feature_types], axis=0).tolist()
    views = [view for name in labels for view in views_of(photos, name, settings, tuple(least))]
    for view in views:
        method.check_window(view.window)

    rng = np.random.default_rng(settings.seed)
    shuffled = [photos[i] for i in rng.permutation(len(photos))]
    held_out = _held_out(shuffled, views)
    colour = _has_colour(shuffled) if settings.colour is None else settings.colour
    method.check_colour(colour)
    finest = min(view.min_size / min(view.box[2:]) for view in views)
    tilt = _USUAL_TILT * settings.augmentation if settings.tilt is None else settings.tilt
    return TrainingPlan(
        dataset.split,
        tuple(views),
        tuple(
            photo
            for photo in shuffled
            if photo not in held_out
            for _ in range(_WEIGHT_OF_A_CORRECTION if photo.is_correction else 1)
        ),
        tuple(photo for photo in shuffled if photo in held_out),
        ImageCache(colour, max(math.floor(math.log2(finest)), 0)),
        Augmentation(scan, settings.augmentation, tilt, settings.mirror is not False),
    )


def _check_examples(photos: Sequence[Photo], labels: Sequence[str]) -> None:
    if not labels:
        raise DatasetError("the data holds no labelled box")
    for label in labels:
        count = sum(len(photo.boxes_of(label)) for photo in photos)
        if count < FEWEST_EXAMPLES:
            raise DatasetError(
                f"{label!r} has only {count} usable examples; label at least {FEWEST_EXAMPLES} "
                "(a few dozen work well), or choose other labels"
            )
    if not all(photo.is_crop for photo in photos) and not any(
        photo.is_complete and not photo.is_crop for photo in photos
    ):
        raise DatasetError(
            "every photo has a box that could not be read, so none can give negatives; "
            "mend the labels, or add images without the object as negatives"
        )
    if all(photo.is_crop for photo in photos):
        raise DatasetError(
            "no labels were found, so the images count as crops of the object, and crops need "
            "negatives: images without it (--negatives PATH, or negatives= in Python)"
        )


def _held_out(photos: Sequence[Photo], views: Sequence[View]) -> set[Photo]:
    """Whole photos: a share of those of each view, and of those with no object."""
    groups = [[photo for photo in photos if len(view.boxes_in(photo))] for view in views]
    with_objects = {photo for group in groups for photo in group}
    groups.append([photo for photo in photos if photo not in with_objects and not photo.is_crop])
    held_out: set[Photo] = set()
    for group in sorted(groups, key=len):
        wanted = min(math.ceil(_HELD_OUT_SHARE * len(group)), _MOST_HELD_OUT, len(group) - 1)
        free = [photo for photo in group if photo not in held_out and not photo.is_correction]
        held_out.update(free[: max(wanted - len(held_out.intersection(group)), 0)])
    originals = {_original(photo) for photo in held_out}
    held_out.update(p for p in photos if _original(p) in originals and not p.is_correction)
    for group in groups:
        if group and held_out.issuperset(group):
            held_out.remove(group[-1])
    return held_out


def _original(photo: Photo) -> object:
    """Roboflow exports augmented copies of a photo as NAME.rf.HASH."""
    name = photo.image.name if isinstance(photo.image, Path) else ""
    return name.partition(".rf.")[0] if ".rf." in name else photo


def _has_colour(photos: Sequence[Photo]) -> bool:
    """Colour is used only if both objects and backgrounds have it: else it alone would tell."""
    kinds = [
        [photo for photo in photos if len(photo.xyxy)],
        [photo for photo in photos if not len(photo.xyxy)],
    ]
    for kind in filter(None, kinds):
        probes = [read_channels(photo.image, True)[1:] for photo in kind[:_PHOTOS_TO_PROBE]]
        if np.mean([chroma.size and chroma[:, ::4, ::4].std() > 1 for chroma in probes]) < 0.75:
            return False
    return True
