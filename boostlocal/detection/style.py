"""Our own rules for placing windows, and for turning those that pass into detections."""

import math

import numpy as np

from boostlocal.core.arrays import Floats, Size
from boostlocal.core.boxes import box_voting
from boostlocal.detection.head import Head, means_head
from boostlocal.detection.pyramid import Hits, Level, Plan, levels_for
from boostlocal.detection.sums_head import sums_head
from boostlocal.model import Cascade, Scan

_SAME_OBJECT = 0.45
_LEAST_EVIDENCE = 0.01


class Style:
    """What `Scan.style` names. Another style overrides some of these."""

    # Whether a detection hides weaker ones that overlap it, after merging.
    suppresses = True

    def head(self, cascade: Cascade, scan: Scan) -> Head:
        head = means_head(cascade, scan.step)
        return head if head.length else sums_head(cascade, [scan.step])

    def levels(
        self,
        cascade: Cascade,
        scan: Scan,
        image: Size,
        min_size: float | None,
        max_size: float | None,
    ) -> list[Level]:
        return levels_for(cascade, scan, image, min_size, max_size)

    def boxes(self, cascade: Cascade, plan: Plan, hits: Hits) -> Floats:
        """The object's box (left, top, right, bottom) in the image, for each window."""
        x, y, width, height = cascade.box
        corners = np.array([hits.x, hits.y, hits.x, hits.y]).T.copy()
        return (corners + np.array([x, y, x + width, y + height])) * plan.scales[hits.level, None]

    def merge(
        self, cascade: Cascade, scan: Scan, xyxy: Floats, scores: Floats
    ) -> tuple[Floats, Floats]:
        """One box and score for each group of windows, which come best first."""
        evidence = np.maximum(scores - cascade.floor, _LEAST_EVIDENCE) ** 2
        boxes, totals = box_voting(xyxy, evidence, _SAME_OBJECT)
        # A finer scan puts more windows on an object, which should not raise its score.
        room_for_each = scan.step**2 * math.log(scan.scale_factor)
        return boxes, cascade.weight * np.sqrt(totals * room_for_each)
