"""Weak classifiers as they are stored, and their validation on the way back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any, NoReturn

import msgspec
import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.core.blocks import check_comparisons
from boostlocal.io.container import Packer, Slot, Unpacker
from boostlocal.plugin import Feature, FeatureType, Learner, Mapping, MultiOutputLearner, Weak
from boostlocal.plugin.base import Plugin
from boostlocal.plugin.registry import find_stored

MOST_WEAKS = 100_000
_DEEPEST_NESTING = 8

PluginVersions = dict[str, dict[str, int]]  # By kind, then by name.


# Records form no cycles, and a model has thousands, so the garbage collector is spared them.
class FeatureRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    type: str
    parameters: Slot
    mapping: str | None = None
    basis: Slot | None = None
    shared: Slot | None = None


class WeakRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    learner: str
    features: list[FeatureRecord] = []
    state: dict[str, Slot] = {}
    parts: list["WeakRecord"] = []


def plugin_versions(weaks: Iterable[Weak], features: Iterable[Feature] = ()) -> PluginVersions:
    """The plugins that these weak classifiers, and any further features, need."""
    plugins: list[Plugin | None] = []
    for weak in (part for whole in weaks for part in whole.walk()):
        plugins += [weak.learner, *(p for f in weak.features for p in (f.type, f.mapping))]
    plugins += [plugin for feature in features for plugin in (feature.type, feature.mapping)]
    versions: PluginVersions = {}
    for plugin in filter(None, plugins):
        versions.setdefault(plugin.kind, {})[plugin.name] = plugin.version
    return versions


def pack_feature(feature: Feature, packer: Packer) -> FeatureRecord:
    return FeatureRecord(
        feature.type.name,
        packer.add(feature.parameters),
        feature.mapping.name if feature.mapping else None,
        None if feature.basis is None else packer.add(feature.basis),
        None if feature.type.shared is None else packer.add_once(feature.type.shared),
    )


def pack_weak(weak: Weak, packer: Packer) -> WeakRecord:
    features = [pack_feature(feature, packer) for feature in weak.features]
    state = {name: packer.add(array) for name, array in sorted(weak.state.items())}
    parts = [pack_weak(part, packer) for part in weak.parts]
    return WeakRecord(weak.learner.name, features, state, parts)


class _Listed(dict[str, Any]):
    """The plugins of one kind that a file lists, by name."""

    def __init__(self, base: type[Plugin], versions: PluginVersions) -> None:
        self._kind = base.kind
        for name, version in versions.get(base.kind, {}).items():
            plugin = self[name] = find_stored(base, name)
            if version not in (plugin.version, *plugin.reads_versions):
                raise ValueError(
                    f"it needs version {version} of {plugin}, but {plugin.version} is installed"
                )

    def __missing__(self, name: str) -> NoReturn:
        raise ValueError(f"it uses the {self._kind} {name!r} without listing it")


class WeakReader:
    """Rebuilds weak classifiers. Pass them to `validate_weaks` before they are evaluated."""

    def __init__(self, versions: PluginVersions, arrays: Unpacker) -> None:
        self._arrays, self._count = arrays, 0
        self._types = _Listed(FeatureType, versions)
        self._learners, self._mappings = _Listed(Learner, versions), _Listed(Mapping, versions)
        self._restored: dict[tuple[str, Slot], FeatureType] = {}

    def read(self, record: WeakRecord, depth: int = 0) -> Weak:
        self._count += 1
        if depth > _DEEPEST_NESTING or self._count > MOST_WEAKS:
            raise ValueError(
                f"it has over {MOST_WEAKS:,} weak classifiers, or nests them over "
                f"{_DEEPEST_NESTING} deep"
            )
        learner, state = self._learners[record.learner], {}
        for name, slot in record.state.items():
            state[name] = self._arrays.get(slot)
        parts = tuple(self.read(part, depth + 1) for part in record.parts) if record.parts else ()
        return Weak(learner, tuple([self.feature(one) for one in record.features]), state, parts)

    def feature(self, record: FeatureRecord) -> Feature:
        name, shared = record.type, record.shared
        return Feature(
            self._types[name] if shared is None else self._restored_type(name, shared),
            self._arrays.get(record.parameters),
            None if record.mapping is None else self._mappings[record.mapping],
            None if record.basis is None else self._arrays.get(record.basis),
        )

    def _restored_type(self, name: str, shared: Slot) -> FeatureType:
        kind = self._types[name]
        if (name, shared) not in self._restored:
            if any(name == other for other, _ in self._restored):
                raise ValueError(f"it holds more than one shared array for {kind}")
            with blaming(kind):
                self._restored[name, shared] = kind.restored(self._arrays.get(shared))
        return self._restored[name, shared]


def validate_weaks(weaks: Sequence[Weak], window: Size) -> None:
    """Have each plugin check its part of some weak classifiers. Raises ValueError."""
    parts = [part for weak in weaks for part in (weak.walk() if weak.parts else (weak,))]
    validate_features([feature for part in parts for feature in part.features], window)
    for learner, run in groupby(parts, attrgetter("learner")):
        with blaming(learner):
            if isinstance(learner, MultiOutputLearner):
                raise ValueError("it serves only in a second stage")
            for weak in run:
                learner.validate(weak)


def validate_features(features: Sequence[Feature], window: Size) -> None:
    groups: dict[tuple[FeatureType, np.dtype[Any], tuple[int, ...]], list[Array]] = {}
    for feature in features:
        row = feature.parameters
        groups.setdefault((feature.type, row.dtype, row.shape), []).append(row)
        if feature.mapping is not None:
            _validate_mapping(feature, feature.mapping)
    for (feature_type, dtype, shape), rows in groups.items():
        with blaming(feature_type):
            if len(shape) != 1 or dtype not in (np.int32, np.float32):
                raise ValueError("parameters are one row of int32 or float32")
            parameters = np.array(rows)
            feature_type.validate(parameters, window)
            if (comparisons := feature_type.comparisons(parameters)) is not None:
                check_comparisons(comparisons, window)


def _validate_mapping(feature: Feature, mapping: Mapping) -> None:
    plain = feature.type.response
    with blaming(mapping):
        signed = mapping.needs_non_negative and not plain.non_negative
        if feature.basis is None or plain.kind != "vector" or signed:
            raise ValueError(f"it has no basis, or cannot map {feature.type}")
        mapping.validate(feature.basis, plain)


@contextmanager
def blaming(plugin: Plugin) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{plugin} refuses its part: {error}") from error
