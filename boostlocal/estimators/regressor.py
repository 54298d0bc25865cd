"""Measures a number from aligned crops: first its group, then a regression within the group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import RidgeCV
from sklearn.utils.validation import check_is_fitted

from boostlocal.core.arrays import Array, Floats
from boostlocal.estimators.base import BoostedEstimator
from boostlocal.estimators.crops import Crops
from boostlocal.estimators.ensemble import sigmoid
from boostlocal.estimators.fitted import FittedModel, sources_of, width_of
from boostlocal.io.images import ImageLike
from boostlocal.plugin import Batch, Feature, Weak, evaluator_of, project

_MOST_INPUTS = 6000
_MOST_CROPS = 4000  # For one regression, whose work grows with their cube.
_OUTSIDER_WEIGHT = 0.1  # A crop that is put in the wrong group should still get a fair value.
_PENALTIES = np.geomspace(1e-3, 1e3, 13)


@dataclass(eq=False, repr=False, kw_only=True)
class BoostedRegressor(RegressorMixin, BoostedEstimator):  # type: ignore[misc]
    """Predicts a number from crops of one size by boosted local features (thesis 7.1.3).

    The targets are cut at their quantiles into `groups`. Boosting gives the probability of each
    group, and a ridge regression on the chosen features gives the value within it. `X` is as for
    `BoostedClassifier`. docs/estimators.md explains the parameters.
    """

    groups: int = 3
    steps: int = 100
    _kind = "regressor"

    def fit(self, X: Crops, y: Any) -> Self:
        images, given = self._checked_data(X, y)
        if not all(isinstance(value, int | float) for value in given.tolist()):
            raise TypeError(
                f"targets must be numbers, got {given.dtype}; BoostedClassifier takes labels"
            )
        with self._without_blas_threads():
            self.model_ = self._fitted(images, given.astype(np.float64))
        return self

    def _fitted(self, images: Sequence[ImageLike], targets: Floats) -> FittedModel:
        groups = _groups_of(targets, self._settings()["groups"])
        numbers = np.arange(groups.max() + 1)
        # Groups have an order, so each ensemble asks whether a crop lies above one border.
        model = self._boost(images, groups, numbers > numbers[:-1, None])
        model = replace(model, sources=_source_count(model))
        rows = np.argsort(targets, kind="stable")[:: -(-len(targets) // _MOST_CROPS)]
        sources = sources_of(model.ensembles, model.sources)
        inputs = self._each(model, [images[row] for row in rows], _reader_of(sources))
        scales = _scales_of(inputs, sources)
        low, high = float(targets.min()), float(targets.max())
        shares = (targets[rows] - low) / (high - low)
        slopes = [_regress(inputs, scales, shares, groups[rows] == n) for n in numbers]
        return replace(model, slopes=np.array(slopes, np.float32), span=(low, high))

    def predict(self, X: Crops) -> Floats:
        """The groups' regressions, weighted by their probabilities. It stays within the targets."""
        check_is_fitted(self)
        model = self.model_
        assert model.slopes is not None
        slopes, (low, high) = model.slopes, model.span
        read = _reader_of(sources_of(model.ensembles, model.sources))

        def measure(batch: Batch) -> Floats:
            above = np.minimum.accumulate(sigmoid(model.log_odds(batch)), axis=1)
            chances = -np.diff(above, prepend=1, append=0)
            inputs = read(batch)[None]
            values = np.column_stack([project(inputs, s[None, :-1])[0] + s[-1] for s in slopes])
            return (low + (high - low) * (chances * values).sum(axis=1)).clip(low, high)

        return self._each(model, X, measure)


def _groups_of(targets: Floats, count: int) -> Array:
    """Each target's group, from 0 up. Ties can leave fewer groups than asked, but at least two."""
    values = np.unique(targets)
    if len(values) == 1:
        raise ValueError(f"every target is {values[0]:g}; add crops with other values")
    borders = np.quantile(targets, np.arange(1, count) / count, method="lower")
    return np.searchsorted(np.unique(np.minimum(borders, values[-2])), targets)


def _source_count(model: FittedModel) -> int:
    widths = np.sum([[width_of(weak) for weak in c.weaks] for c in model.ensembles], axis=0)
    return max(int((np.cumsum(widths) <= _MOST_INPUTS).sum()), 1)


def _reader_of(weaks: Sequence[Weak]) -> Callable[[Batch], Array]:
    """A function that gives the inputs (windows, inputs) of the regressions."""
    evaluate, features = evaluator_of(weaks), _measured(weaks)
    return lambda batch: np.column_stack([evaluate(batch).T, *batch.respond_all(features)])


def _measured(weaks: Sequence[Weak]) -> list[Feature]:
    return [f for weak in weaks for f in weak.all_features() if f.response.kind != "code"]


def _scales_of(inputs: Array, weaks: Sequence[Weak]) -> Floats:
    """Give each feature the same variance, and all of them together 1."""
    features = _measured(weaks)
    owners = np.repeat(
        np.arange(1 + len(features)), [len(weaks), *(f.response.size for f in features)]
    )
    variances = np.bincount(owners, inputs.var(axis=0, dtype=np.float64)) * (1 + len(features))
    return np.where(variances > 1e-12, 1 / np.sqrt(variances.clip(1e-12)), 0)[owners]


def _regress(inputs: Floats, scales: Floats, targets: Floats, members: Array) -> Floats:
    """One group's slopes, then its intercept. Leave-one-out error chooses the penalty."""
    weights = np.where(members, 1, _OUTSIDER_WEIGHT)
    ridge = RidgeCV(_PENALTIES).fit(inputs * scales, targets, weights)
    return np.append(ridge.coef_ * scales, ridge.intercept_)
