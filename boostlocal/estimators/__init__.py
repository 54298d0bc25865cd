"""Classification and regression of aligned crops, with scikit-learn's conventions."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError(
        "BoostedClassifier and BoostedRegressor need scikit-learn; "
        "install it with: pip install scikit-learn"
    )

from boostlocal.estimators.classifier import BoostedClassifier
from boostlocal.estimators.regressor import BoostedRegressor

__all__ = ["BoostedClassifier", "BoostedRegressor"]
