"""A feature type in NumPy alone."""

import numpy as np

from boostlocal.plugin import (
    Array,
    Context,
    FeatureType,
    Response,
    Size,
    Windows,
    check_regions,
    check_rows,
    random_regions,
)

BINS = 8


class Shades(FeatureType):
    """The histogram of a region's grey levels."""

    name = "shades"
    response = Response("vector", BINS, non_negative=True)

    def propose(self, context: Context, count: int) -> Array:
        return random_regions(context, count)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_regions(parameters, window)

    def respond(self, parameters: Array, windows: Windows) -> Array:
        firsts = BINS * np.arange(len(windows))[:, None, None]
        histograms = []
        for region in parameters:
            bins = windows.patches(region=region) // (256 // BINS)
            counts = np.bincount((firsts + bins).ravel(), minlength=BINS * len(windows))
            histograms.append(counts.reshape(-1, BINS) / bins[0].size)
        return np.array(histograms)
