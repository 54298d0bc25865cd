"""OpenCV's rules for placing windows and grouping them, down to its rounding."""

import math
from dataclasses import dataclass, field

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.detection import groups
from boostlocal.detection.fused_stages import FusedStages
from boostlocal.detection.fusion import fused_prefix
from boostlocal.detection.integral_scan import IntegralScan
from boostlocal.detection.integral_trees import Trees, pack_trees
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.detection.scan_rules import ScanRules
from boostlocal.model import Cascade, Scan

_LEAST_DEVIATION = 10
_COLUMNS_FOR_A_BAND = 32


@dataclass(frozen=True, eq=False)
class PackedCascade(Cascade):
    """A cascade for scanning alone. It has the kernel's records in place of `stages`.

    An object for each of thousands of weak classifiers would double the time to read a file.
    """

    trees: Trees = field(kw_only=True)


class OpenCVRules(ScanRules):
    """The scan of detectMultiScale. A detection's score is its number of windows."""

    suppresses = False
    windows_are_independent = False

    def fuse(self, cascade: Cascade, scan: Scan) -> FusedStages:
        packed = cascade.trees if isinstance(cascade, PackedCascade) else _packed(cascade)
        return IntegralScan(packed, cascade.window, _steps(scan.step), _LEAST_DEVIATION, skips=True)

    def levels(
        self,
        cascade: Cascade,
        scan: Scan,
        image: Size,
        min_size: float | None,
        max_size: float | None,
    ) -> list[Level]:
        scales = scales_for(cascade.window, image, scan.scale_factor)
        sizes = box_sizes(cascade.window, scales).min(axis=1)
        wanted = (sizes >= (min_size or 0)) & (sizes <= (max_size or math.inf))
        return levels_at(scales[wanted], cascade.window, image, scan.step)

    def boxes(self, cascade: Cascade, plan: Plan, hits: Hits) -> Floats:
        scales = plan.scales.astype(np.float32)[hits.level]
        corners = np.rint(np.column_stack([hits.x, hits.y]).astype(np.float32) * scales[:, None])
        return np.hstack([corners, corners + box_sizes(cascade.window, scales)], dtype=np.float64)

    def merge(
        self, cascade: Cascade, scan: Scan, xyxy: Floats, scores: Floats
    ) -> tuple[Floats, Floats]:
        # A threshold of n + 1 on these counts gives the boxes of minNeighbors = n, for any n >= 1.
        # It may be applied afterwards, as a group that it drops never hides one that it keeps.
        xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
        xywh, counts, _ = groups.without_nested(groups.cluster(xywh, scores), fewest=2)
        corners = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], dtype=np.float64)
        return corners, counts.astype(np.float64)


def scales_for(window: Size, image: Size, factor: float) -> Array:
    """The float32 powers of `factor`, from 1 until the window outgrows the image."""
    scales, scale = [], 1.0
    while round(window[0] * scale, 0) <= image[0] and round(window[1] * scale, 0) <= image[1]:
        scales.append(scale)
        scale *= factor
    return np.array(scales, np.float32)


def box_sizes(window: Size, scales: Array) -> Array:
    """The width and height in the image of a window at each scale."""
    return np.rint(scales[:, None] * np.array(window, np.float32)).astype(np.int64)


def levels_at(scales: Array, window: Size, image: Size, step: int) -> list[Level]:
    """Each level is resized from the image itself. From a scale of 2 on, the step is halved."""
    sizes = np.rint(np.array(image, np.float32) / scales[:, None]).astype(int).tolist()
    levels, bands = [], 0
    for scale, (width, height) in zip(scales.tolist(), sizes, strict=True):
        across, down = width - window[0] + 1, height - window[1] + 1
        if min(across, down) < 1:
            continue
        own_step = _steps(step)[scale >= 2]
        # OpenCV shares rows out in bands, whose height it rounds so that the last row can be lost.
        bands = bands or math.ceil(across / _COLUMNS_FOR_A_BAND)
        rows = min(math.ceil(down / own_step), bands * max(math.ceil(down // own_step / bands), 1))
        ratios = 1 / (width / image[0]), 1 / (height / image[1])
        levels.append(Level(0, *ratios, scale, own_step, 0, 0, math.ceil(across / own_step), rows))
    return levels


def _packed(cascade: Cascade) -> Trees:
    stages, _, trees = fused_prefix(cascade.stages)
    if not trees:
        raise ValueError("the scan style 'opencv' needs a first stage of trees on block sums")
    return pack_trees(stages, trees, cascade.window)


def _steps(step: int) -> tuple[int, int]:
    return step, max(step // 2, 1)
