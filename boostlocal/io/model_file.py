"""Detectors as .blm files. docs/model-file.md describes the format."""

import math
from typing import Annotated, Any

import msgspec
import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.io import container
from boostlocal.io.container import ModelFileError, Packer, Slot, Unpacker
from boostlocal.io.second_stage_records import (
    SecondStageRecord,
    pack_second_stage,
    unpack_second_stage,
)
from boostlocal.io.weak_records import (
    PluginVersions,
    WeakReader,
    WeakRecord,
    pack_weak,
    plugin_versions,
    validate_weaks,
)
from boostlocal.model import LONGEST_WINDOW_SIDE, Cascade, ColourNeeds, Model, Scan, Stage

MOST_CASCADES = 1000
REFINER_GRID = 12

_KIND = "detector"
_Side = Annotated[int, msgspec.Meta(ge=1, le=LONGEST_WINDOW_SIDE)]
_Offset = Annotated[float, msgspec.Meta(ge=-LONGEST_WINDOW_SIDE, le=LONGEST_WINDOW_SIDE)]
_Length = Annotated[float, msgspec.Meta(ge=1, le=2 * LONGEST_WINDOW_SIDE)]
_Score = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


class _StageRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    weaks: Annotated[list[WeakRecord], msgspec.Meta(min_length=1)]
    threshold: _Score | None  # JSON has no minus infinity.
    carry: bool = True


class _CascadeRecord(msgspec.Struct, forbid_unknown_fields=True):
    label: str
    window: tuple[_Side, _Side]
    box: tuple[_Offset, _Offset, _Length, _Length]
    min_size: Annotated[float, msgspec.Meta(gt=0, le=1e9)]
    floor: _Score
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e30)]
    refiner: Slot | None
    portrait: Slot | None
    survival: Slot | None
    stages: Annotated[list[_StageRecord], msgspec.Meta(min_length=1)]


class ModelRecord(msgspec.Struct, forbid_unknown_fields=True):
    plugins: PluginVersions
    scan: Scan
    threshold: _Score | None
    training: dict[str, Any]
    cascades: Annotated[list[_CascadeRecord], msgspec.Meta(min_length=1, max_length=MOST_CASCADES)]
    second_stage: SecondStageRecord | None = None
    colour_needs: ColourNeeds = ColourNeeds()


def encode(model: Model) -> bytes:
    packer = Packer()
    return container.seal(_KIND, pack_model(model, packer), packer.pools())


def decode(content: bytes, source: object = "the model") -> Model:
    """Rebuild a model, validated in full. `source` names it in errors."""
    try:
        return unpack_model(*container.unseal(content, _KIND, ModelRecord))
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"cannot load {source}: {error}") from error


def pack_model(model: Model, packer: Packer) -> ModelRecord:
    return ModelRecord(
        plugin_versions(model.weaks, model.look_features),
        model.scan,
        float(model.threshold),
        dict(model.training),
        [_pack_cascade(cascade, packer) for cascade in model.cascades],
        pack_second_stage(model.second_stage, packer) if model.second_stage else None,
        model.colour_needs,
    )


def unpack_model(record: ModelRecord, arrays: Unpacker) -> Model:
    reader = WeakReader(record.plugins, arrays)
    cascades = tuple(_unpack_cascade(cascade, reader, arrays) for cascade in record.cascades)
    stage = (
        unpack_second_stage(record.second_stage, reader, arrays) if record.second_stage else None
    )
    threshold = _or_lowest(record.threshold)
    return Model(cascades, record.scan, threshold, record.training, stage, record.colour_needs)


def _pack_cascade(cascade: Cascade, packer: Packer) -> _CascadeRecord:
    def slot_of(array: Array | None) -> Slot | None:
        return None if array is None else packer.add(array)

    x, y, width, height = map(float, cascade.box)
    return _CascadeRecord(
        cascade.label,
        cascade.window,
        (x, y, width, height),
        float(cascade.min_size),
        float(cascade.floor),
        float(cascade.weight),
        slot_of(cascade.refiner),
        slot_of(cascade.portrait),
        slot_of(cascade.survival),
        [
            _StageRecord([pack_weak(w, packer) for w in s.weaks], float(s.threshold), s.carry)
            for s in cascade.stages
        ],
    )


def _unpack_cascade(record: _CascadeRecord, reader: WeakReader, arrays: Unpacker) -> Cascade:
    def array_of(slot: Slot | None, dtype: type[np.generic], *shapes: Any) -> Array | None:
        if slot is not None and (slot.shape not in shapes or slot.dtype != np.dtype(dtype).name):
            raise ValueError(f"an array of {slot.dtype} {slot.shape} is not what its place needs")
        return None if slot is None else arrays.get(slot)

    width, height = record.window
    if record.box[2] < width / 8 or record.box[3] < height / 8:
        raise ValueError("the object's box is under an eighth of the window")
    points = record.survival.shape[:1] if record.survival else ()
    stages = [
        Stage(
            tuple([reader.read(w) for w in stage.weaks]), _or_lowest(stage.threshold), stage.carry
        )
        for stage in record.stages
    ]
    cascade = Cascade(
        record.label,
        record.window,
        record.box,
        tuple(stages),
        record.min_size,
        record.floor,
        record.weight,
        array_of(record.refiner, np.float32, *[(4, n, 2 * REFINER_GRID**2 + 1) for n in (1, 3)]),
        array_of(record.portrait, np.uint8, (1, height, width), (3, height, width)),
        array_of(record.survival, np.float64, (*points, 2)),
    )
    validate_weaks(cascade.weaks, cascade.window)
    return cascade


def _or_lowest(threshold: float | None) -> float:
    return -math.inf if threshold is None else threshold
