"""The hooks. They only register: each returns the plugins of one kind that a module offers."""

from collections.abc import Iterable

import pluggy

from boostlocal.plugin.boosters import Booster
from boostlocal.plugin.criteria import Criterion
from boostlocal.plugin.features import FeatureType
from boostlocal.plugin.learners import Learner
from boostlocal.plugin.mappings import Mapping

PROJECT = "boostlocal"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_features() -> Iterable[FeatureType] | None:
    """Offer feature types."""


@hookspec
def register_learners() -> Iterable[Learner] | None:
    """Offer weak learners."""


@hookspec
def register_mappings() -> Iterable[Mapping] | None:
    """Offer mappings."""


@hookspec
def register_criteria() -> Iterable[Criterion] | None:
    """Offer criteria."""


@hookspec
def register_boosters() -> Iterable[Booster] | None:
    """Offer boosters."""


HOOK_OF = {
    FeatureType: "register_features",
    Learner: "register_learners",
    Mapping: "register_mappings",
    Criterion: "register_criteria",
    Booster: "register_boosters",
}
