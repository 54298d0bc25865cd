"""A second stage as it is stored, and its validation on the way back."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from boostlocal.io.container import Packer, Slot, Unpacker
from boostlocal.io.weak_records import (
    FeatureRecord,
    WeakReader,
    WeakRecord,
    blaming,
    pack_feature,
    pack_weak,
    validate_features,
)
from boostlocal.model import (
    LONGEST_WINDOW_SIDE,
    MOST_LOOKS,
    USUAL_SIZE_SLACK,
    Look,
    SecondStage,
    output_counts,
)
from boostlocal.plugin import MultiOutputLearner

MOST_LABELS = 1000

_Side = Annotated[int, Meta(ge=1, le=LONGEST_WINDOW_SIDE)]
_Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
_NARROWEST_RANGE = 1e-20


class _LookRecord(msgspec.Struct, forbid_unknown_fields=True):
    window: tuple[_Side, _Side]
    context: Annotated[float, Meta(ge=0.25, le=8)]
    features: Annotated[list[FeatureRecord], Meta(min_length=1, max_length=10_000)]
    ranges: Slot
    log_sizes: tuple[_Number, _Number]
    weaks: Annotated[list[WeakRecord], Meta(min_length=1)]
    scales: tuple[_Number, ...]
    threshold: _Number
    repeats: bool = False


class SecondStageRecord(msgspec.Struct, forbid_unknown_fields=True):
    labels: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MOST_LABELS)]
    groups: tuple[int, ...]
    looks: Annotated[list[_LookRecord], Meta(min_length=1, max_length=MOST_LOOKS)]
    weights: tuple[_Number, ...]
    bias: _Number
    overlap: Annotated[float, Meta(gt=0, le=1)]
    containment: Annotated[float, Meta(gt=0, le=2)]
    size_slack: Annotated[float, Meta(ge=1, le=100)] = USUAL_SIZE_SLACK


def pack_second_stage(stage: SecondStage, packer: Packer) -> SecondStageRecord:
    looks = [
        _LookRecord(
            look.window,
            look.context,
            [pack_feature(feature, packer) for feature in look.features],
            packer.add(look.ranges),
            look.log_sizes,
            [pack_weak(weak, packer) for weak in look.weaks],
            look.scales,
            look.threshold,
            look.repeats,
        )
        for look in stage.looks
    ]
    return SecondStageRecord(
        stage.labels,
        stage.groups,
        looks,
        stage.weights,
        stage.bias,
        stage.overlap,
        stage.containment,
        stage.size_slack,
    )


def unpack_second_stage(
    record: SecondStageRecord, reader: WeakReader, arrays: Unpacker
) -> SecondStage:
    """Raises ValueError unless it is safe to run."""
    labels, groups = record.labels, record.groups
    if len(set(labels)) != len(labels) or len(groups) != len(labels):
        raise ValueError("the second stage needs distinct labels, and a group for each")
    if set(groups) != set(range(len(set(groups)))):
        raise ValueError("the second stage's groups are not numbered from 0 up")
    if len(record.weights) != len(record.looks) + 1:
        raise ValueError("the second stage needs a weight for the cascade and for each look")
    counts = output_counts(len(record.looks), len(labels))
    looks = tuple(
        _unpack_look(look, count, reader, arrays)
        for look, count in zip(record.looks, counts, strict=True)
    )
    return SecondStage(
        labels,
        groups,
        looks,
        record.weights,
        record.bias,
        record.overlap,
        record.containment,
        record.size_slack,
    )


def _unpack_look(record: _LookRecord, outputs: int, reader: WeakReader, arrays: Unpacker) -> Look:
    look = Look(
        record.window,
        record.context,
        tuple(map(reader.feature, record.features)),
        arrays.get(record.ranges),
        record.log_sizes,
        outputs,
        tuple(map(reader.read, record.weaks)),
        record.scales,
        record.threshold,
        record.repeats,
    )
    validate_features(look.features, look.window)
    if look.ranges.shape != (len(look.features), 2) or look.ranges.dtype != np.float32:
        raise ValueError("a look needs a range for each feature")
    if np.diff([*look.ranges.tolist(), look.log_sizes]).min() < _NARROWEST_RANGE:
        raise ValueError("a range of a look is empty")
    if len(look.scales) != len(look.weaks):
        raise ValueError("a look needs a scale for each weak learner")
    for weak in look.weaks:
        with blaming(weak.learner):
            if not isinstance(weak.learner, MultiOutputLearner) or weak.features or weak.parts:
                raise ValueError("a look needs a learner with several outputs, and its state alone")
            weak.learner.validate(weak)
            if weak.learner.shape(weak.state) != (look.input_count, outputs):
                raise ValueError(f"it must take {look.input_count} inputs to {outputs} outputs")
    return look
