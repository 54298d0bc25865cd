"""The basic boosters, weak learners and criteria, registered like anyone else's."""

from boostlocal.boosting.adaboost import DiscreteAdaBoost, RealAdaBoost
from boostlocal.boosting.criteria import LeastLoss, StructureAware
from boostlocal.boosting.stump import Stump
from boostlocal.boosting.table import Table
from boostlocal.plugin import Booster, Criterion, Learner, hookimpl


@hookimpl
def register_boosters() -> list[Booster]:
    return [DiscreteAdaBoost(), RealAdaBoost()]


@hookimpl
def register_learners() -> list[Learner]:
    return [Stump(), Table()]


@hookimpl
def register_criteria() -> list[Criterion]:
    return [LeastLoss(), StructureAware()]
