"""Histograms of labelled pixels: of single ones for LBP, of pairs for CoHaar, CoLBP and CoHOG."""

from boostlocal_plugins.cooccurrence.lbp_histogram import LbpHistogram
from boostlocal_plugins.cooccurrence.pairs import CoHaar, CoHog, CoLbp

from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [LbpHistogram(), CoHaar(), CoLbp(), CoHog()]
