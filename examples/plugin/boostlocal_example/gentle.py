"""A booster."""

import numpy as np

from boostlocal.plugin import Array, Booster, Floats, Targets


class GentleAdaBoost(Booster):
    """Gentle AdaBoost: each bin gives the weighted mean of its labels."""

    name = "gentle"

    def weigh(self, scores: Floats, labels: Array) -> Targets:
        signs = labels.astype(np.float64)
        exponents = -signs * scores
        weights = np.exp(exponents - exponents.max())  # The shift keeps them finite.
        return Targets(weights / weights.sum(), signs, signs)

    def outputs(self, histograms: Floats, smoothing: float) -> Floats:
        positive, negative = histograms[..., 0], histograms[..., 1]
        return (positive - negative) / np.maximum(positive + negative + 2 * smoothing, 1e-300)

    def loss(self, histograms: Floats) -> Floats:
        """The weighted squared error of those means."""
        surplus = histograms[..., 0] - histograms[..., 1]
        return 1 - (surplus * self.outputs(histograms, 0)).sum(axis=-1)
