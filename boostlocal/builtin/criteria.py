"""The plain, structure-aware and margin criteria (thesis Eq. 2.11, 3.5, 3.8 and 3.9)."""

from collections.abc import Sequence

import numpy as np

from boostlocal.plugin import Criterion, Evidence, Floats

FRAMES = 3
COMPACT = 3.0  # Features up to this diversity are trusted in full.


class LeastLoss(Criterion):
    """The booster's own loss, Z."""

    name = "z"

    def rank(self, history: Sequence[Evidence]) -> Floats:
        return history[-1].loss


class StructureAware(Criterion):
    """Z plus a penalty on spread-out features, which fades as the cascade gets stricter."""

    name = "structure"
    factor = 0.15

    def rank(self, history: Sequence[Evidence]) -> Floats:
        latest = history[-1]
        return latest.loss + self.factor * latest.false_positive_rate * latest.diversity


def diversity_penalty(diversity: Floats) -> Floats:
    """The k of Eq. 3.8: 1 for compact features, rising to 1.5 for scattered ones."""
    return 1.5 - 1 / (1 + np.exp(np.clip(diversity - COMPACT, 0, 50)))


class Margin(Criterion):
    """Z less a reward for wide margins of compact features, summed over the last three frames."""

    name = "margin"
    alpha = 2.0  # The thesis gives none; docs/results.md has the experiment.

    def rank(self, history: Sequence[Evidence]) -> Floats:
        recent = list(history)[-FRAMES:]
        loss = np.sum([evidence.loss for evidence in recent], axis=0)
        margin = np.sum([evidence.margin for evidence in recent], axis=0)
        return loss - self.alpha * margin / diversity_penalty(recent[-1].diversity)
