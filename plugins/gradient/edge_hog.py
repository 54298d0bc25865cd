"""Edge-HOG (thesis 4.1)."""

import numpy as np
from boostlocal_plugins._shared.regions import within
from boostlocal_plugins.gradient import _cells
from boostlocal_plugins.gradient.hog import check_cells
from boostlocal_plugins.gradient.planes import OrientationSums, RowMoments

from boostlocal.plugin import (
    Array,
    Canvas,
    Context,
    Floats,
    NativeFeatureType,
    Response,
    Size,
    check_regions,
    check_rows,
)

_SHORTEST_CELL = 4
_TRIES = 8


class EdgeHog(NativeFeatureType):
    """Edge-HOG: four cells along a line or an arc, with where the edges lie in each.

    A feature is the cells' even width and height, then the top left x and y of each.
    """

    halo = 1
    smallest_window = (12, 12)

    def __init__(self, structure: bool = True) -> None:
        self.structure = structure
        self.name = "edge-hog" if structure else "edge-hog-cells"
        self.response = Response("vector", 64 if structure else 32, non_negative=True)
        self.capsule = _cells.EDGE_HOG if structure else _cells.EDGE_CELLS
        self.fixed_planes = (OrientationSums(), RowMoments()) if structure else (OrientationSums(),)

    @property
    def summary(self) -> str:
        return super().summary if self.structure else "Edge-HOG without its structure vector."

    def propose(self, context: Context, count: int) -> Array:
        rng, room = context.rng, np.maximum(context.region[2:], self.smallest_window)
        found = np.empty((0, 10), np.int32)
        while len(found) < count:
            sides, corners = _templates(rng, _TRIES * count, room)
            extent = corners.max(axis=1) + sides
            origin = context.region[:2] + rng.integers(0, np.maximum(room - extent, 0) + 1)
            origin = np.minimum(origin, context.window - extent)
            valid = (extent <= room).all(axis=1) & well_spaced(sides, corners)
            found = np.concatenate([found, _as_rows(sides, corners + origin[:, None])[valid]])
        return found[:count]

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        """The same template, shifted or with other cells."""
        shifts, growths = context.rng.integers(-1, 2, (2, count, 2))
        growths *= context.rng.random((count, 2)) < 0.4
        sides = parameters[:2] + 2 * growths
        corners = parameters[2:].reshape(4, 2) + (shifts - growths)[:, None]
        valid = well_spaced(sides, corners) & within(context, corners, sides[:, None]).all(axis=1)
        valid &= (sides >= _SHORTEST_CELL).all(axis=1)
        return np.unique(_as_rows(sides, corners)[valid], axis=0)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 10)
        cells = np.hstack([parameters[:, 2:].reshape(-1, 2), parameters[:, :2].repeat(4, axis=0)])
        check_regions(cells, window, (2, 2))
        check_cells(parameters[:, :2], _cells.LONGEST_CELL)

    def cost(self, parameters: Array) -> Floats:
        return 8.0 + self.structure * (12.0 + parameters[:, 1])

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        sides, corners = parameters[:2] * zoom, parameters[2:].reshape(4, 2) * zoom
        for corner in corners:
            canvas.rectangle([*corner, *(corner + sides)], outline="orange")
        canvas.line((corners + sides / 2).ravel().tolist(), fill="deepskyblue", width=2)


def well_spaced(sides: Array, corners: Array) -> Array:
    """Which features keep the distance d between cells to 0.75 max(w, h) < d < 2 min(w, h)."""
    distances = np.linalg.norm(np.diff(corners, axis=1), axis=2)
    low, high = 0.75 * sides.max(axis=1), 2 * sides.min(axis=1)
    return (distances.min(axis=1) > low) & (distances.max(axis=1) < high)


def _templates(rng: np.random.Generator, count: int, room: Array) -> tuple[Array, Array]:
    """Cell sides (count, 2) and corners (count, 4, 2). An arc turns alike at each cell."""
    longest = np.log(room.min() / 2 + 1)
    sizes = np.exp(rng.uniform(np.log(_SHORTEST_CELL - 1), longest, (count, 1)))
    halves = np.rint(sizes * np.exp(rng.uniform(-0.3, 0.3, (count, 2))) / 2).astype(int)
    sides = np.clip(2 * halves, _SHORTEST_CELL, _cells.LONGEST_CELL)
    low, high = 0.75 * sides.max(axis=1), 2 * sides.min(axis=1)
    distances = low + (high - low) * rng.random(count)
    turns = rng.uniform(-np.pi / 2, np.pi / 2, count) * (rng.random(count) < 0.6)
    headings = rng.uniform(0, np.pi, (count, 1)) + turns[:, None] * np.arange(-2, 2)
    steps = distances[:, None, None] * np.stack([np.cos(headings), np.sin(headings)], axis=2)
    path = steps.cumsum(axis=1)
    return sides, np.rint(path - path.min(axis=1, keepdims=True)).astype(int)


def _as_rows(sides: Array, corners: Array) -> Array:
    return np.hstack([sides, corners.reshape(-1, 8)]).astype(np.int32)
