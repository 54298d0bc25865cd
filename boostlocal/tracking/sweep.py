"""Searches the whole frame for a lost object, a few tiles in each frame."""

import math
from collections.abc import Iterator
from itertools import cycle

from boostlocal.core.arrays import Bytes, Size
from boostlocal.tracking.appearance import Classifier
from boostlocal.tracking.colours import Colours
from boostlocal.tracking.fields import Field
from boostlocal.tracking.lookout import COLOUR_WEIGHT
from boostlocal.tracking.poses import Pose, View
from boostlocal.tracking.stencil import Stencil

TILE_REACH = (95, 64)
GROWTHS = (0, 0.2, -0.2, 0, 0.4, -0.4, 0, 0.6, -0.6)  # Of the passes: the last size is likeliest.


class Sweep:
    def __init__(self, stencil: Stencil) -> None:
        self._colour = stencil.colour
        self._field = Field(stencil, TILE_REACH, row_step=2)

    def best_in(
        self, frame: Bytes, tile: Pose, classifier: Classifier, colours: Colours
    ) -> tuple[float, Pose]:
        """The likeliest place in the tile around a pose, after its score."""
        field = self._field
        field.load(View(frame, self._colour, tile, field.size), [tile])
        scores = field.scores(classifier)[..., 0]
        likeness = colours.likeness(field.colour_bins(), TILE_REACH, row_step=2)
        row, column = divmod(int((scores + COLOUR_WEIGHT * likeness).argmax()), scores.shape[1])
        place = tile.moved(float(field.across[column]), float(field.down[row]))
        return float(scores[row, column]), place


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
