"""The boosting loop: weigh the samples by their scores, fit a weak learner, add its outputs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from boostlocal.core.arrays import Array, Floats
from boostlocal.plugin import Booster, Problem

Step = TypeVar("Step")
Weighted = TypeVar("Weighted")
Fitted = TypeVar("Fitted")


def boost(
    steps: Iterable[Step],
    scores: Floats,
    weigh: Callable[[Step, Floats], Weighted],
    fit: Callable[[Step, Weighted], tuple[Fitted, Array]],
) -> Iterator[tuple[Fitted, Floats]]:
    """Yield a weak learner for each of `steps`, and the scores with its outputs added.

    Parameters
    ----------
    steps
        Numbers, or the entries of a schedule. The next is read only when the caller asks for more.
    scores
        The samples' scores so far, such as (samples,) or (samples, outputs). They are not changed.
    weigh
        Turns the scores into the weighted problem that `fit` solves.
    fit
        Gives a weak learner, and its outputs in the shape of the scores.
    """
    for step in steps:
        weak, outputs = fit(step, weigh(step, scores))
        scores = scores + outputs
        yield weak, scores


def binary_problem(
    booster: Booster,
    scores: Floats,
    labels: Array,
    smoothing: float,
    shrinkage: float,
    priors: Floats | None = None,
) -> Problem:
    """Weigh samples of labels +1 and -1. `smoothing` is in samples; `priors` scale the weights."""
    targets = booster.weigh(scores, labels)
    if priors is not None:
        weights = targets.weights * priors
        targets = targets._replace(weights=weights / weights.sum())
    return Problem(labels, targets, booster, smoothing / len(labels), shrinkage)
