"""Histograms of oriented gradients: HOG and Edge-HOG."""

from boostlocal_plugins.gradient.edge_hog import EdgeHog
from boostlocal_plugins.gradient.hog import Hog

from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [Hog(), EdgeHog(), EdgeHog(structure=False)]
