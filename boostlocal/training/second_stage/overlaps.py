"""Reads from the labelled boxes how far detections may overlap."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from boostlocal.core.pairs import overlapping_pairs
from boostlocal.io.photos import Photo

_OVERLAP, _MOST_OVERLAP = 0.5, 0.65
_CONTAINMENT, _MOST_CONTAINMENT = 1.0, 1.0
_RARE = 0.02  # This share of the objects may overlap a neighbour by more than the limits.
_REGULAR = 0.2  # Two labels may share an object if this share of the rarer one's boxes overlap.


def suppression_for(
    photos: Sequence[Photo], labels: Sequence[str]
) -> tuple[tuple[int, ...], float, float]:
    """The `groups`, `overlap` and `containment` of a second stage."""
    counts: Counter[str] = Counter()
    nested: Counter[tuple[str, str]] = Counter()
    neighbours = []
    for photo in photos:
        own = photo.is_object(labels)
        xyxy, names = photo.xyxy[own], photo.labels[own].tolist()
        counts.update(names)
        for kind, of_first in enumerate((False, True)):
            for first, second, share in zip(
                *overlapping_pairs(xyxy, xyxy, 0.2, of_first=of_first), strict=True
            ):
                if first != second:
                    neighbours.append((kind, names[first], names[second], share))
                    nested[names[first], names[second]] += share > (0.5, _CONTAINMENT)[kind]

    def overlap_regularly(one: str, other: str) -> bool:
        times = max(nested[one, other], nested[other, one])
        return times >= max(_REGULAR * min(counts[one], counts[other]), 3)

    group_of: dict[str, int] = {}
    for label in labels:
        taken = {group for other, group in group_of.items() if overlap_regularly(label, other)}
        group_of[label] = min(set(range(len(taken) + 1)) - taken)

    def limit(kind: int, least: float, most: float) -> float:
        shares = [s for k, a, b, s in neighbours if k == kind and group_of[a] == group_of[b]]
        usual = sorted(shares, reverse=True)[int(_RARE * counts.total()) + 1 :]
        return float(np.clip(usual[0] + 0.1 if usual else 0, least, most))

    overlap = limit(0, _OVERLAP, _MOST_OVERLAP)
    return tuple(group_of.values()), overlap, limit(1, _CONTAINMENT, _MOST_CONTAINMENT)
