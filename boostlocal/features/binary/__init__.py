"""LBP, LAB and BLB (thesis 3.1)."""

from boostlocal.features.binary.blb import BoostedLocalBinary
from boostlocal.features.binary.lab import LocalAssembledBinary
from boostlocal.features.binary.lbp import LocalBinaryPattern, UniformPattern
from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [
        LocalBinaryPattern(),
        UniformPattern(radius=1),
        UniformPattern(radius=2),
        LocalAssembledBinary(),
        LocalAssembledBinary(exact=True),
        BoostedLocalBinary(),
        BoostedLocalBinary(exact=True),
    ]
