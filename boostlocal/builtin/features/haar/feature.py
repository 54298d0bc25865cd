"""The Haar feature type."""

from collections.abc import Sequence

import numpy as np

from boostlocal.builtin.features.haar import _haar, patterns
from boostlocal.builtin.features.haar.planes import SQUARE_SUMS, SUMS, TILTED_SUMS
from boostlocal.plugin import Array, Canvas, Context, Plane, Windows
from boostlocal.plugin.sums import RectangleFeatureType, rectangle_corners, rectangles_of


class Haar(RectangleFeatureType):
    """Haar: differences of upright or tilted rectangles, normalised by the window's variance."""

    name = "haar"
    smallest_window = (patterns.SMALLEST_SIDE, patterns.SMALLEST_SIDE)
    unit_cost = 2.0
    candidates = 256

    def propose(self, context: Context, count: int) -> Array:
        return patterns.random_features(context, count)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        return patterns.features_near(parameters, context, count)

    def planes(self, parameters: Array) -> Sequence[Plane]:
        return (SUMS, SQUARE_SUMS, TILTED_SUMS) if parameters[0] else (SUMS, SQUARE_SUMS)

    def respond(self, parameters: Array, windows: Windows) -> Array:
        sums = windows.plane(SUMS)
        origins, strides = windows.origins(sums), np.array([1, sums.shape[2]], np.int64)
        right, bottom = windows.size[0] - 1, windows.size[1] - 1
        factors = np.empty(len(windows), np.float32)
        _haar.contrast_factors(
            sums.reshape(-1),
            windows.plane(SQUARE_SUMS).reshape(-1),
            origins,
            [(1, 1), (right, 1), (1, bottom), (right, bottom)] @ strides,
            (right - 1) * (bottom - 1),
            factors,
        )
        corners = rectangle_corners(parameters) @ strides
        weights = np.ascontiguousarray(rectangles_of(parameters)[..., 4])
        responses = np.empty((len(parameters), len(windows)), np.float32)
        for tilted, plane in enumerate((SUMS, TILTED_SUMS)):
            rows = np.flatnonzero(parameters[:, 0] == tilted)
            if len(rows):
                table = windows.plane(plane).reshape(-1)
                _haar.respond(table, origins, factors, rows, corners, weights, responses)
        return responses

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        outlines = rectangle_corners(parameters[None])[0][:, [0, 1, 3, 2]] * zoom
        for outline, weight in zip(outlines, rectangles_of(parameters[None])[0, :, 4], strict=True):
            if weight:
                colour = "orange" if weight > 0 else "deepskyblue"
                canvas.polygon(outline.ravel().tolist(), outline=colour, width=2)
