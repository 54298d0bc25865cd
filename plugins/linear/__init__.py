"""Weak learners for vectors: least squares, linear regression and the HIK-SVM."""

from boostlocal_plugins.linear.intersection import IntersectionSvm
from boostlocal_plugins.linear.learners import LeastSquares, LinearRegression

from boostlocal.plugin import Learner, hookimpl


@hookimpl
def register_learners() -> list[Learner]:
    return [LeastSquares(), LinearRegression(), IntersectionSvm()]
