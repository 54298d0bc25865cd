"""The search that all four ways of combining feature types share, so that they compare fairly."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostlocal.plugin import (
    Candidate,
    Feature,
    FeatureType,
    Learner,
    Region,
    Round,
    random_regions,
)

_REGIONS = 6
_FEATURES_OF_A_TYPE = 3
_COVERAGE = 0.5
_SMALLEST_REGION = 12


class Fusion(Learner):
    """Tries a few regions. In each it combines the best feature of every type."""

    accepts: tuple[str, ...] = ("code", "number", "vector")

    @abstractmethod
    def combine(self, round_: Round, features: Sequence[Feature]) -> Candidate:
        """Fit a weak classifier to these features, one of each type."""

    def search(self, round_: Round, feature_types: Sequence[FeatureType]) -> Candidate:
        round_ = round_.without(Fusion)
        if len(feature_types) == 1:  # As in a cascade's first steps, which must stay fusable.
            return round_.choose(feature_types)
        least = np.minimum(round_.context.window, _SMALLEST_REGION).tolist()
        count = max(round(_REGIONS * round_.effort), 1)
        context = replace(round_.context, coverage=_COVERAGE)
        trial = replace(round_.screening, context=context, local_searches=0)
        choices = [
            [self._select(trial, kind, (x, y, width, height)) for kind in feature_types]
            for x, y, width, height in random_regions(round_.context, count, least).tolist()
        ]
        return self.combine(round_, min(choices, key=lambda some: self.combine(trial, some).rank))

    def _select(self, round_: Round, kind: FeatureType, region: Region) -> Feature:
        # Codes and numbers are cheap but weak, so more of them are tried than of vectors.
        count = max(_FEATURES_OF_A_TYPE, kind.candidates // 8 * (kind.response.kind != "vector"))
        return round_.select(kind, round_.learner_for(kind), region, count)


def fit_each(round_: Round, features: Sequence[Feature]) -> list[Candidate]:
    """A weak classifier for each feature alone, by the learner that its type would have had."""
    return [round_.fit(feature, round_.learner_for(feature.type)) for feature in features]
