"""The histogram of uniform LBP codes (thesis 6.4.1)."""

from boostlocal_plugins._shared.regions import RegionDescriptor
from boostlocal_plugins.cooccurrence import _counts
from boostlocal_plugins.cooccurrence.planes import UniformPatterns

from boostlocal.plugin import Array, Floats, Response


class LbpHistogram(RegionDescriptor):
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
    longest_side = _counts.LONGEST_SIDE

    def cost(self, parameters: Array) -> Floats:
        return 8 + parameters[:, 2] * parameters[:, 3] / 10
