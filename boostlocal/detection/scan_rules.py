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
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.model import Cascade, Scan

_SAME_OBJECT_IOU = 0.45
_LEAST_EVIDENCE = 0.01
_SMALLEST_SCALE = 0.5
# An object that fills the image is still found when the nearest level is a little too small.
_LARGEST_SHARE = 1.1


class ScanRules:
    """The default rules. `Scan.style` names these, or a subclass that overrides some."""

    # Whether non-maximum suppression follows the merging.
    suppresses = True
    # Whether a window may be left out without changing the score of another.
    windows_are_independent = True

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
        """Levels from the smallest object size up, until the object no longer fits the image."""
        box_x, box_y, box_width, box_height = cascade.box
        unit = min(box_width, box_height)
        largest = _LARGEST_SHARE * min(image[0] / box_width, image[1] / box_height)
        if min_size is None:
            if image[0] < box_width or image[1] < box_height:
                return []
            min_size = min(cascade.min_size, max_size or math.inf)
        if max_size is not None:
            largest = min(largest, max_size / unit * (1 + 1e-9))
        levels = []
        scale = max(min_size / unit, _SMALLEST_SCALE)
        while scale <= largest:
            octave = min(max(math.floor(math.log2(scale)), 0), min(image).bit_length() - 1)
            x, columns = _positions(image[0] / scale, box_x, box_width, scan)
            y, rows = _positions(image[1] / scale, box_y, box_height, scan)
            ratio = scale / 2**octave
            levels.append(Level(octave, ratio, ratio, scale, scan.step, x, y, columns, rows))
            scale *= scan.scale_factor
        return levels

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


def _positions(extent: float, box_start: float, box_length: float, scan: Scan) -> tuple[int, int]:
    """The first position and the number of positions along one axis, centred on the image."""
    travel = max(extent - box_length * (1 - 2 * scan.overhang), 0)
    count = int(travel / scan.step) + 1
    middle = (extent - box_length) / 2 - box_start
    return round(middle - (count - 1) * scan.step / 2), count
