"""An example distribution of boostlocal plugins."""

from boostlocal.plugin import Booster, FeatureType, Learner, Mapping, hookimpl
from boostlocal_example.centroids import Centroids
from boostlocal_example.gentle import GentleAdaBoost
from boostlocal_example.linear import Linear
from boostlocal_example.root import Root
from boostlocal_example.saturation import Saturation
from boostlocal_example.shades import Shades
from boostlocal_example.slopes import Slopes


@hookimpl
def register_features() -> list[FeatureType]:
    return [Saturation(), Shades(), Slopes()]


@hookimpl
def register_learners() -> list[Learner]:
    return [Centroids(), Linear()]


@hookimpl
def register_mappings() -> list[Mapping]:
    return [Root()]


@hookimpl
def register_boosters() -> list[Booster]:
    return [GentleAdaBoost()]
