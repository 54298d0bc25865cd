"""SIFT and Gabor descriptors of a local region (thesis 7.1.3)."""

from boostlocal_plugins.descriptors.gabor import Gabor
from boostlocal_plugins.descriptors.sift import Sift

from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [Gabor(), Sift()]
