"""Reads from the labelled boxes how far detections may overlap."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from boostlocal.core.pairs import overlapping_pairs
from boostlocal.io.photos import Photo

_OVERLAP, _MOST_OVERLAP = 0.5, 0.65
_SAME_PLACE, _INSIDE = 0.5, 0.85  # Shares of two boxes' union, and of the inner box.
_RARE = 0.02  # This share of the objects may overlap a neighbour by more than the limit.
_REGULAR = 0.2  # Two labels may share an object if this share of the rarer one's boxes overlap.


def suppression_for(
    photos: Sequence[Photo], labels: Sequence[str]
) -> tuple[tuple[int, ...], float]:
    """The `groups` and `overlap` of a second stage."""
    counts: Counter[str] = Counter()
    nested: Counter[tuple[str, str]] = Counter()
    neighbours = []
    for photo in photos:
        own = photo.is_object(labels)
        xyxy, names = photo.xyxy[own], photo.labels[own].tolist()
        counts.update(names)
        for first, second, iou in zip(*overlapping_pairs(xyxy, xyxy, 0.2), strict=True):
            if first != second:
                neighbours.append((names[first], names[second], iou))
                nested[names[first], names[second]] += iou > _SAME_PLACE
        inside = overlapping_pairs(xyxy, xyxy, _INSIDE, of_first=True)
        pairs = zip(inside.first, inside.second, strict=True)
        nested.update((names[first], names[second]) for first, second in pairs if first != second)

    def overlap_regularly(one: str, other: str) -> bool:
        times = max(nested[one, other], nested[other, one])
        return times >= max(_REGULAR * min(counts[one], counts[other]), 3)

    group_of: dict[str, int] = {}
    for label in labels:
        taken = {group for other, group in group_of.items() if overlap_regularly(label, other)}
        group_of[label] = min(set(range(len(taken) + 1)) - taken)

    ious = [iou for one, other, iou in neighbours if group_of[one] == group_of[other]]
    usual = sorted(ious, reverse=True)[int(_RARE * counts.total()) + 1 :]
    overlap = float(np.clip(usual[0] + 0.1 if usual else 0, _OVERLAP, _MOST_OVERLAP))
    return tuple(group_of.values()), overlap
