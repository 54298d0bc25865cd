"""Geometry of boxes given as rows of (left, top, right, bottom)."""

import numpy as np

from boostlocal.core import _nms
from boostlocal.core.arrays import Array, Floats

_CELLS_PER_BOX = 6  # A first guess at how many cells of the grid a box touches.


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


def non_maximum_suppression(xyxy: Floats, overlap: float, containment: float = 2.0) -> Array:
    """Keep boxes greedily, in their order. Give each the index of its suppressor, or its own.

    The suppressor is the first kept box with which the intersection exceeds `overlap` of their
    union or `containment` of the smaller of the two.
    """
    suppressors, cells = np.empty(len(xyxy), np.int64), np.empty((len(xyxy), 4), np.int32)
    shape, room = _nms.place(xyxy, cells), _CELLS_PER_BOX * len(xyxy)
    while True:
        grid, links = np.full(shape, -1, np.int64), np.empty((room, 2), np.int64)
        if _nms.suppress(xyxy, cells, overlap, containment, grid, links, suppressors):
            return suppressors
        room *= 4


def box_voting(xyxy: Floats, weights: Floats, overlap: float) -> tuple[Floats, Floats]:
    """The weighted mean and total weight of each kept box and those it suppresses. Weights > 0."""
    means = weighted_means(xyxy, weights, non_maximum_suppression(xyxy, overlap))
    means = means[means[:, 4] > 0]
    return means[:, :4].copy(), means[:, 4]


def weighted_means(values: Floats, weights: Floats, suppressors: Array) -> Floats:
    """In each kept box's row, the mean of its values and of those it suppresses; then their weight.

    The other rows are zero.
    """
    means = np.zeros((len(values), values.shape[1] + 1))
    _nms.vote(values, weights, suppressors, means)
    return means
