"""What an estimator has learnt, and its model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.estimators.crops import CropFormat
from boostlocal.estimators.ensemble import Ensemble
from boostlocal.io import container, weak_records
from boostlocal.io.container import ModelFileError, Packer, Slot
from boostlocal.plugin import Batch, Weak

MOST_CLASSES = 1000

_STORED_NAMES = {"crop_format": "framing", "ensembles": "committees"}
_Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A classifier has `classes`, and a regressor the attributes after it.

    Attributes
    ----------
    settings
        The estimator's parameters when it was fitted.
    sources
        How many of each ensemble's first weak classifiers give inputs to the regressions.
    slopes : shape (groups, inputs + 1)
        Each group's regression, with its intercept last. It gives 0 to 1 over the `span`.
    span
        The least and the greatest training target.
    """

    settings: dict[str, Any]
    crop_format: CropFormat
    ensembles: tuple[Ensemble, ...]
    classes: Array | None = None
    sources: int = 0
    slopes: Array | None = None
    span: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def weaks(self) -> list[Weak]:
        return [weak for ensemble in self.ensembles for weak in ensemble.weaks]

    @cached_property
    def halo(self) -> int:
        return max((f.type.halo for weak in self.weaks for f in weak.all_features()), default=0)

    def log_odds(self, batch: Batch) -> Floats:
        """Shape (windows, ensembles)."""
        return np.column_stack([ensemble.log_odds(batch) for ensemble in self.ensembles])

    def __reduce__(self) -> tuple[Any, ...]:
        return decode, (encode(self), kind_of(self))


class _EnsembleRecord(msgspec.Struct, forbid_unknown_fields=True):
    scale: _Number
    shift: _Number
    weaks: Annotated[list[weak_records.WeakRecord], msgspec.Meta(min_length=1)]


class _Record(msgspec.Struct, forbid_unknown_fields=True, rename=_STORED_NAMES):
    plugins: weak_records.PluginVersions
    settings: dict[str, Any]
    crop_format: CropFormat
    ensembles: Annotated[list[_EnsembleRecord], msgspec.Meta(min_length=1, max_length=MOST_CLASSES)]
    classes: list[bool | int | float | str] | None
    sources: container.Count
    slopes: Slot | None
    span: tuple[float, float]


def kind_of(fitted: FittedModel) -> str:
    return "regressor" if fitted.classes is None else "classifier"


def encode(fitted: FittedModel) -> bytes:
    packer = Packer()
    record = _Record(
        weak_records.plugin_versions(fitted.weaks),
        fitted.settings,
        fitted.crop_format,
        [
            _EnsembleRecord(c.scale, c.shift, [weak_records.pack_weak(w, packer) for w in c.weaks])
            for c in fitted.ensembles
        ],
        None if fitted.classes is None else fitted.classes.tolist(),
        fitted.sources,
        None if fitted.slopes is None else packer.add(fitted.slopes),
        fitted.span,
    )
    return container.seal(kind_of(fitted), record, packer.pools())


def decode(content: bytes, kind: str, source: object = "the model") -> FittedModel:
    """Validate in full. Stored pickles name this function, so it stays where it is."""
    try:
        record, arrays = container.unseal(content, kind, _Record)
        reader = weak_records.WeakReader(record.plugins, arrays)
        fitted = FittedModel(
            record.settings,
            record.crop_format,
            tuple(
                Ensemble(tuple(map(reader.read, c.weaks)), c.scale, c.shift)
                for c in record.ensembles
            ),
            None if record.classes is None else np.array(record.classes),
            record.sources,
            None if record.slopes is None else arrays.get(record.slopes),
            record.span,
        )
        _validate(fitted, kind)
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"cannot load {source}: {error}") from error
    return fitted


def sources_of(ensembles: Sequence[Ensemble], count: int) -> list[Weak]:
    return [weak for ensemble in ensembles for weak in ensemble.weaks[:count]]


def width_of(weak: Weak) -> int:
    """How many inputs it gives a regression: its output, and its features' numbers."""
    return 1 + sum(f.response.size for f in weak.all_features() if f.response.kind != "code")


def _validate(fitted: FittedModel, kind: str) -> None:
    weak_records.validate_weaks(fitted.weaks, fitted.crop_format.window)
    features = (feature for weak in fitted.weaks for feature in weak.all_features())
    planes = (plane for feature in features for plane in feature.type.planes(feature.parameters))
    if not fitted.crop_format.colour and any(plane.colour for plane in planes):
        raise ValueError("a feature reads colour, but the crops are grey")
    count = len(fitted.ensembles)
    if kind != kind_of(fitted):
        raise ValueError(f"it does not hold a {kind}")
    if fitted.classes is not None:
        if count == 2 or len(fitted.classes) != max(count, 2):
            raise ValueError("its classes and ensembles do not agree")
        return
    width = sum(map(width_of, sources_of(fitted.ensembles, fitted.sources)))
    if fitted.slopes is None or fitted.slopes.shape != (count + 1, width + 1) or not width:
        raise ValueError("its regressions do not fit its features")
