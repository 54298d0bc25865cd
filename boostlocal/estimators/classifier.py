"""Sorts aligned crops into classes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from boostlocal.core.arrays import Array, Floats
from boostlocal.estimators.base import BoostedEstimator
from boostlocal.estimators.crops import Crops
from boostlocal.estimators.fitted import MOST_CLASSES


class BoostedClassifier(ClassifierMixin, BoostedEstimator):  # type: ignore[misc]
    """Classifies crops of one size by boosted local features (thesis 7.1.3).

    With more than two classes, each is boosted against the rest. `X` is an array (count, height,
    width[, channels]), or a list of arrays, Pillow images or paths. docs/estimators.md explains
    the parameters.
    """

    _kind = "classifier"

    @property
    def classes_(self) -> Array:
        check_is_fitted(self)
        assert self.model_.classes is not None
        return self.model_.classes

    def fit(self, X: Crops, y: Any) -> Self:
        images, labels = self._checked_data(X, y)
        check_classification_targets(labels)
        classes, strata = np.unique(labels, return_inverse=True)
        if len(classes) == 1:
            raise ValueError(
                f"every crop has the class {classes.tolist()[0]!r}; add crops of another class"
            )
        if len(classes) > MOST_CLASSES:
            raise ValueError(
                f"there are {len(classes):,} classes and the limit is {MOST_CLASSES:,}; "
                "for a measured number, use BoostedRegressor"
            )
        if not all(isinstance(label, int | float | str) for label in classes.tolist()):
            raise TypeError(f"labels must be strings or numbers, got {labels.dtype}")
        tasks = np.eye(len(classes), dtype=bool)[int(len(classes) == 2) :]
        with self._without_blas_threads():
            self.model_ = replace(self._boost(images, strata, tasks), classes=classes)
        return self

    def decision_function(self, X: Crops) -> Floats:
        """The log-odds of the second class (count,), or of each of more (count, classes)."""
        check_is_fitted(self)
        log_odds = self._each(self.model_, X, self.model_.log_odds)
        return log_odds[:, 0] if len(self.classes_) == 2 else log_odds

    def predict_proba(self, X: Crops) -> Floats:
        """The probability of each of `classes_`: shape (count, classes)."""
        logs = -np.logaddexp(0, -self._log_odds_of_each(X))
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Crops) -> Array:
        best = self._log_odds_of_each(X).argmax(axis=1)
        return self.classes_[best]

    def _log_odds_of_each(self, crops: Crops) -> Floats:
        log_odds = self.decision_function(crops)
        return np.column_stack([-log_odds, log_odds]) if log_odds.ndim == 1 else log_odds
