"""What a second stage does with boxes that overlap: it merges them, or doubts the less likely."""

import numpy as np

from boostlocal.core.arrays import Floats
from boostlocal.core.boxes import Clusters, non_maximum_suppression, weighted_means
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection import _suppression
from boostlocal.detection.candidates import Candidates
from boostlocal.model import SecondStage

_SAME_BOX_IOU = 0.72  # Boxes this alike are merged, so the next look sees each object about once.
_FIT_TO_VOTE = 0.55
# Soft suppression begins at this share of a limit, and takes at most this share of a box's chance.
_SOFT_START, _MOST_DOUBT = 0.55, 0.9


def merged(found: Candidates) -> Candidates:
    """One candidate for each cluster of like boxes, with the best evidence of its members."""
    clusters = non_maximum_suppression(found.xyxy, _SAME_BOX_IOU)
    if len(clusters.kept) == len(found.xyxy):
        return found
    kept = found.take(clusters.kept)
    kept.xyxy[:] = voted(found.xyxy, found.evidence[:, -1], clusters)
    _suppression.raise_to_maxima(found.evidence, clusters.numbers, kept.evidence)
    return kept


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
    if angles is not None:
        apart = angles[one] != angles[other]
        one, other, share = one[apart], other[apart], share[apart]
    doubts, limits = np.zeros(len(xyxy)), (stage.overlap, stage.containment)
    _suppression.weigh_doubts(xyxy, chances, one, other, share, *limits, _SOFT_START, doubts)
    return chances * (1 - _MOST_DOUBT * doubts)


def voted(values: Floats, log_odds: Floats, clusters: Clusters) -> Floats:
    """For each cluster, the mean values of the boxes that closely fit its kept one.

    A row of `values` starts with its box.
    """
    weights = np.empty(len(values))
    _suppression.weigh_votes(values, log_odds, *clusters, _FIT_TO_VOTE, weights)
    return weighted_means(values, weights, clusters)[:, :-1]
