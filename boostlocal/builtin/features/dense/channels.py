"""Aggregated channel features, after Dollár and others."""

from boostlocal.builtin.features.dense.regions import DenseDescriptor
from boostlocal.plugin import Response


class ChannelFeatures(DenseDescriptor):
    """Eight gradient directions, gradient size, brightness and colour, in 8 x 8 cells.

    A pixel's gradient comes from the channel where it is strongest. The directions are divided by
    the mean gradient of the 3 x 3 cells around them. Square roots keep a few strong edges or
    colours from outweighing the rest.
    """

    name = "channels"
    response = Response("vector", 8 * 8 * 12, grid=(8, 8))
    unit_cost = 400.0
