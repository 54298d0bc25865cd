"""What a second stage does with boxes that overlap: it merges them, or doubts the less likely."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.boxes import areas, non_maximum_suppression, weighted_means
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection import _looks
from boostlocal.detection.candidates import Candidates
from boostlocal.model import SecondStage

_SAME_BOX_IOU = 0.72  # Boxes this alike are merged, so the next look sees each object about once.
_FIT_TO_VOTE = 0.55
# Soft suppression begins at this share of a limit, and takes at most this share of a box's chance.
_SOFT_START, _MOST_DOUBT = 0.55, 0.9


def merged(found: Candidates) -> Candidates:
    """One candidate for each cluster of like boxes, with the best evidence of its members."""
    leaders = non_maximum_suppression(found.xyxy, _SAME_BOX_IOU)
    kept = (leaders == np.arange(len(leaders))).nonzero()[0]
    if len(kept) == len(leaders):
        return found
    xyxy = voted(found.xyxy, found.evidence[:, -1], leaders)
    evidence = found.evidence.copy()
    np.maximum.at(evidence, leaders, found.evidence)
    return Candidates(xyxy, evidence, found.views, found.label_logits).take(kept)


def softly_suppressed(
    xyxy: Floats, chances: Floats, stage: SecondStage, angles: Floats | None = None
) -> Floats:
    """Lower the chance of a box that a likelier one nearly suppresses, as a likely duplicate.

    The boxes come likeliest first. With `angles`, only a box from another angle counts.
    """
    if len(xyxy) < 2:
        return chances
    least = _SOFT_START * min(stage.overlap, stage.containment)
    one, other, share = overlapping_pairs(xyxy, xyxy, least, of_first=True)
    if len(one) <= len(xyxy):  # Each box overlaps only itself.
        return chances
    size = areas(xyxy)
    iou = share / (1 + size[other] / size[one] - share)
    counts = one != other if angles is None else angles[one] != angles[other]
    nearness = np.maximum(iou / stage.overlap, share / stage.containment) * counts
    doubts = np.zeros(len(xyxy))
    ramp = np.minimum((nearness - _SOFT_START) / (1 - _SOFT_START), 1)
    np.maximum.at(doubts, np.maximum(one, other), ramp * chances[np.minimum(one, other)])
    return chances * (1 - _MOST_DOUBT * doubts)


def voted(values: Floats, log_odds: Floats, leaders: Array) -> Floats:
    """For each leader's row, the mean values of the boxes that it suppresses and closely fits."""
    weights = np.empty(len(values))
    _looks.weigh_votes(values[:, :4], log_odds, leaders, _FIT_TO_VOTE, weights)
    return weighted_means(values, weights, leaders)[:, :-1]
