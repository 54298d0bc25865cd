"""The basic weak learners."""

from boostlocal.builtin.learners.stump import Stump
from boostlocal.builtin.learners.table import Table
from boostlocal.builtin.learners.tree import Tree
from boostlocal.plugin import Learner, hookimpl


@hookimpl
def register_learners() -> list[Learner]:
    return [Stump(), Table(), Tree()]
