"""Works out the defaults of a run from its data."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from boostlocal.boosting import Method
from boostlocal.core import pixels
from boostlocal.core.arrays import Size
from boostlocal.core.boxes import areas
from boostlocal.io.dataset import Dataset
from boostlocal.io.images import read_halved
from boostlocal.io.photos import DatasetError, Photo
from boostlocal.model import Scan
from boostlocal.parallel.threads import map_threads
from boostlocal.training.augment import WRONG_COLOUR_SHARE, Augmentation
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.symmetry import lie_at_any_angle
from boostlocal.training.selection import first_photos, held_out_of, without_rare_labels
from boostlocal.training.settings import Settings
from boostlocal.training.views import View, all_boxes, boxes_of, low_quantile, views_of

_WEIGHT_OF_A_CORRECTION = 3
_PHOTOS_TO_PROBE, _HALVINGS_TO_PROBE = 12, 3
_PHOTOS_TO_COUNT_GREY, _MOST_GREY = 100, 0.8
_SHARE_FOR_READING = 0.1
_PHOTOS_TO_TURN = 400
_PIXELS_FOR_A_LOOK = 32  # Photos are kept so large that the small objects have this side.
USUAL_TILT = 12.0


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

    @property
    def has_crops(self) -> bool:
        return any(photo.is_crop for photo in (*self.photos, *self.held_out))


def plan_for(
    dataset: Dataset,
    labels: Sequence[str],
    settings: Settings,
    method: Method,
    threads: int = 1,
    seconds: float = math.inf,
) -> TrainingPlan:
    """With few `seconds`, it leaves out the photos that there would be no time to read."""
    scan = Scan(step=settings.step, scale_factor=settings.scale_factor, angles=settings.angles)
    photos, labels = without_rare_labels(dataset.photos, labels)
    _check_backgrounds(photos)
    rng = np.random.default_rng(settings.seed)
    shuffled = [photos[i] for i in rng.permutation(len(photos))]
    if seconds < math.inf:
        affordable = _SHARE_FOR_READING * seconds * threads / _seconds_to_read(shuffled[0])
        photos = shuffled = first_photos(shuffled, labels, affordable)
    colour = _has_colour(shuffled, threads) if settings.colour is None else settings.colour
    method.check_colour(colour)
    tilt = USUAL_TILT * settings.augmentation if settings.tilt is None else settings.tilt
    augmentation = Augmentation(scan, settings.augmentation, tilt, settings.mirror is not False)
    least = tuple(np.max([kind.smallest_window for kind in method.feature_types], axis=0).tolist())

    if settings.looks:
        xyxy, in_crops = all_boxes(photos, labels)
        smallest = low_quantile(areas(xyxy), in_crops, 0.02) ** 0.5
        images = _cache(colour, min(smallest, settings.min_size or math.inf) / _PIXELS_FOR_A_LOOK)
        with_objects = [photo for photo in shuffled if len(boxes_of(photo, labels))]
        sampler = Sampler(with_objects[:_PHOTOS_TO_TURN], labels, images, threads)
        looks = LookTrainer(sampler, *settings.look_plugins(), augmentation)
        replace(method, feature_types=tuple(looks.feature_types)).check_colour(colour)
        if settings.tilt is None and settings.augmentation and lie_at_any_angle(looks, rng):
            tilt = 180.0
        recolours = colour and settings.augmentation > 0
        augmentation = replace(augmentation, tilt=tilt, recolours=recolours)
        if recolours and settings.colour:
            augmentation = replace(augmentation, grey_share=_grey_share(shuffled, threads))
        views, spare_views = _proposing_views(photos, labels, settings, tilt, least)
        groups = [[photo for photo in shuffled if len(photo.boxes_of(name))] for name in labels]
    else:
        views = [view for name in labels for view in views_of(photos, (name,), settings, least)]
        images = _cache(colour, min(view.min_size / min(view.box[2:]) for view in views))
        spare_views, groups = [], []
    for view in views:
        method.check_window(view.window)
    groups += [[photo for photo in shuffled if len(view.boxes_in(photo))] for view in views]
    held_out = held_out_of(shuffled, groups)
    scenes = [photo for photo in shuffled if not photo.is_crop and len(boxes_of(photo, labels))]
    if scenes and held_out.isdisjoint(scenes):  # Many crops took every place, and cannot calibrate.
        held_out = held_out_of(shuffled, [*groups, scenes])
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


def _cache(colour: bool, spare_scale: float) -> ImageCache:
    """A cache that shrinks photos by at most `spare_scale`."""
    return ImageCache(colour, max(math.floor(math.log2(spare_scale)), 0))


def _proposing_views(
    photos: Sequence[Photo], labels: tuple[str, ...], settings: Settings, tilt: float, least: Size
) -> tuple[list[View], list[View]]:
    """The views to train first, and those to try if the first miss objects."""
    settings = msgspec.structs.replace(settings, tilt=tilt)
    if settings.views:
        return views_of(photos, labels, settings, least), []
    single = views_of(photos, labels, msgspec.structs.replace(settings, views=1), least)
    return single, views_of(photos, labels, settings, least) if tilt < 180 else []


def _seconds_to_read(photo: Photo) -> float:
    start = time.perf_counter()
    read_halved(photo.image, _HALVINGS_TO_PROBE)
    return max(time.perf_counter() - start, 1e-6)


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


def _has_colour(photos: Sequence[Photo], threads: int) -> bool:
    """Whether objects and backgrounds both have colour. If only one had, it would give it away."""
    kinds = [[photo for photo in photos if bool(len(photo.xyxy)) == kind] for kind in (True, False)]
    return all(
        np.mean(map_threads(_is_in_colour, kind[:_PHOTOS_TO_PROBE], threads)) >= 0.75
        for kind in filter(None, kinds)
    )


def _grey_share(photos: Sequence[Photo], threads: int) -> float:
    """Objects must be grey as often as backgrounds are, or colour would give them away."""
    scenes = [photo for photo in photos if not photo.is_crop][:_PHOTOS_TO_COUNT_GREY]
    grey = 1 - np.mean(map_threads(_is_in_colour, scenes, threads))
    return float(np.clip(grey, WRONG_COLOUR_SHARE, _MOST_GREY))


def _is_in_colour(photo: Photo) -> bool:
    sparse = read_halved(photo.image, _HALVINGS_TO_PROBE)[0][::4, ::4]
    return bool(sparse.size and pixels.to_channels(sparse, True)[1:].std() > 1)
