"""Chooses the labels and the photos that a run learns from, and the photos that it holds out."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from boostlocal.io.photos import DatasetError, Photo

FEWEST_EXAMPLES = 5
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 2000


class TrainingWarning(UserWarning):
    """A label could not be trained, or the model is poor."""


def without_rare_labels(
    photos: Sequence[Photo], labels: Sequence[str]
) -> tuple[Sequence[Photo], tuple[str, ...]]:
    """Leave out labels with too few examples. Their boxes are neither object nor background."""
    if not labels:
        raise DatasetError("the data holds no labelled box")
    counts = _examples(photos)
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


def has_only_crops(photos: Sequence[Photo], labels: Sequence[str]) -> bool:
    """Whether no whole photo shows an object of a label that will be trained."""
    counts = _examples(photos)
    common = [label for label in labels if counts[label] >= FEWEST_EXAMPLES] or labels
    return {photo.is_crop for photo in photos if photo.is_object(common).any()} == {True}


def _examples(photos: Sequence[Photo]) -> Counter[str]:
    return Counter(name for photo in photos for name in photo.labels[~photo.ignored].tolist())


def first_photos(photos: Sequence[Photo], labels: Sequence[str], count: float) -> list[Photo]:
    """About `count` photos, and any more that corrections, labels and backgrounds need."""
    needed = Counter(dict.fromkeys([*labels, None], 2 * FEWEST_EXAMPLES))
    kept: list[Photo] = []
    for photo in photos:
        offers = Counter[str | None](photo.labels[~photo.ignored].tolist())
        offers[None] = photo.is_complete and not photo.is_crop
        if len(kept) < count or photo.is_correction or needed & offers:
            kept.append(photo)
            needed -= offers
    return kept


def held_out_of(photos: Sequence[Photo], groups: Sequence[Sequence[Photo]]) -> set[Photo]:
    """A share of the source photos of each group, and of those with no object, with all copies."""
    with_objects = {photo for group in groups for photo in group}
    groups = [*groups, [p for p in photos if p not in with_objects and not p.is_crop]]
    corrected = {source_of(photo) for photo in photos if photo.is_correction}
    # The originals set the order, or a source with copies would be likelier to come early.
    groups = [sorted(group, key=lambda photo: bool(photo.original)) for group in groups]
    sources = [list(dict.fromkeys(map(source_of, group))) for group in groups]
    chosen: set[object] = set()
    for group in sorted(sources, key=len):
        wanted = min(math.ceil(_HELD_OUT_SHARE * len(group)), _MOST_HELD_OUT, len(group) - 1)
        free = [source for source in group if source not in chosen and source not in corrected]
        chosen.update(free[: max(wanted - len(chosen.intersection(group)), 0)])
    for group in sources:
        if group and chosen.issuperset(group):
            chosen.remove(group[-1])
    return {photo for photo in photos if source_of(photo) in chosen}


def source_of(photo: Photo) -> object:
    """What a photo shares with its copies. Roboflow exports those as NAME.rf.HASH."""
    path = photo.original or photo.image
    if not isinstance(path, Path):
        return photo
    return path.name.partition(".rf.")[0] if ".rf." in path.name else path
