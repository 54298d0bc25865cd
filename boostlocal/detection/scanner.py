"""Runs one cascade over an image's pyramid."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.detection.opencv_rules import OpenCVRules
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.detection.rotation import Rotation
from boostlocal.detection.scan_rules import ScanRules
from boostlocal.model import Cascade, Scan
from boostlocal.parallel.threads import map_threads
from boostlocal.plugin import Windows

_RULES = {"boostlocal": ScanRules(), "opencv": OpenCVRules()}

# Windows in one job: few enough for Ctrl-C to be seen soon, and many enough to repay a thread.
_LARGEST_JOB = 1 << 20
_LARGEST_UNFUSED_JOB = 1 << 16
_SMALLEST_JOB = 1 << 13
_SMALLEST_SHARED_SCAN = 1 << 15
# Only what is centred in a rotated image is reported. A window whose centre is farther from the
# image than this many window sides sees nothing but its repeated edge, and is not scanned.
_REACH_BEYOND_THE_IMAGE = 1.25


class Scanner:
    """A cascade made ready for one scan setting. It is safe to share between threads.

    The `fused` stages see every window, and the `plugin_stages` only those that pass them.
    """

    def __init__(self, cascade: Cascade, scan: Scan) -> None:
        self.cascade, self.scan = cascade, scan
        if scan.style not in _RULES:
            raise ValueError(f"the scan style {scan.style!r} is not one of: {', '.join(_RULES)}")
        self.rules = _RULES[scan.style]
        self.fused = self.rules.fuse(cascade, scan)
        self.plugin_stages = PluginStages(cascade, self.fused.length)
        self._rotation: Rotation | None = None
        self._forget_plans()

    def varied(self, scan: Scan, rotation: Rotation | None = None) -> "Scanner":
        """A scanner for other settings of the same style and step, which shares the stages.

        With a `rotation`, it is for that canvas, and leaves out the corners around the image.
        """
        other = object.__new__(Scanner)
        vars(other).update(vars(self), scan=scan, _rotation=rotation)
        other._forget_plans()
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return Scanner, (self.cascade, self.scan)

    def _forget_plans(self) -> None:
        self.plan = lru_cache(maxsize=16)(self._plan)  # A video or a folder repeats one size.

    def _plan(self, image: Size, min_size: float | None, max_size: float | None) -> Plan:
        levels = self.rules.levels(self.cascade, self.scan, image, min_size, max_size)
        plan = Plan.tiled(levels, self.fused.tile_shape)
        if (rotation := self._rotation) is None or not self.rules.windows_are_independent:
            return plan
        x, y, width, height = self.cascade.box
        reach = _REACH_BEYOND_THE_IMAGE * max(*self.cascade.window, width, height)

        def near_image(corners: Floats, scales: Floats) -> Floats:
            to_centre = scales[:, None] * np.tile([x + width / 2, y + height / 2], 2)
            return rotation.near_image(corners + to_centre, scales * reach) - to_centre

        return plan.cropped(near_image)

    def run(self, octaves: Sequence[Bytes], plan: Plan, threads: int = 1) -> Hits:
        """The windows that pass every stage, in an order that depends on the tiling."""

        def run_job(tiles: Array) -> Hits:
            return self.plugin_stages.finish(octaves, plan, self.fused.scan(octaves, plan, tiles))

        return Hits.joined(map_threads(run_job, self.jobs(plan, threads), threads))

    def windows(self, octaves: Sequence[Bytes], plan: Plan, threads: int) -> tuple[Floats, Floats]:
        """The object's box and the score of each window that passes, best first."""
        hits = self.run(octaves, plan, threads)
        hits = hits.take(np.lexsort((hits.x, hits.y, hits.level, -hits.score)))
        return self.rules.boxes(self.cascade, plan, hits), hits.score

    def score_crops(self, crops: Bytes) -> Floats:
        """The score of the window that fills each crop but for its halo, or minus infinity."""
        (count, channels, height, width), halo = crops.shape, self.cascade.halo
        # One above the other, the crops make an image with a tile of one window on each.
        column = np.ascontiguousarray(crops.swapaxes(0, 1)).reshape(channels, -1, width)
        tiles = np.tile(np.array([0, halo, halo, 1, 1], np.int32), (count, 1))
        tiles[:, 2] += height * np.arange(count, dtype=np.int32)
        level = Level(0, 1.0, 1.0, 1.0, self.scan.step, halo, halo, 1, count)
        hits = self.fused.scan([column], Plan(np.array([level], np.float64), tiles), tiles)
        rows, scores = hits.y // height, np.full(count, -math.inf)
        scores[rows] = hits.score
        if self.plugin_stages and len(rows):
            windows = Windows.of_crops(crops[rows], halo)
            scores[rows] = self.plugin_stages.scores(windows, hits.score)
        return scores

    def jobs(self, plan: Plan, threads: int = 1) -> list[Array]:
        """The plan's tiles in runs, for threads to take in turn."""
        largest = _LARGEST_JOB if self.fused.length else _LARGEST_UNFUSED_JOB
        if plan.window_count <= (largest if threads == 1 else _SMALLEST_SHARED_SCAN):
            return [plan.tiles] if len(plan.tiles) else []
        ends = np.cumsum(plan.tiles[:, 3].astype(np.int64) * plan.tiles[:, 4]).tolist()
        jobs, start, done = [], 0, 0
        while start < len(ends):
            if threads == 1:
                size = largest
            elif self.plugin_stages:  # Each job calls every plugin, so the fewest are best.
                size = max(ends[-1] // threads + 1, _SMALLEST_SHARED_SCAN)
            else:  # Guided scheduling: the jobs shrink, so that the threads finish together.
                size = max((ends[-1] - done) // (2 * threads), _SMALLEST_JOB)
            stop = min(bisect_left(ends, done + min(size, largest)) + 1, len(ends))
            jobs.append(plan.tiles[start:stop])
            start, done = stop, ends[stop - 1]
        return jobs
