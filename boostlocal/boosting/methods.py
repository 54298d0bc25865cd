"""A choice of plugins that is known to work together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from boostlocal.core.arrays import Size
from boostlocal.plugin import (
    Booster,
    Criterion,
    FeatureType,
    Learner,
    Mapping,
    MultiOutputLearner,
    Response,
    registry,
)


@dataclass(frozen=True)
class Method:
    """The plugins of one training run. Each feature type goes to the first learner that fits."""

    feature_types: tuple[FeatureType, ...]
    learners: tuple[Learner, ...]
    booster: Booster
    criterion: Criterion
    mapping: Mapping | None = None

    @classmethod
    def named(
        cls,
        features: str | Sequence[str],
        learners: str | Sequence[str] = (),
        booster: str = "real",
        criterion: str = "z",
        mapping: str | None = None,
    ) -> "Method":
        """Look plugins up by name, and refuse a combination that cannot work."""
        method = cls(
            tuple(registry.find(FeatureType, name) for name in split_names(features)),
            tuple(registry.find(Learner, name) for name in split_names(learners)),
            registry.find(Booster, booster),
            registry.find(Criterion, criterion),
            registry.find(Mapping, mapping) if mapping else None,
        )
        method._check_mapping()
        method._check_learners()
        return replace(method, feature_types=tuple(one.prepared() for one in method.feature_types))

    @property
    def halo(self) -> int:
        """The margin that training crops need around the window."""
        return max(kind.halo for kind in self.feature_types)

    def mapping_for(self, feature_type: FeatureType) -> Mapping | None:
        return self.mapping if feature_type.response.kind == "vector" else None

    def response_of(self, feature_type: FeatureType) -> Response:
        mapping = self.mapping_for(feature_type)
        return mapping.response(feature_type.response) if mapping else feature_type.response

    def learner_for(self, feature_type: FeatureType) -> Learner:
        """The first named learner that accepts the response, or else the default for it."""
        kind = self.response_of(feature_type).kind
        named = [learner for learner in self.learners if kind in learner.accepts]
        usual = [learner for learner in registry.every(Learner) if kind in learner.default_for]
        if named or usual:
            return (named or usual)[0]
        raise ValueError(f"{feature_type} gives a {kind}; name a learner: {_learners_of(kind)}")

    def check_window(self, window: Size) -> None:
        for kind in self.feature_types:
            width, height = kind.smallest_window
            if window[0] < width or window[1] < height:
                raise ValueError(
                    f"a window of {window[0]}x{window[1]} is too small for {kind}; "
                    f"use one of at least {width}x{height}"
                )

    def check_colour(self, colour: bool) -> None:
        for kind in self.feature_types:
            if kind.needs_colour and not colour:
                raise ValueError(
                    f"{kind} needs colour, but this training is in grey; "
                    "use colour images and do not turn `colour` off, or leave the feature out"
                )

    def _check_mapping(self) -> None:
        if not self.feature_types:
            raise ValueError("name at least one feature; `boostlocal plugins` lists them")
        if self.mapping is None:
            return
        signed_ok = not self.mapping.needs_non_negative
        suitable = [
            kind
            for kind in registry.every(FeatureType)
            if kind.response.kind == "vector" and (signed_ok or kind.response.non_negative)
        ]
        mapped = [kind for kind in self.feature_types if self.mapping_for(kind)]
        unfit = [kind for kind in mapped if kind not in suitable] if mapped else self.feature_types
        if unfit:
            raise ValueError(
                f"{self.mapping} needs {'' if signed_ok else 'non-negative '}vectors, which "
                f"{unfit[0]} does not give; it works with: "
                + ", ".join(kind.name for kind in suitable)
            )

    def _check_learners(self) -> None:
        kinds = {kind: self.response_of(kind).kind for kind in self.feature_types}
        for learner in self.learners:
            if isinstance(learner, MultiOutputLearner):
                raise ValueError(f"{learner} serves only in a second stage, as its `look_learner`")
            if not set(learner.accepts) & set(kinds.values()):
                feature_type, kind = next(iter(kinds.items()))
                raise ValueError(
                    f"{learner} cannot use the {kind} that {feature_type} gives; "
                    f"these learners can: {_learners_of(kind)}"
                )
        for feature_type in self.feature_types:
            self.learner_for(feature_type)


def split_names(names: str | Sequence[str]) -> tuple[str, ...]:
    """Read "a, B" or ("a", "b") as ("a", "b")."""
    listed = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"plugins are chosen by name, got {names!r}")
    return tuple(dict.fromkeys(" ".join(listed).replace(",", " ").lower().split()))


def checked_settings(given: dict[str, Any], schema: type, noun: str) -> tuple[dict[str, Any], Any]:
    """A user's settings as plain Python values, and as an instance of a msgspec `schema`."""

    def plain(value: object) -> Any:
        if isinstance(value, np.generic | np.ndarray | range):
            return np.asarray(value).tolist()
        raise TypeError(f"a {noun} cannot be a {type(value).__name__}")

    lists = {"features", "learners", "look_features"} & given.keys()
    names = {name: split_names(given[name]) for name in lists}
    values = msgspec.to_builtins(given | names, enc_hook=plain)
    try:
        return values, msgspec.convert(values, schema)
    except msgspec.ValidationError as error:
        raise ValueError(f"bad {noun}: {error}".replace("$.", "")) from None


def _learners_of(kind: str) -> str:
    names = [learner.name for learner in registry.every(Learner) if kind in learner.accepts]
    return ", ".join(names) or "none is installed"
