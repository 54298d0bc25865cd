"""Works out the defaults of a run from its data, and splits the data."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from boostlocal.boosting import Method
from boostlocal.core import pixels
from boostlocal.core.boxes import areas
from boostlocal.io.dataset import Dataset
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import DatasetError, Photo
from boostlocal.model import Scan
from boostlocal.parallel.threads import map_threads
from boostlocal.training.augment import Augmentation
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.symmetry import lie_at_any_angle
from boostlocal.training.settings import Settings
from boostlocal.training.views import View, boxes_of, views_of

FEWEST_EXAMPLES = 5
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 2000
_WEIGHT_OF_A_CORRECTION = 3
_PHOTOS_TO_PROBE = 12
_PHOTOS_TO_TURN = 400
_PIXELS_FOR_A_LOOK = 32  # Photos are kept so large that the small objects have this side.
USUAL_TILT = 12.0


class TrainingWarning(UserWarning):
    """A label could not be trained, or the model is poor."""


@dataclass(frozen=True)
class TrainingPlan:
    """What a run will do.

    Attributes
    ----------
    spare_views
        They replace the one view before a second stage, if they propose more of the objects.
    held_out
        These photos set thresholds and measure the model. No cascade learns from them.
    """

    split: str | None
    labels: tuple[str, ...]
    views: tuple[View, ...]
    spare_views: tuple[View, ...]
    photos: tuple[Photo, ...]
    held_out: tuple[Photo, ...]
    images: ImageCache
    augmentation: Augmentation


def plan_for(
    dataset: Dataset, labels: Sequence[str], settings: Settings, method: Method, threads: int = 1
) -> TrainingPlan:
    scan = Scan(step=settings.step, scale_factor=settings.scale_factor, angles=settings.angles)
    photos, labels = _without_rare_labels(dataset.photos, labels)
    _check_backgrounds(photos)
    rng = np.random.default_rng(settings.seed)
    shuffled = [photos[i] for i in rng.permutation(len(photos))]
    colour = _has_colour(shuffled, threads) if settings.colour is None else settings.colour
    method.check_colour(colour)
    tilt = USUAL_TILT * settings.augmentation if settings.tilt is None else settings.tilt
    augmentation = Augmentation(scan, settings.augmentation, tilt, settings.mirror is not False)
    least = tuple(np.max([kind.smallest_window for kind in method.feature_types], axis=0).tolist())

    spare_views: list[View] = []
    if settings.looks:
        smallest = np.quantile(np.hstack([areas(boxes_of(p, labels)) for p in photos]), 0.02) ** 0.5
        finest = min(smallest, settings.min_size or math.inf) / _PIXELS_FOR_A_LOOK
        images = ImageCache(colour, max(math.floor(math.log2(finest)), 0))
        sampler = Sampler(
            [p for p in shuffled if len(boxes_of(p, labels))][:_PHOTOS_TO_TURN],
            labels,
            images,
            threads,
        )
        looks = LookTrainer(sampler, *settings.look_plugins(), augmentation)
        replace(method, feature_types=tuple(looks.feature_types)).check_colour(colour)
        if settings.tilt is None and settings.augmentation and lie_at_any_angle(looks, rng):
            tilt = 180.0
        recolours = colour and settings.augmentation > 0
        augmentation = replace(augmentation, tilt=tilt, recolours=recolours)
        asked = msgspec.structs.replace(settings, tilt=tilt)
        views = views_of(
            photos, labels, msgspec.structs.replace(asked, views=asked.views or 1), least
        )
        if settings.views is None and tilt < 180:
            spare_views = views_of(photos, labels, asked, least)
        groups = [[photo for photo in shuffled if len(photo.boxes_of(name))] for name in labels]
    else:
        views = [view for name in labels for view in views_of(photos, (name,), settings, least)]
        finest = min(view.min_size / min(view.box[2:]) for view in views)
        images = ImageCache(colour, max(math.floor(math.log2(finest)), 0))
        groups = []
    for view in views:
        method.check_window(view.window)
    groups += [[photo for photo in shuffled if len(view.boxes_in(photo))] for view in views]
    held_out = _held_out(shuffled, groups)
    learnt = [photo for photo in shuffled if photo not in held_out]
    if not all(any(len(view.boxes_in(photo)) for photo in learnt) for view in spare_views):
        spare_views = []
    return TrainingPlan(
        dataset.split,
        labels,
        tuple(views),
        tuple(spare_views) if len(spare_views) > 1 else (),
        tuple(p for p in learnt for _ in range(_WEIGHT_OF_A_CORRECTION if p.is_correction else 1)),
        tuple(photo for photo in shuffled if photo in held_out),
        images,
        augmentation,
    )


def _without_rare_labels(
    photos: Sequence[Photo], labels: Sequence[str]
) -> tuple[Sequence[Photo], tuple[str, ...]]:
    """Leave out labels with too few examples. Their boxes are neither object nor background."""
    if not labels:
        raise DatasetError("the data holds no labelled box")
    counts = Counter(name for photo in photos for name in photo.labels[~photo.ignored].tolist())
    rare = [label for label in labels if counts[label] < FEWEST_EXAMPLES]
    if not rare:
        return photos, tuple(labels)
    problem = "; ".join(f"{label!r} has only {counts[label]} usable examples" for label in rare)
    cure = f"label at least {FEWEST_EXAMPLES} (a few dozen work well)"
    if len(rare) == len(labels):
        raise DatasetError(f"{problem}; {cure}, or choose other labels")
    warnings.warn(
        f"{problem}. Only the other labels are trained; {cure}", TrainingWarning, stacklevel=4
    )
    photos = [replace(p, ignored=p.ignored | np.isin(p.labels, rare)) for p in photos]
    return photos, tuple(label for label in labels if label not in rare)


def _check_backgrounds(photos: Sequence[Photo]) -> None:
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


def _held_out(photos: Sequence[Photo], groups: Sequence[Sequence[Photo]]) -> set[Photo]:
    """A share of the source photos of each group, and of those with no object, with all copies."""
    with_objects = {photo for group in groups for photo in group}
    groups = [*groups, [p for p in photos if p not in with_objects and not p.is_crop]]
    corrected = {_original(photo) for photo in photos if photo.is_correction}
    sources = [list(dict.fromkeys(map(_original, group))) for group in groups]
    chosen: set[object] = set()
    for group in sorted(sources, key=len):
        wanted = min(math.ceil(_HELD_OUT_SHARE * len(group)), _MOST_HELD_OUT, len(group) - 1)
        free = [source for source in group if source not in chosen and source not in corrected]
        chosen.update(free[: max(wanted - len(chosen.intersection(group)), 0)])
    for group in sources:
        if group and chosen.issuperset(group):
            chosen.remove(group[-1])
    return {photo for photo in photos if _original(photo) in chosen}


def _original(photo: Photo) -> object:
    """Roboflow exports augmented copies of a photo as NAME.rf.HASH."""
    name = photo.image.name if isinstance(photo.image, Path) else ""
    return name.partition(".rf.")[0] if ".rf." in name else photo


def _has_colour(photos: Sequence[Photo], threads: int) -> bool:
    """Whether objects and backgrounds both have colour. If only one had, it would give it away."""

    def is_in_colour(photo: Photo) -> bool:
        sparse = read_pixels(photo.image)[::4, ::4]
        return bool(sparse.size and pixels.to_channels(sparse, True)[1:].std() > 1)

    kinds = [[photo for photo in photos if bool(len(photo.xyxy)) == kind] for kind in (True, False)]
    return all(
        np.mean(map_threads(is_in_colour, kind[:_PHOTOS_TO_PROBE], threads)) >= 0.75
        for kind in filter(None, kinds)
    )
