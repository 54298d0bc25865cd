"""LogitBoost (thesis 2.3.3)."""

import math

import numpy as np

from boostlocal.plugin import Array, Booster, Floats, Targets, hookimpl

_LARGEST_RESPONSE = 4.0


class LogitBoost(Booster):
    """LogitBoost: Newton steps on the logistic loss, which forgives wrong labels."""

    name = "logitboost"
    gain = 0.5

    def weigh(self, scores: Floats, labels: Array) -> Targets:
        # Eq. 2.15 and 2.16, in forms that neither overflow nor give 0 / 0.
        log_weights = -2 * np.logaddexp(scores, -scores)
        weights = np.exp(log_weights - log_weights.max())
        exponents = np.minimum(-2 * scores * labels, math.log(_LARGEST_RESPONSE))
        responses = labels * np.minimum(1 + np.exp(exponents), _LARGEST_RESPONSE)
        return Targets(weights / weights.sum(), responses, responses / _LARGEST_RESPONSE)

    def outputs(self, masses: Floats, smoothing: float) -> Floats:
        """Half of each bin's weighted mean response."""
        mean_pulls = (masses[..., 0] - masses[..., 1]) / (masses.sum(axis=-1) + 2 * smoothing)
        return self.gain * _LARGEST_RESPONSE * mean_pulls

    def loss(self, masses: Floats) -> Floats:
        """Falls with the squared error of the regression; squared, to start off as Z does."""
        squares = (masses[..., 0] - masses[..., 1]) ** 2
        return (1 - (squares / np.maximum(masses.sum(axis=-1), 1e-300)).sum(axis=-1)) ** 2


@hookimpl
def register_boosters() -> list[Booster]:
    return [LogitBoost()]
