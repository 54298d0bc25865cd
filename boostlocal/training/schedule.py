"""Which feature types each step of a cascade may use, and which scores weigh its samples."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from boostlocal.boosting import Method
from boostlocal.detection.fusion import fused_feature_types
from boostlocal.plugin import Array, Context, FeatureType, Weak

# Lookup tables overfit the training samples, so real-valued features are boosted without their
# scores. Each sample therefore has two scores, and these are their columns.
ALL_STAGES, REAL_VALUED_STAGES = 0, 1

EARLY_STEPS = 40
_EARLY_EFFORT = 2


class Step(NamedTuple):
    """How one stage is trained. `effort` scales the number of features that are tried."""

    number: int
    feature_types: Sequence[FeatureType]
    score_column: int
    effort: float


def head_types_of(method: Method, context: Context) -> list[FeatureType]:
    """The feature types that run fused or, if none does, those as cheap as a binary code."""
    kinds = method.feature_types
    fused = fused_feature_types(kinds, method.learner_for, method.booster, context)
    return fused or [kind for kind in kinds if (kind.cost(kind.propose(context, 16)) <= 1).any()]


def schedule_for(
    feature_types: Sequence[FeatureType], head: Sequence[FeatureType], head_steps: int, steps: int
) -> list[Step]:
    """The first `head_steps` see every window, so they keep to the feature types in `head`.

    Later steps keep to the others, since a table of 256 entries would always have the lowest
    training loss, though richer features generalise better. For that reason too, every second one
    considers only the types that ask for a quota, or else only those that are real-valued.
    """
    others = [kind for kind in feature_types if kind not in head] or head
    with_quota = [kind for kind in others if kind.quota]
    real_valued = [kind for kind in others if not is_binary(kind)]
    turns = [others, with_quota or real_valued or others]
    schedule = []
    for number, later in zip(range(steps), cycle(turns)):
        kinds = (head or others) if number < head_steps else later
        column = ALL_STAGES if any(map(is_binary, kinds)) else REAL_VALUED_STAGES
        # Early steps decide the speed of a scan, so they search harder.
        earliness = 1 / (1 + (number / EARLY_STEPS) ** 2)
        schedule.append(Step(number, kinds, column, 1 + _EARLY_EFFORT * earliness))
    return schedule


def score_changes(weak: Weak, outputs: Array) -> Array:
    """What a weak classifier's outputs add to both scores: shape (samples, 2)."""
    binary = any(is_binary(feature.type) for feature in weak.all_features())
    return np.column_stack([outputs, np.zeros_like(outputs) if binary else outputs])


def is_binary(kind: FeatureType) -> bool:
    return kind.response.kind == "code"
