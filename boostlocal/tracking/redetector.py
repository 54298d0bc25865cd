"""Searches the whole frame for a lost object, a few tiles in each frame."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from boostlocal.core.arrays import Bytes, Floats, Size
from boostlocal.tracking.feature_pool import FeaturePool
from boostlocal.tracking.local_search import COLOUR_WEIGHT
from boostlocal.tracking.poses import Pose, SearchRegion
from boostlocal.tracking.short_term import ObjectModel
from boostlocal.tracking.window_grid import WindowGrid

TILE_REACH = (95, 64)
SCAN_FEATURES = 64
DISTRACTORS = 4
_DISTRACTOR_GAP = 12
GROWTHS = (0, 0.25, -0.25, 0, 0.5, -0.5)  # The size of each pass, as a log ratio to the last seen.


class Redetector:
    def __init__(self, pool: FeaturePool) -> None:
        self._colour = pool.colour
        self._grid = WindowGrid(pool, TILE_REACH, row_step=2)

    def best_in(self, frame: Bytes, tile: Pose, model: ObjectModel) -> tuple[float, Pose]:
        """The score and the place of the best window in the tile around a pose."""
        grid = self._grid
        scores = self._scan(frame, tile, model)
        best = scores.argmax()
        row, column = divmod(int(best), scores.shape[1])
        place = tile.moved(float(grid.across[column]), float(grid.down[row]))
        return model.appearance.score(grid.codes(np.array([best]))[0]), place

    def distractors_in(self, frame: Bytes, tile: Pose, model: ObjectModel, object_: Pose) -> Bytes:
        """The codes of the tile's windows that look most like the object, but lie off it."""
        scores = self._scan(frame, tile, model)
        offset = tile.offset_of(object_)
        picks = self._grid.peaks_off_object(scores, offset, 0, DISTRACTORS, _DISTRACTOR_GAP)
        return np.ascontiguousarray(self._grid.codes(picks))

    def _scan(self, frame: Bytes, tile: Pose, model: ObjectModel) -> Floats:
        """Each window's score by the best few features, and by its colours."""
        grid = self._grid
        grid.load(SearchRegion(frame, self._colour, tile, grid.size), [tile])
        scores = grid.scores(model.appearance.classifier(SCAN_FEATURES))[..., 0]
        colour_scores = model.colours.mean_probability(grid.colour_bins(), TILE_REACH, row_step=2)
        return scores + COLOUR_WEIGHT * colour_scores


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
