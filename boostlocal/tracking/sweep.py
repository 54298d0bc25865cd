"""Searches the whole frame for a lost object, a few tiles in each frame."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from boostlocal.core.arrays import Bytes, Floats, Size
from boostlocal.tracking.fields import Field
from boostlocal.tracking.follower import Memory
from boostlocal.tracking.lookout import COLOUR_WEIGHT
from boostlocal.tracking.poses import Pose, View
from boostlocal.tracking.stencil import Stencil

TILE_REACH = (95, 64)
SWEEP_FEATURES = 64
RIVALS = 4
_RIVAL_GAP = 12
GROWTHS = (0, 0.25, -0.25, 0, 0.5, -0.5)  # Of the passes: the last size is likeliest.


class Sweep:
    def __init__(self, stencil: Stencil) -> None:
        self._colour = stencil.colour
        self._field = Field(stencil, TILE_REACH, row_step=2)

    def best_in(self, frame: Bytes, tile: Pose, memory: Memory) -> tuple[float, Pose]:
        """The likeliest place in the tile around a pose, after its score."""
        field = self._field
        merits = self._scan(frame, tile, memory)
        best = merits.argmax()
        row, column = divmod(int(best), merits.shape[1])
        place = tile.moved(float(field.across[column]), float(field.down[row]))
        return memory.appearance.score(field.codes(np.array([best]))[0]), place

    def rivals_in(self, frame: Bytes, tile: Pose, memory: Memory, object_: Pose) -> Bytes:
        """The codes of the tile's windows that look most like the object, but lie off it."""
        merits = self._scan(frame, tile, memory)
        picks = self._field.peaks_off(merits, tile.offset_of(object_), 0, RIVALS, _RIVAL_GAP)
        return np.ascontiguousarray(self._field.codes(picks))

    def _scan(self, frame: Bytes, tile: Pose, memory: Memory) -> Floats:
        """Each window's score by the best few features, and by its colours."""
        field = self._field
        field.load(View(frame, self._colour, tile, field.size), [tile])
        scores = field.scores(memory.appearance.classifier(SWEEP_FEATURES))[..., 0]
        likeness = memory.colours.likeness(field.colour_bins(), TILE_REACH, row_step=2)
        return scores + COLOUR_WEIGHT * likeness


def tiles_from(last: Pose, size: Size) -> Iterator[Pose]:
    """Tiles that cover a frame again and again, at several sizes, nearest to `last` first."""
    for growth in cycle(GROWTHS):
        shape = last.reshaped(growth, turn=-last.angle)[2:]
        columns, rows = (
            _centres(length, 2 * reach * zoom)
            for length, reach, zoom in zip(size, TILE_REACH, shape[:2], strict=True)
        )
        centres = sorted(
            ((x, y) for x in columns for y in rows), key=lambda c: math.dist(c, last[:2])
        )
        yield from (Pose(*centre, *shape) for centre in centres)


def _centres(length: int, span: float) -> list[float]:
    count = math.ceil(length / span)
    return [(index + 0.5) * length / count for index in range(count)]
