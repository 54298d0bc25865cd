"""The histogram of uniform LBP codes (thesis 6.4.1)."""

from boostlocal_plugins._shared.regions import bounded_regions, check_bounded, nearby
from boostlocal_plugins.cooccurrence import _counts
from boostlocal_plugins.cooccurrence.planes import UniformPatterns

from boostlocal.plugin import Array, Context, Floats, NativeFeatureType, Response, Size, check_rows


class LbpHistogram(NativeFeatureType):
    """The share of a region's pixels with each of the 59 uniform LBP(8,1) codes.

    A feature is the region's x, y, width and height.
    """

    name = "lbp-histogram"
    response = Response("vector", 59, non_negative=True)
    capsule = _counts.LBP_HISTOGRAM
    fixed_planes = (UniformPatterns(),)
    halo = 1
    smallest_window = (6, 6)
    candidates = 24

    def propose(self, context: Context, count: int) -> Array:
        return bounded_regions(context, count, self.smallest_window, _counts.LONGEST_SIDE)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        return nearby(parameters, context, count // 2, self.smallest_window, _counts.LONGEST_SIDE)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_bounded(parameters, window, (1, 1), _counts.LONGEST_SIDE)

    def cost(self, parameters: Array) -> Floats:
        return 8 + parameters[:, 2] * parameters[:, 3] / 10
