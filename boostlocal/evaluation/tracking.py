"""How well a track matches the truth, by the measures of Wu, Lim and Yang's benchmark (OTB)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boostlocal.core.arrays import Array, Floats

OVERLAP_STEPS = np.linspace(0, 1, 21)


@dataclass(frozen=True, eq=False)
class TrackEvaluation:
    """For each labelled frame, the intersection over union and the centres' distance in pixels."""

    overlaps: Floats
    distances: Floats

    def success(self, overlap: float = 0.5) -> float:
        """The share of frames with more than this overlap (thesis Eq. 3.10)."""
        return float((self.overlaps > overlap).mean())

    def precision(self, pixels: float = 20.0) -> float:
        """The share of frames whose centre is at most this far off."""
        return float((self.distances <= pixels).mean())

    @property
    def success_curve(self) -> Floats:
        """Success at overlaps of 0, 0.05, ... 1."""
        return np.array([self.success(overlap) for overlap in OVERLAP_STEPS])

    @property
    def area_under_curve(self) -> float:
        return float(self.success_curve.mean())


def evaluate_track(found: ArrayLike, truth: ArrayLike) -> TrackEvaluation:
    """Compare boxes (x, y, width, height), one of each for every frame.

    A true box without area, or with NaN, marks an unlabelled frame, which is left out.
    Such a found box is a miss.
    """
    ours, theirs = np.asarray(found, np.float64), np.asarray(truth, np.float64)
    if ours.shape != theirs.shape or ours.shape[1:] != (4,):
        raise ValueError(
            "need a row of x, y, width and height for each frame, the first included; "
            f"got {ours.shape} found and {theirs.shape} true"
        )
    labelled = _are_boxes(theirs)
    if not labelled.any():
        raise ValueError("no frame is labelled: every true box is empty")
    ours, theirs = ours[labelled], theirs[labelled]
    given = _are_boxes(ours)
    ours[~given] = 0
    ends = np.minimum(ours[:, :2] + ours[:, 2:], theirs[:, :2] + theirs[:, 2:])
    common = np.maximum(ends - np.maximum(ours[:, :2], theirs[:, :2]), 0).prod(axis=1)
    union = ours[:, 2:].prod(axis=1) + theirs[:, 2:].prod(axis=1) - common
    errors = ours - theirs
    distances = np.hypot(*(errors[:, :2] + errors[:, 2:] / 2).T)
    return TrackEvaluation(np.minimum(common / union, 1), np.where(given, distances, np.inf))


def _are_boxes(xywh: Floats) -> Array:
    return np.asarray(np.isfinite(xywh).all(axis=1) & (xywh[:, 2:] > 0).all(axis=1))
