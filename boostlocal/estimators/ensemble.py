"""A binary classifier that is boosted on a fixed set of samples, and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression

from boostlocal.boosting import BoostingRound, Method, Samples, binary_problem, boost
from boostlocal.core.arrays import Array, Floats
from boostlocal.plugin import Batch, Context, Evaluator, Weak, Windows, evaluator_of

_SMOOTHING = 8.0  # In samples.
_ENOUGH_HELD_OUT = 10  # Of each answer.
_USUAL_EFFORT = 0.2  # Many quick rounds generalise better here than few thorough ones.


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Weak classifiers whose summed output, scaled and shifted, is the log-odds of a yes."""

    weaks: tuple[Weak, ...]
    scale: float = 1.0
    shift: float = 0.0

    def log_odds(self, batch: Batch) -> Floats:
        total = np.zeros(len(batch))
        for outputs in self._evaluate(batch):  # In one order, whatever the size of the batch.
            total += outputs
        return self.scale * total + self.shift

    @cached_property
    def _evaluate(self) -> Evaluator:
        return evaluator_of(self.weaks)


@dataclass(frozen=True)
class EnsembleTrainer:
    """Boosts the ensembles of one estimator, all on the same samples.

    Each round searches every feature type, or only one if they go `in_turns`.
    """

    method: Method
    samples: Samples
    colour: bool
    shrinkage: float
    effort: float
    in_turns: bool
    threads: int
    rng: np.random.Generator

    def train(self, answers: Array, steps: int) -> list[Weak]:
        """Boost weak classifiers for these answers. Yes and no start with equal weight."""
        samples, booster = self.samples, self.method.booster
        labels = np.where(answers, 1, -1).astype(np.int8)
        positives = Windows.of_crops(samples.crops[answers], samples.margin)
        context = Context(samples.size, (0, 0, *samples.size), self.rng, self.colour, positives)
        priors = np.where(answers, 0.5 / answers.sum(), 0.5 / (~answers).sum())

        def weigh(_: int, scores: Floats) -> BoostingRound:
            # Half of the expected errors are false positives. A count of them would soon be zero.
            error = float(priors @ sigmoid(-2 * scores * labels))
            return BoostingRound(
                self.method,
                samples,
                binary_problem(booster, scores, labels, _SMOOTHING, self.shrinkage, priors),
                context,
                false_positive_rate=error / 2,
                effort=_USUAL_EFFORT * self.effort,
                threads=self.threads,
                local_searches=int(self.effort > 1),
            )

        def fit(step: int, round_: BoostingRound) -> tuple[Weak, Array]:
            kinds = self.method.feature_types
            return round_.choose([kinds[step % len(kinds)]] if self.in_turns else kinds)[:2]

        return [weak for weak, _ in boost(range(steps), np.zeros(len(labels)), weigh, fit)]


def calibrated(weaks: Sequence[Weak], held_out: Batch, answers: Array, share: float) -> Ensemble:
    """Platt's scaling on samples that were not learnt from; `share` of all answers are yes.

    Boosting is far too sure of itself. But a few samples could mislead, or even turn the answers
    round, so they count only in part.
    """
    prior = float(np.log(share / (1 - share)))
    yes, no = int(answers.sum()), int((~answers).sum())
    if not yes or not no:
        return Ensemble(tuple(weaks), 1.0, prior)
    scores = Ensemble(tuple(weaks)).log_odds(held_out)
    soft = np.where(answers, (yes + 1) / (yes + 2), 1 / (no + 2))
    weights = np.where(answers, share / yes, (1 - share) / no) * len(answers)
    fitted = LogisticRegression(C=100).fit(
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        np.concatenate([weights * soft, weights * (1 - soft)]),
    )
    trust = min(min(yes, no) / _ENOUGH_HELD_OUT, 1)
    scale = trust * max(float(fitted.coef_[0, 0]), 0) + 1 - trust
    return Ensemble(tuple(weaks), scale, trust * float(fitted.intercept_[0]) + (1 - trust) * prior)


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
