"""Our own rules for placing windows, and for turning those that pass into detections."""

import math

import numpy as np

from boostlocal.core.arrays import Floats, Size
from boostlocal.core.boxes import box_voting
from boostlocal.detection.block_mean_scan import BlockMeanScan
from boostlocal.detection.fused_stages import FusedStages
from boostlocal.detection.fusion import fused_prefix
from boostlocal.detection.integral_scan import IntegralScan
from boostlocal.detection.integral_trees import pack_trees
from boostlocal.detection.pyramid import Hits, Level, Plan, levels_for
from boostlocal.model import Cascade, Scan

_SAME_OBJECT_IOU = 0.45
_LEAST_EVIDENCE = 0.01


class ScanRules:
    """The default rules. `Scan.style` names these, or a subclass that overrides some."""

    # Whether non-maximum suppression follows the merging.
    suppresses = True

    def fuse(self, cascade: Cascade, scan: Scan) -> FusedStages:
        stages, tables, trees = fused_prefix(cascade.stages)
        window = cascade.window
        if tables:
            return BlockMeanScan(stages, tables, window, scan.step)
        if trees:
            return IntegralScan(pack_trees(stages, trees, window), window, [scan.step])
        return FusedStages()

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
        boxes, totals = box_voting(xyxy, evidence, _SAME_OBJECT_IOU)
        # A finer scan puts more windows on an object, which should not raise its score.
        volume_per_window = scan.step**2 * math.log(scan.scale_factor)
        return boxes, cascade.weight * np.sqrt(totals * volume_per_window)
