"""Boosted Binary Patterns (thesis 3.2.1)."""

from boostlocal.builtin.features.bbp.feature import BoostedBinaryPattern
from boostlocal.builtin.features.bbp.patterns import PATTERNS
from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [
        BoostedBinaryPattern("bbp", PATTERNS),
        *(BoostedBinaryPattern(f"bbp-{pattern.size}", [pattern]) for pattern in PATTERNS),
    ]
