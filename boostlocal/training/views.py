"""Works out from the labelled boxes which cascades to train, and the window of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.io.photos import DEFAULT_LABEL, Photo
from boostlocal.model import LONGEST_WINDOW_SIDE, Cascade, Stage
from boostlocal.training.settings import Settings

_BOX_AREA, _PROPOSING_BOX_AREA = 800, 324
_SHORTEST_SIDE = 12
_PHOTO_MARGIN = 0.125
_ONE_VIEW_SPREAD = 0.4  # In log aspect ratio. A box this far off still overlaps by two thirds.
_MOST_VIEWS = 3
_FEWEST_FOR_A_VIEW = 30


@dataclass(frozen=True)
class View:
    """The boxes of some labels within a range of log aspect ratios, and their cascade's shape."""

    labels: tuple[str, ...]
    aspects: tuple[float, float]
    window: Size
    box: tuple[float, float, float, float]
    min_size: float

    @property
    def label(self) -> str:
        return self.labels[0] if len(self.labels) == 1 else DEFAULT_LABEL

    def boxes_in(self, photo: Photo) -> Floats:
        xyxy = boxes_of(photo, self.labels)
        aspects = _log_aspects(xyxy[:, 2:] - xyxy[:, :2])
        return xyxy[(aspects >= self.aspects[0]) & (aspects < self.aspects[1])]

    def cascade(self, stages: Sequence[Stage]) -> Cascade:
        return Cascade(self.label, self.window, self.box, tuple(stages), self.min_size)


def boxes_of(photo: Photo, labels: Sequence[str]) -> Floats:
    return photo.xyxy[photo.is_object(labels)]


def all_boxes(photos: Sequence[Photo], labels: Sequence[str]) -> tuple[Floats, Array]:
    """The labels' boxes in all the photos, and whether each is in a crop."""
    each = [boxes_of(photo, labels) for photo in photos]
    return np.concatenate(each), np.repeat([p.is_crop for p in photos], list(map(len, each)))


def low_quantile(sizes: Floats, in_crops: Array, share: float) -> float:
    """A quantile that many large crops cannot raise above the small objects of whole photos."""
    return min(float(np.quantile(some, share)) for some in (sizes, sizes[~in_crops]) if len(some))


def views_of(
    photos: Sequence[Photo], labels: tuple[str, ...], settings: Settings, least: Size
) -> list[View]:
    """Split the labels' boxes by aspect ratio (thesis 6.4.2). `least` bounds the window."""
    xyxy, in_crops = all_boxes(photos, labels)
    sides = xyxy[:, 2:] - xyxy[:, :2]
    aspects = _log_aspects(sides)
    limits = [-math.inf, *_cuts(aspects, settings.views), math.inf]
    views = []
    for low, high in pairwise(limits):
        own = (aspects >= low) & (aspects < high)
        views.append(_view(labels, (low, high), sides[own], in_crops[own], settings, least))
    return views


def _log_aspects(sides: Floats) -> Floats:
    return np.log(sides[:, 0] / sides[:, 1])


def _cuts(aspects: Floats, asked: int | None) -> list[float]:
    """The borders of the fewest views in which nine boxes in ten are near their view's shape."""
    most = asked or int(np.clip(len(aspects) // _FEWEST_FOR_A_VIEW, 1, _MOST_VIEWS))
    cuts = np.empty(0)
    for count in range(asked or 1, most + 1):
        centres = np.quantile(aspects, (np.arange(count) + 0.5) / count)
        for _ in range(10):
            nearest = np.searchsorted((centres[1:] + centres[:-1]) / 2, aspects, side="right")
            centres = np.array([np.median(aspects[nearest == i]) for i in np.unique(nearest)])
        borders = (centres[1:] + centres[:-1]) / 2
        nearest = np.searchsorted(borders, aspects, side="right")
        if not asked and np.bincount(nearest).min() < _FEWEST_FOR_A_VIEW / 2:
            break
        cuts = borders
        if np.mean(np.abs(aspects - centres[nearest]) <= _ONE_VIEW_SPREAD) >= 0.9:
            break
    return cuts.tolist()


def _view(
    labels: tuple[str, ...],
    aspects: tuple[float, float],
    sides: Floats,
    in_crops: Array,
    settings: Settings,
    least: Size,
) -> View:
    shape = np.exp(np.median(_log_aspects(sides)) * np.array([0.5, -0.5]))  # Of area 1.
    if settings.looks and settings.tilt == 180:  # Turned every way, objects are as wide as high.
        shape = np.ones(2)
    sizes = np.sqrt(sides.prod(axis=1)) * shape.min()
    crops = in_crops.all()
    margin = (0.0 if crops else _PHOTO_MARGIN) if settings.margin is None else settings.margin
    window = settings.window
    if window is None:
        # More pixels than the small objects have would only slow the scan.
        area = _PROPOSING_BOX_AREA if settings.looks else _BOX_AREA
        shorter = min(math.sqrt(area) * shape.min(), 0.9 * low_quantile(sizes, in_crops, 0.1))
        outer = max(shorter, _SHORTEST_SIDE) / shape.min() * shape * (1 + 2 * margin)
        outer *= min(max(1.0, *(least / outer)), LONGEST_WINDOW_SIDE / outer.max())
        width, height = np.maximum(2 * np.ceil(outer / 2 - 0.25), least).astype(int).tolist()
        window = (width, height)
    box = shape * (window / shape).min() / (1 + 2 * margin)
    box = np.maximum(box, np.array(window) / 8)
    x, y = ((window - box) / 2).tolist()
    small = low_quantile(sizes, in_crops, 0.02)
    usual = box.min() if crops else (0.7 if settings.looks else 0.8) * small
    min_size = settings.min_size or max(float(usual), box.min() / 2)
    return View(labels, aspects, window, (x, y, *box.tolist()), min_size)
