"""Runs one cascade over an image's pyramid."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.detection.opencv_rules import OpenCVRules
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.detection.scan_rules import ScanRules
from boostlocal.model import Cascade, Scan
from boostlocal.parallel.threads import map_threads

_RULES = {"boostlocal": ScanRules(), "opencv": OpenCVRules()}

# Windows in one job: few enough for Ctrl-C to be seen soon, and many enough to repay a thread.
_LARGEST_JOB = 1 << 20
_LARGEST_UNFUSED_JOB = 1 << 16
_SMALLEST_JOB = 1 << 15
_JOBS_FOR_EACH_THREAD = 3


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
        self.plan = lru_cache(maxsize=16)(self._plan)  # A video or a folder repeats one size.

    def __reduce__(self) -> tuple[Any, ...]:
        return Scanner, (self.cascade, self.scan)

    def _plan(self, image: Size, min_size: float | None, max_size: float | None) -> Plan:
        levels = self.rules.levels(self.cascade, self.scan, image, min_size, max_size)
        return Plan.tiled(levels, self.fused.tile_shape)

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

    def jobs(self, plan: Plan, threads: int = 1) -> list[Array]:
        """The plan's tiles, in runs of about equal work."""
        size = _LARGEST_JOB if self.fused.length else _LARGEST_UNFUSED_JOB
        if threads > 1:
            shares = threads * (1 if self.plugin_stages else _JOBS_FOR_EACH_THREAD)
            size = min(max(plan.window_count // shares + 1, _SMALLEST_JOB), size)
        if plan.window_count <= size:
            return [plan.tiles] if len(plan.tiles) else []
        windows = plan.tiles[:, 3].astype(np.int64) * plan.tiles[:, 4]
        jobs = (np.cumsum(windows) - windows) // size
        return np.split(plan.tiles, np.flatnonzero(np.diff(jobs)) + 1)
