"""Decides which detections are right."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.boxes import areas, intersections, iou

FALSE_ALARM = -1
IGNORED = -2


def match(found: Floats, truth: Floats, ignored: Floats, least_overlap: float = 0.5) -> Array:
    """For each detection, best first: the index of its object, FALSE_ALARM or IGNORED.

    These are COCO's rules. A detection takes the free object that it overlaps most. One that gets
    none is ignored if that share of it lies within an ignored box, as for a crowd.
    """
    verdicts = np.full(len(found), FALSE_ALARM)
    fits = iou(found, truth)
    for row in np.flatnonzero((fits >= least_overlap).any(axis=1)):
        best = len(truth) - 1 - fits[row, ::-1].argmax()
        if fits[row, best] >= least_overlap:
            verdicts[row] = best
            fits[:, best] = -1
    excused = intersections(found, ignored) >= least_overlap * areas(found)[:, None]
    verdicts[(verdicts == FALSE_ALARM) & excused.any(axis=1)] = IGNORED
    return verdicts
