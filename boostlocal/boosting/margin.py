"""The margin criterion over consecutive frames (thesis Eq. 3.8 and 3.9)."""

from collections.abc import Sequence

import numpy as np

from boostlocal.plugin import Criterion, Evidence, Floats, hookimpl

FRAMES = 3
COMPACT = 3.0  # Features up to this diversity are trusted in full.


def distrust(diversity: Floats) -> Floats:
    """The k of Eq. 3.8: 1 for compact features, rising to 1.5 for scattered ones."""
    return 1.5 - 1 / (1 + np.exp(np.clip(diversity - COMPACT, 0, 50)))


class Margin(Criterion):
    """Z less a reward for wide margins of compact features, summed over the last three frames."""

    name = "margin"
    alpha = 2.0  # The thesis gives none; docs/tracking.md has the experiment.

    def rank(self, history: Sequence[Evidence]) -> Floats:
        recent = list(history)[-FRAMES:]
        loss = np.sum([evidence.loss for evidence in recent], axis=0)
        margin = np.sum([evidence.margin for evidence in recent], axis=0)
        return loss - self.alpha * margin / distrust(recent[-1].diversity)


@hookimpl
def register_criteria() -> list[Criterion]:
    return [Margin()]
