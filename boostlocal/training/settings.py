"""All that can be set about training. None means that it is worked out from the data."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from boostlocal.boosting import Method
from boostlocal.boosting.methods import checked_settings
from boostlocal.model import LONGEST_WINDOW_SIDE, MOST_LOOKS, USUAL_SIZE_SLACK
from boostlocal.plugin import FeatureType, Learner, MultiOutputLearner, registry
from boostlocal.training.presets import PRESETS

_Side = Annotated[int, Meta(ge=4, le=LONGEST_WINDOW_SIDE)]
_Positive = Annotated[float, Meta(gt=0, le=1e9)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keyword arguments of `train` that shape the model; docs/training.md explains each."""

    features: tuple[str, ...] = ("blb",)
    learners: tuple[str, ...] = ()
    mapping: str | None = None
    booster: str = "real"
    criterion: str = "z"

    looks: Annotated[int, Meta(ge=0, le=MOST_LOOKS)] = 0
    look_features: tuple[str, ...] = ("channels", "filters")
    look_learner: str = "network"
    look_effort: Annotated[float, Meta(gt=0, le=100)] = 1.0
    look_rounds: Annotated[int, Meta(ge=1, le=2)] = 2
    look_context: Annotated[float, Meta(ge=1, le=2)] = 1.0
    use_size: bool = True
    proposals: Annotated[float, Meta(ge=0.001, le=100)] = 1.0
    strictness: Annotated[float, Meta(ge=-2, le=2)] = 0.0
    false_alarms: _Positive | None = None
    size_slack: Annotated[float, Meta(ge=1, le=100)] = USUAL_SIZE_SLACK

    window: tuple[_Side, _Side] | None = None
    margin: Annotated[float, Meta(ge=-0.25, le=1)] | None = None
    views: Annotated[int, Meta(ge=1, le=8)] | None = None
    mirror: bool | None = None
    colour: bool | None = None
    augmentation: Annotated[float, Meta(ge=0, le=2)] = 1.0
    tilt: Annotated[float, Meta(ge=0, le=180)] | None = None

    steps: Annotated[int, Meta(ge=1, le=20_000)] | None = None
    head_steps: Annotated[int, Meta(ge=0)] | None = None
    samples: Annotated[int, Meta(ge=100, le=1_000_000)] | None = None
    effort: Annotated[float, Meta(gt=0, le=100)] = 1.0
    mining: Annotated[float, Meta(gt=0, le=1000)] = 0.5
    shrinkage: Annotated[float, Meta(gt=0, le=1)] = 0.4
    smoothing: _Positive = 8.0
    recall_loss: Annotated[float, Meta(ge=0, le=0.9)] = 0.1

    step: int = 2
    scale_factor: float = 1.15
    angles: tuple[float, ...] = (0.0,)
    min_size: _Positive | None = None
    refine: bool | None = None
    threshold: Annotated[float, Meta(ge=-1e30, le=1e30)] | None = None

    seed: Annotated[int, Meta(ge=0)] = 0

    @classmethod
    def chosen(cls, preset: str, given: dict[str, Any], only_crops: bool = False) -> "Settings":
        """A preset with the caller's settings on top, checked. None leaves a setting as it is."""
        if preset not in PRESETS:
            raise ValueError(f"the preset {preset!r} is not one of: {', '.join(PRESETS)}")
        if unknown := sorted(set(given) - set(cls.__struct_fields__)):
            known = ", ".join(cls.__struct_fields__)
            raise TypeError(f"train has no setting {unknown[0]!r}; it has: {known}")
        given = {name: value for name, value in given.items() if value is not None}
        one_stage = PRESETS[preset].one_stage
        alone: Settings = checked_settings((one_stage or {}) | given, cls, "setting")[1]
        if alone.looks and (only_crops or alone.refine is False):
            raise ValueError(
                "a second stage corrects boxes, and learns from whole photos; "
                "leave `looks` out with crops alone, and with refine=False"
            )
        if alone.false_alarms and alone.threshold is not None:
            raise ValueError("false_alarms and threshold both set the operating point; give one")
        # An outline comes from the contours that one long cascade has matched.
        outlines = any(kind.quota for kind in alone.method().feature_types)
        if not given.get("looks", not (only_crops or outlines or alone.refine is False)):
            if one_stage is None:
                raise ValueError(
                    f"the preset {preset!r} needs a second stage, and there is none with crops "
                    "alone, contour features, refine=False or looks=0; use another preset for those"
                )
            if alone.false_alarms:
                raise ValueError("false_alarms needs a second stage; without one, set threshold")
            return alone
        both: Settings = checked_settings(PRESETS[preset].two_stages | given, cls, "setting")[1]
        both.look_plugins()
        return both

    def look_plugins(self) -> tuple[list[FeatureType], MultiOutputLearner]:
        """The feature types and the learner of the second stage."""
        learner = registry.find(Learner, self.look_learner)
        if not isinstance(learner, MultiOutputLearner):
            able = [
                one.name for one in registry.every(Learner) if isinstance(one, MultiOutputLearner)
            ]
            raise ValueError(f"{learner} has one output; for looks, use: {', '.join(able)}")
        if not self.look_features:
            raise ValueError("name at least one of look_features; `boostlocal plugins` lists them")
        return [registry.find(FeatureType, name).prepared() for name in self.look_features], learner

    def method(self) -> Method:
        return Method.named(
            self.features, self.learners, self.booster, self.criterion, self.mapping
        )
