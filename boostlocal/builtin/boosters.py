"""Discrete and Real AdaBoost (thesis 2.3.1 and 2.3.2)."""

import numpy as np

from boostlocal.plugin import Array, Booster, Floats, Targets


class _AdaBoost(Booster):
    def weigh(self, scores: Floats, labels: Array) -> Targets:
        signs = labels.astype(np.float64)
        exponents = -signs * scores
        weights = np.exp(exponents - exponents.max())
        return Targets(weights / weights.sum(), signs, signs)


class DiscreteAdaBoost(_AdaBoost):
    """Discrete AdaBoost: each weak classifier votes yes or no, with one weight."""

    name = "discrete"

    def outputs(self, masses: Floats, smoothing: float) -> Floats:
        right = masses.max(axis=-1).sum(axis=-1, keepdims=True)
        wrong = masses.min(axis=-1).sum(axis=-1, keepdims=True)
        alpha = 0.5 * np.log((right + smoothing) / (wrong + smoothing))
        return np.where(masses[..., 0] > masses[..., 1], alpha, -alpha)

    def loss(self, masses: Floats) -> Floats:
        return 2 * np.sqrt(masses.max(axis=-1).sum(axis=-1) * masses.min(axis=-1).sum(axis=-1))


class RealAdaBoost(_AdaBoost):
    """Real AdaBoost: each bin gives half its log-odds."""

    name = "real"

    def outputs(self, masses: Floats, smoothing: float) -> Floats:
        return 0.5 * np.log((masses[..., 0] + smoothing) / (masses[..., 1] + smoothing))

    def loss(self, masses: Floats) -> Floats:
        return 2 * np.sqrt(masses[..., 0] * masses[..., 1]).sum(axis=-1)
