"""Chooses the photos, crops and altered copies that the looks learn from."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from boostlocal.io.photos import Photo
from boostlocal.training.plan import TrainingPlan

_MOST_PHOTOS, _MOST_CROPS = 2000, 20_000
_PHOTOS_FOR_A_GREY_COPY = 14  # One photo in this many is also used in grey.


def photos_to_learn_from(plan: TrainingPlan, growth: float) -> list[Photo]:
    """A bounded number, for a run with `growth` times the usual samples."""
    # Photos with objects come first, so that the limit never leaves those out for backgrounds.
    photos = sorted((p for p in plan.photos if not p.is_crop), key=lambda p: not len(p.xyxy))
    if growth > 1:  # So many samples would otherwise repeat the same few false boxes.
        empty = [photo for photo in photos if not len(photo.xyxy)]
        photos += [plan.images.turned_copy(p, turns) for turns in (2, 1, 3) for p in empty]
    del photos[int(growth * _MOST_PHOTOS) :]
    photos += _crops_by_turns(plan.photos, plan.labels)[:_MOST_CROPS]
    if plan.augmentation.recolours:  # In grey, the cascade proposes other false boxes.
        photos += map(plan.images.grey_copy, photos[::_PHOTOS_FOR_A_GREY_COPY])
    return photos


def _crops_by_turns(photos: Sequence[Photo], labels: Sequence[str]) -> list[Photo]:
    """A crop of each label in turn, so that a limit on their number leaves no label out."""
    by_label: dict[str, list[Photo]] = {label: [] for label in labels}
    for photo in photos:
        if photo.is_crop and len(own := photo.labels[photo.is_object(labels)]):
            by_label[own[0]].append(photo)
    return list(filter(None, chain.from_iterable(zip_longest(*by_label.values()))))
