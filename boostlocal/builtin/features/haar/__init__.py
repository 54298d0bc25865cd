"""Haar features (thesis Eq. 5.3), upright and tilted."""

from boostlocal.builtin.features.haar.feature import Haar
from boostlocal.plugin import FeatureType, hookimpl

__all__ = ["Haar"]


@hookimpl
def register_features() -> list[FeatureType]:
    return [Haar()]
