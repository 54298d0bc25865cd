"""Geometry of boxes given as rows of (left, top, right, bottom)."""

from typing import NamedTuple

import numpy as np

from boostlocal.core import _nms
from boostlocal.core.arrays import Array, Floats

_WORKSPACE_PER_BOX = 20  # A first guess. Boxes that touch many cells of the grid need more.


class Clusters(NamedTuple):
    """The rows of the `kept` boxes and, for every box, the number of the one that stands for it."""

    kept: Array
    numbers: Array


def sides(xyxy: Array) -> Floats:
    return xyxy[:, 2:] - xyxy[:, :2]


def centres(xyxy: Array) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def areas(xyxy: Array) -> Floats:
    return (xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1])


def intersections(first: Array, second: Array) -> Floats:
    """The area that each pair has in common, shape (len(first), len(second))."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def iou(first: Array, second: Array) -> Floats:
    """Intersection over union of each pair, shape (len(first), len(second))."""
    common = intersections(first, second)
    return common / np.maximum(areas(first)[:, None] + areas(second) - common, 1e-12)


def non_maximum_suppression(xyxy: Floats, overlap: float, containment: float = 2.0) -> Clusters:
    """Keep boxes greedily, in their order. Each of the others joins its suppressor's cluster.

    The suppressor is the first kept box with which the intersection exceeds `overlap` of their
    union or `containment` of the smaller of the two.
    """
    out, room = np.empty((2, len(xyxy)), np.int64), _WORKSPACE_PER_BOX * len(xyxy) + 1
    while (count := _nms.suppress(xyxy, overlap, containment, np.empty(room, np.int64), out)) < 0:
        room *= 4
    return Clusters(out[0, :count], out[1])


def box_voting(xyxy: Floats, weights: Floats, overlap: float) -> tuple[Floats, Floats]:
    """The weighted mean and total weight of each kept box and those it suppresses. Weights > 0."""
    means = weighted_means(xyxy, weights, non_maximum_suppression(xyxy, overlap))
    return means[:, :4].copy(), means[:, 4]


def weighted_means(values: Floats, weights: Floats, clusters: Clusters) -> Floats:
    """A row for each cluster: the weighted mean of its values, and then its total weight."""
    means = np.zeros((len(clusters.kept), values.shape[1] + 1))
    _nms.vote(values, weights, clusters.numbers, means)
    return means
