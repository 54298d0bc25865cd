"""Runs one cascade over an image's pyramid."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.detection.styles import style_named
from boostlocal.detection.tail import Tail
from boostlocal.model import Cascade, Scan
from boostlocal.parallel.threads import map_threads

# Windows in one job: few enough for Ctrl-C to be seen soon, and many enough to repay a thread.
_LARGEST_JOB = 1 << 20
_LARGEST_HEADLESS_JOB = 1 << 16
_SMALLEST_JOB = 1 << 15
_JOBS_FOR_EACH_THREAD = 3


class Scanner:
    """A cascade made ready for one scan setting. It is safe to share between threads."""

    def __init__(self, cascade: Cascade, scan: Scan) -> None:
        self.cascade, self.scan = cascade, scan
        self.style = style_named(scan.style)
        self.head = self.style.head(cascade, scan)
        self.tail = Tail(cascade, self.head.length)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scanner, (self.cascade, self.scan)

    def plan(self, image: Size, min_size: float | None, max_size: float | None) -> Plan:
        levels = self.style.levels(self.cascade, self.scan, image, min_size, max_size)
        return Plan.tiled(levels, self.head.tile_shape)

    def run(self, octaves: Sequence[Bytes], plan: Plan, threads: int = 1) -> Hits:
        """The windows that pass every stage, in an order that depends on the tiling."""

        def run_job(tiles: Array) -> Hits:
            return self.tail.finish(octaves, plan, self.head.scan(octaves, plan, tiles))

        return Hits.joined(map_threads(run_job, self.jobs(plan, threads), threads))

    def jobs(self, plan: Plan, threads: int = 1) -> list[Array]:
        """The plan's tiles, in runs of about equal work."""
        size = _LARGEST_JOB if self.head.length else _LARGEST_HEADLESS_JOB
        if threads > 1:
            shares = threads * (1 if self.tail else _JOBS_FOR_EACH_THREAD)
            size = min(max(plan.window_count // shares + 1, _SMALLEST_JOB), size)
        if plan.window_count <= size:
            return [plan.tiles] if len(plan.tiles) else []
        windows = plan.tiles[:, 3].astype(np.int64) * plan.tiles[:, 4]
        jobs = (np.cumsum(windows) - windows) // size
        return np.split(plan.tiles, np.flatnonzero(np.diff(jobs)) + 1)


class RememberingScanner(Scanner):
    """Keeps its last few plans, since a video or a folder repeats one image size."""

    def __init__(self, cascade: Cascade, scan: Scan) -> None:
        super().__init__(cascade, scan)
        self.plan = lru_cache(maxsize=16)(super().plan)  # type: ignore[method-assign]
