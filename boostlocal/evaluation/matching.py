"""Decides which detections are right."""

from collections.abc import Sequence

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.pairs import Pairs, assign_greedily, overlapping_pairs

FALSE_ALARM = -1
IGNORED = -2
USUAL_IOU = 0.5
_NO_BOXES = np.empty((0, 4))


def match(
    found: Floats, truth: Floats, crowds: Floats = _NO_BOXES, difficult: Floats = _NO_BOXES
) -> Array:
    """For each detection, best first: the index of its object, FALSE_ALARM or IGNORED."""
    return match_at((USUAL_IOU,), found, truth, crowds, difficult)[0]


def match_at(
    min_ious: Sequence[float], found: Floats, truth: Floats, crowds: Floats, difficult: Floats
) -> Array:
    """A row of verdicts, as `match` gives them, for each least IoU.

    As in COCO, a detection takes the free object that it overlaps most, and one that gets none is
    ignored if enough of it lies within a crowd. As in PASCAL VOC, a detection is ignored if the
    box that it overlaps most is a difficult one, and the overlap would do for a hit.
    """
    least = min(min_ious)
    pairs = overlapping_pairs(found, truth, least)
    verdicts = np.full((len(min_ious), len(found)), FALSE_ALARM)
    # Of two objects that fit equally well, pycocotools takes the later.
    order = np.lexsort((-pairs.second, -pairs.overlap, pairs.first))
    if len(difficult) or len(crowds):
        count = len(found)
        on_difficult = _best_overlaps(overlapping_pairs(found, difficult, least), count)
        on_difficult[on_difficult <= _best_overlaps(pairs, count)] = 0
        in_crowd = _best_overlaps(overlapping_pairs(found, crowds, least, of_first=True), count)
        verdicts[np.maximum(on_difficult, in_crowd) >= np.array(min_ious)[:, None]] = IGNORED
        order = order[on_difficult[pairs.first[order]] == 0]
    # Each least IoU gets its own numbers for detections and objects, so one pass serves them all.
    levels, ranks = np.nonzero(pairs.overlap[order] >= np.array(min_ious)[:, None])
    first, second = pairs.first[order[ranks]], pairs.second[order[ranks]]
    hits, objects = assign_greedily(first + levels * len(found), second + levels * len(truth))
    verdicts.flat[hits] = objects % max(len(truth), 1)
    return verdicts


def _best_overlaps(pairs: Pairs, count: int) -> Floats:
    best = np.zeros(count)
    np.maximum.at(best, pairs.first, pairs.overlap)
    return best
