"""What the scanner needs from a vector kernel, and the buffers that all such kernels share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.detection.pyramid import Hits, Level, Plan

_spare_buffers: list[tuple[Bytes, Array]] = []


class FusedStages:
    """Runs a cascade's first `length` stages on whole tiles. This base class runs none."""

    length = 0

    def tile_shape(self, level: Level) -> Size:
        """The most columns and rows of windows in a tile."""
        return max(512 // level.step, 1), max(256 // level.step, 1)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        """The windows of these tiles that pass."""
        return plan.windows_of(tiles)


@contextmanager
def scan_buffers(workspace_bytes: int, hit_count: int) -> Iterator[tuple[Bytes, Array]]:
    """Lend a workspace and four int32 rows for hits, of at least these sizes and with any content.

    Buffers are reused, because mapping fresh pages costs as much as a small scan.
    """
    try:
        workspace, hits = _spare_buffers.pop()  # This is atomic, so threads need no lock.
    except IndexError:
        workspace, hits = np.empty(0, np.uint8), np.empty((4, 1 << 16), np.int32)
    if len(workspace) < workspace_bytes:
        workspace = np.zeros(workspace_bytes, np.uint8)
    if hits.shape[1] < hit_count:
        hits = np.empty((4, hit_count), np.int32)
    yield workspace, hits
    _spare_buffers.append((workspace, hits))
