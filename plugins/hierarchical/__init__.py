"""Weak classifiers that draw on several feature types in one region (thesis 7.2)."""

from boostlocal_plugins.hierarchical.baselines import Concatenated, Mixed
from boostlocal_plugins.hierarchical.levels import Hierarchical, Summed

from boostlocal.plugin import Learner, hookimpl


@hookimpl
def register_learners() -> list[Learner]:
    return [Hierarchical(), Summed(), Concatenated(), Mixed()]
