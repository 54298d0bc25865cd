"""Keeps an unfinished run on disk, so that it can go on after any kind of stop."""

import hashlib
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from boostlocal.io import atomic, container
from boostlocal.io.container import ModelFileError, Packer, Slot
from boostlocal.io.model_file import ModelRecord, pack_model, unpack_model
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model
from boostlocal.training.cascade import TrainingState
from boostlocal.training.selection import source_of
from boostlocal.training.settings import Settings

_KIND = "checkpoint"
_VERSION = version("boostlocal")
_MOST_BYTES = 16 << 30


class _StateRecord(msgspec.Struct):
    negatives: Slot
    phase_start: int
    rate: float
    draws: int
    empty_phases: int


class _Version(msgspec.Struct):
    version: str = "0.1.0"


class _Record(msgspec.Struct):
    version: str
    data: str
    settings: dict[str, object]
    model: ModelRecord  # The finished cascades, then the one in training.
    state: _StateRecord


class Checkpoint:
    """The file of one run. A file from other data, settings or code is refused, and left alone."""

    def __init__(
        self,
        path: atomic.PathLike,
        photos: Iterable[Photo],
        labels: Sequence[str],
        settings: Settings,
    ) -> None:
        atomic.check_writable(path)
        self.path = Path(path)
        self._data = _fingerprint(photos)
        given = {"labels": labels, **msgspec.structs.asdict(settings)}
        self._settings = msgspec.json.decode(msgspec.json.encode(given))

    def save(self, cascades: Sequence[Cascade], state: TrainingState) -> None:
        """Store the cascades so far; the last is the one that `state` describes."""
        packer = Packer()
        counters = state.phase_start, float(state.rate), state.draws, state.empty_phases
        record = _Record(
            _VERSION,
            self._data,
            self._settings,
            pack_model(Model(tuple(cascades)), packer),
            _StateRecord(packer.add(state.negatives), *counters),
        )
        atomic.write_bytes(self.path, container.seal(_KIND, record, packer.pools()))

    def restore(self) -> tuple[list[Cascade], TrainingState | None]:
        """The finished cascades, and the state of the next."""
        if not self.path.exists():
            return [], None
        try:
            content = container.read_bounded(self.path, _MOST_BYTES)
            made_by = container.unseal(content, _KIND, _Version)[0].version
            if made_by != _VERSION:
                raise ValueError(f"it is from boostlocal {made_by}, and this is {_VERSION}")
            record, arrays = container.unseal(content, _KIND, _Record)
            changed = [name for name, v in self._settings.items() if record.settings.get(name) != v]
            if record.data != self._data or changed:
                raise ValueError(f"it is from a run with other {', '.join(changed) or 'data'}")
            *finished, latest = unpack_model(record.model, arrays).cascades
            negatives, *counters = msgspec.structs.astuple(record.state)
            return finished, TrainingState(arrays.get(negatives), latest.stages, *counters)
        except ValueError as error:
            raise ModelFileError(
                f"cannot resume from {self.path}: {error}. Delete it to start afresh"
            ) from error


def _fingerprint(photos: Iterable[Photo]) -> str:
    """Depends on content alone, so the data may be moved or copied between two runs."""
    digest, sources = hashlib.sha256(), dict[object, int]()
    for photo in photos:
        image = photo.image
        digest.update(image.read_bytes() if isinstance(image, Path) else image.tobytes())
        described = (
            photo.xyxy.tolist(),
            photo.labels.tolist(),
            photo.ignored.tolist(),
            (photo.is_crop, photo.is_complete, photo.is_correction),
            sources.setdefault(source_of(photo), len(sources)),
        )
        digest.update(msgspec.json.encode(described))
    return digest.hexdigest()
