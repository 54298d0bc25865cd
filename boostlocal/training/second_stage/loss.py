"""The loss that a look is boosted on: is there an object, where exactly, and which."""

from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.training.second_stage import _loss

_IOU_TO_LEARN_OFFSETS, _IOU_TO_LEARN_LABELS = 0.3, 0.45
_HUBER_WIDTH, _OFFSET_WEIGHT = 0.15, 6.0
_LABEL_SMOOTHING = 0.05


class Targets(NamedTuple):
    """For each sample: its IoU with the nearest object, the offsets to it, and its labels.

    `labels` has two places for each. They differ only where one box has two labels.
    `exactness`, from 0 to 1, is how far the offsets can be trusted after augmentation.
    """

    ious: Array
    offsets: Array
    labels: Array
    exactness: Array

    def take(self, rows: Array) -> "Targets":
        return Targets(*(column[rows] for column in self))


class Loss:
    """Cross-entropy for being an object and for the label, and Huber's loss for the offsets."""

    def __init__(self, targets: Targets, ious: tuple[float, float], scores: Array) -> None:
        self._scores, self._labels = scores.astype(np.float32), targets.labels.astype(np.int64)
        self._rows = np.arange(len(scores), dtype=np.int64)
        self._wanted = np.column_stack([np.interp(targets.ious, ious, (0, 1)), targets.offsets])
        self._wanted = self._wanted.astype(np.float32)
        limits = _IOU_TO_LEARN_OFFSETS, _IOU_TO_LEARN_LABELS
        self._weights = ((targets.ious[:, None] > limits) * (_OFFSET_WEIGHT, 1)).astype(np.float32)
        self._weights[:, 0] *= targets.exactness

    def gradient(self, rows: Array, outputs: Array) -> Array:
        """As `Objective.gradient`."""
        scores = np.empty((len(rows), self._scores.shape[1]), np.float32)
        scores[:] = outputs
        known = self._scores, self._wanted, self._weights, self._labels
        # Indexing checks the rows, which a plugin gives.
        _loss.gradient(*known, _HUBER_WIDTH, _LABEL_SMOOTHING, self._rows[rows], scores)
        return scores
