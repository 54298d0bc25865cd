"""Features from a frozen ImageNet network, as chapter 8 of the thesis proposes."""

from boostlocal_plugins.pretrained.feature import Pretrained

from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [Pretrained()]
