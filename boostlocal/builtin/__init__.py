"""The plugins that ship in the core, registered like anyone else's."""

from boostlocal.builtin import boosters, criteria
from boostlocal.builtin.features.bbp.feature import BoostedBinaryPattern
from boostlocal.builtin.features.bbp.patterns import PATTERNS
from boostlocal.builtin.features.binary import blb, lab, lbp
from boostlocal.builtin.features.dense.channels import ChannelFeatures
from boostlocal.builtin.features.dense.filters import LearntFilters
from boostlocal.builtin.features.haar.feature import Haar
from boostlocal.builtin.learners import stump, table, tree
from boostlocal.builtin.learners.network.learner import Network, WideNetwork
from boostlocal.plugin import Booster, Criterion, FeatureType, Learner, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [
        lbp.LocalBinaryPattern(),
        *(lbp.UniformPattern(radius) for radius in (1, 2)),
        *(lab.LocalAssembledBinary(exact) for exact in (False, True)),
        *(blb.BoostedLocalBinary(exact) for exact in (False, True)),
        BoostedBinaryPattern("bbp", PATTERNS),
        *(BoostedBinaryPattern(f"bbp-{pattern.size}", [pattern]) for pattern in PATTERNS),
        Haar(),
        ChannelFeatures(),
        LearntFilters(),
    ]


@hookimpl
def register_learners() -> list[Learner]:
    return [stump.Stump(), table.Table(), tree.Tree(), Network(), WideNetwork()]


@hookimpl
def register_boosters() -> list[Booster]:
    return [boosters.DiscreteAdaBoost(), boosters.RealAdaBoost()]


@hookimpl
def register_criteria() -> list[Criterion]:
    return [criteria.LeastLoss(), criteria.StructureAware(), criteria.Margin()]
