"""The Generalisation and Efficiency Balance (thesis 7.1)."""

from collections.abc import Sequence

import numpy as np

from boostlocal.plugin import Criterion, Evidence, Floats, hookimpl

_TRUSTED_DIVERSITY = 4.0


class Balance(Criterion):
    """Z - alpha * margin / s + beta * false-positive rate * cost (Eq. 7.6).

    The thesis's beta of 0.15 is for costs from 1 to 10. Ours run about ten times as high.
    """

    def __init__(self, name: str, alpha: float = 0.1, beta: float = 0.015) -> None:
        self.name, self.alpha, self.beta = name, alpha, beta

    @property
    def summary(self) -> str:
        terms = ["a reward for a wide margin"] * bool(self.alpha)
        terms += ["a penalty on cost early in the cascade"] * bool(self.beta)
        return f"GEB: Z with {' and '.join(terms) or 'neither term'}."

    def rank(self, history: Sequence[Evidence]) -> Floats:
        latest = history[-1]
        ranks = latest.loss + self.beta * latest.false_positive_rate * latest.cost
        if self.alpha:
            excess = np.clip(latest.diversity - _TRUSTED_DIVERSITY, 0, 50)
            ranks -= self.alpha * latest.margin / (1.5 - 1 / (1 + np.exp(excess)))
        return ranks


@hookimpl
def register_criteria() -> list[Criterion]:
    return [
        Balance("geb"),
        Balance("geb-generalisation", beta=0),
        Balance("geb-efficiency", alpha=0),
    ]
