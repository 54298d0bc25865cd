"""Decides which stages run fused in a vector kernel. The scanner and the trainer both ask here.

There are two kernels. The block-mean scan runs lookup tables of binary codes, and the
integral-image scan runs trees on exact block sums. A cascade uses one of them for its leading
stages, and calls its plugins for the rest.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.core.blocks import Channel, corners_of
from boostlocal.core.maps import GRID
from boostlocal.model import Stage
from boostlocal.plugin import (
    Booster,
    ComparisonFeatureType,
    Context,
    Feature,
    FeatureType,
    Learner,
    PluginError,
    Problem,
    Weak,
)
from boostlocal.plugin.sums import RectangleFeatureType, Splits, TreeLearner


class CodeTable(NamedTuple):
    """A weak classifier as a row of `FeatureType.comparisons`, and an output for each code."""

    comparisons: Array
    table: Array


def fused_form(weak: Weak) -> CodeTable | Splits | None:
    """The weak classifier as the block-mean scan or the integral-image scan runs it, if one can."""
    table = weak.learner.table(weak)
    if table is not None and len(weak.features) == 1:
        if table.shape != (256,) or table.dtype != np.int8:
            raise PluginError(f"{weak.learner} must give a table of 256 int8")
        if (comparisons := _comparisons_of(weak.features[0])) is not None:
            return CodeTable(comparisons[0], table)
    if isinstance(weak.learner, TreeLearner) and all(map(_reads_integral_image, weak.features)):
        return weak.learner.splits(weak)
    return None


def fused_prefix(stages: Sequence[Stage]) -> tuple[Sequence[Stage], list[CodeTable], list[Splits]]:
    """The leading stages that one kernel can run, and their weak classifiers in its form.

    At least one of the two lists is empty.
    """
    tables: list[CodeTable] = []
    trees: list[Splits] = []
    for count, stage in enumerate(stages):
        forms: list[Any] = list(map(fused_form, stage.weaks))
        kinds = set(map(type, forms))
        # The block-mean scan keeps one running score, which no later stage can reset.
        if kinds <= {CodeTable} and not trees and (stage.carry or not count):
            tables += forms
        elif kinds <= {Splits} and not tables:
            trees += forms
        else:
            return stages[:count], tables, trees
    return stages, tables, trees


def fused_feature_types(
    feature_types: Sequence[FeatureType],
    learner_for: Callable[[FeatureType], Learner],
    booster: Booster,
    context: Context,
) -> list[FeatureType]:
    """Those feature types that a cascade's first stages may mix and still run fused.

    Each is judged by a weak classifier that its learner fits to dummy responses. If both kernels
    could be used, the block-mean scan is, as it is the faster. This draws from `context.rng`.
    """
    labels = np.array([-1, 1], np.int8).repeat(128)
    problem = Problem(labels, booster.weigh(np.zeros(256), labels), booster, 1 / 256)
    forms = {}
    # A type may give fewer features than asked, so ask for several.
    for feature in [Feature(k, row) for k in feature_types for row in k.propose(context, 16)[:1]]:
        kind = feature.type
        if _comparisons_of(feature) is not None or _reads_integral_image(feature):
            responses = np.arange(256, dtype="u1" if kind.response.kind == "code" else "f4")
            with suppress(NotImplementedError):  # The learner does not fit single features.
                state = learner_for(kind).fit(responses, kind.response, problem)
                forms[kind] = fused_form(Weak(learner_for(kind), (feature,), state))
    tables = [kind for kind, form in forms.items() if isinstance(form, CodeTable)]
    return tables or [kind for kind, form in forms.items() if form]


def _comparisons_of(feature: Feature) -> Array | None:
    return feature.type.comparisons(feature.parameters[None])


def _reads_integral_image(feature: Feature) -> bool:
    """Whether it is made of rectangles, or compares the exact sums of a 3 x 3 grid in grey."""
    kind, row = feature.type, feature.parameters
    if isinstance(kind, RectangleFeatureType):
        return True
    if isinstance(kind, ComparisonFeatureType) and kind.exact and row[0] == Channel.GREY:
        corners = corners_of(row[None])[0]
        return bool((corners == corners[0] + GRID * row[1:3]).all())
    return False
