"""HOG (thesis 6.4.1)."""

from boostlocal_plugins._shared.regions import nearby
from boostlocal_plugins.gradient import _cells
from boostlocal_plugins.gradient.planes import OrientationSums

from boostlocal.plugin import (
    Array,
    Canvas,
    Context,
    NativeFeatureType,
    Response,
    Size,
    check_regions,
    check_rows,
    random_regions,
)


class Hog(NativeFeatureType):
    """HOG: eight orientations in each of 2 x 2 cells.

    A feature is its block's x, y, width and height. The sides are even.
    """

    name = "hog"
    response = Response("vector", 32, non_negative=True)
    capsule = _cells.HOG
    fixed_planes = (OrientationSums(),)
    halo = 1
    smallest_window = (6, 6)
    unit_cost = 8.0

    def propose(self, context: Context, count: int) -> Array:
        return random_regions(context, count, self.smallest_window, multiple=2)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        return nearby(parameters, context, count // 2, self.smallest_window, multiple=2)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_regions(parameters, window, (2, 2))
        check_cells(parameters[:, 2:], 2 * _cells.LONGEST_CELL)

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        x, y, width, height = (parameters * zoom).tolist()
        canvas.rectangle((x, y, x + width, y + height), outline="orange", width=2)
        canvas.line((x + width / 2, y, x + width / 2, y + height), fill="orange")
        canvas.line((x, y + height / 2, x + width, y + height / 2), fill="orange")


def check_cells(sides: Array, longest: int) -> None:
    if (sides % 2).any() or (sides > longest).any():
        raise ValueError(f"sides must be even, and at most {longest} pixels")
