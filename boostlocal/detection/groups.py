"""Groups whole-pixel boxes (x, y, width, height) by OpenCV's rules."""

from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.detection import _groups

USUAL_EPS = 0.2


class Groups(NamedTuple):
    """Each cluster's mean box, its number of members, and the highest of their weights."""

    xywh: Array
    counts: Array
    weights: Array

    def take(self, rows: Array) -> "Groups":
        return Groups(*(column[rows] for column in self))


def cluster(xywh: Array, weights: Array, eps: float = USUAL_EPS) -> Groups:
    """Join chains of boxes whose edges lie within `eps` of their size, in order of first member."""
    order = np.argsort(xywh[:, 0], kind="stable")
    roots, labels = np.arange(len(xywh)), np.empty(len(xywh), np.int64)
    _groups.connect(np.ascontiguousarray(xywh[order], np.int64), eps, roots)
    labels[order] = roots
    _, firsts, labels, counts = np.unique(labels, True, True, True)
    totals = np.column_stack([np.bincount(labels, side) for side in xywh.T]).astype(np.float32)
    means = np.rint(totals * (1 / counts.astype(np.float32))[:, None]).astype(np.int64)
    highest = np.full(len(counts), -np.inf)
    np.maximum.at(highest, labels, weights)
    return Groups(means, counts, highest).take(np.argsort(firsts))


def without_nested(groups: Groups, fewest: int, eps: float = USUAL_EPS) -> Groups:
    """Drop each cluster that lies within a stronger one of at least `fewest` members."""
    nested = np.zeros(len(groups.counts), np.uint8)
    _groups.mark_nested(groups.xywh, groups.counts, eps, fewest, nested)
    return groups.take(nested == 0)
