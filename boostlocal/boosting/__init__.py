"""The boosting engine, shared by cascades and estimators."""

from boostlocal.boosting.loop import binary_problem, boost
from boostlocal.boosting.methods import Method
from boostlocal.boosting.rounds import BoostingRound
from boostlocal.boosting.samples import Samples

__all__ = ["BoostingRound", "Method", "Samples", "binary_problem", "boost"]
