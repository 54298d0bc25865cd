"""LBP, LAB and BLB (thesis 3.1)."""

from boostlocal.builtin.features.binary.blb import BoostedLocalBinary
from boostlocal.builtin.features.binary.lab import LocalAssembledBinary
from boostlocal.builtin.features.binary.lbp import LocalBinaryPattern, UniformPattern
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
