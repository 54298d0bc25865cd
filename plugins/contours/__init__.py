"""Deformable edges and sets of them (thesis 4.2), which give an outline as well as a box."""

from boostlocal_plugins.contours.features import DeformableEdge, DeformableEdgeSet

from boostlocal.plugin import FeatureType, hookimpl


@hookimpl
def register_features() -> list[FeatureType]:
    return [DeformableEdge(), DeformableEdgeSet()]
