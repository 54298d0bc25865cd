"""The envelope of every file that we store: safetensors arrays, one JSON header, a checksum."""

import hashlib
import math
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from boostlocal.core.arrays import Array
from boostlocal.io.atomic import PathLike

FORMAT_VERSION = 2  # Each format only adds optional fields, so one reader serves them all.
MOST_BYTES = 256 << 20

_KEY = "boostlocal"
_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64")

Body = TypeVar("Body")
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 31)]


class ModelFileError(ValueError):
    """A stored file is damaged, foreign, too large or too new."""


class Slot(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Where an array lies in the pool of its type."""

    dtype: str
    start: Count
    shape: Annotated[tuple[Count, ...], msgspec.Meta(max_length=8)]


class Packer:
    """Pools many small arrays by type, since each tensor costs a line of header."""

    def __init__(self) -> None:
        self._parts: dict[str, list[Array]] = {}
        self._sizes: dict[str, int] = {}
        self._shared: dict[int, tuple[Array, Slot]] = {}  # Holding an array keeps its id unique.

    def add(self, array: Array) -> Slot:
        name = array.dtype.name
        if name not in _TYPES:
            raise ValueError(f"cannot store an array of {name}; use one of {', '.join(_TYPES)}")
        start = self._sizes.get(name, 0)
        self._parts.setdefault(name, []).append(array.ravel())
        self._sizes[name] = start + array.size
        return Slot(name, start, array.shape)

    def add_once(self, array: Array) -> Slot:
        """As `add`, for an array that many records refer to. Their reader must get it once."""
        if id(array) not in self._shared:
            self._shared[id(array)] = array, self.add(array)
        return self._shared[id(array)][1]

    def pools(self) -> dict[str, Array]:
        return {name: np.concatenate(parts) for name, parts in self._parts.items()}


class Unpacker:
    """Hands out the arrays of a file: read-only, finite, and no more in all than it holds."""

    def __init__(self, pools: dict[str, Array]) -> None:
        self._pools = pools
        self._left = sum(pool.size for pool in pools.values())
        for name, pool in pools.items():
            if name not in _TYPES or pool.dtype.name != name or pool.ndim != 1:
                raise ValueError(f"it holds an unknown array, {name!r}")
            if pool.dtype.kind == "f" and not np.isfinite(pool).all():
                raise ValueError("it holds NaN or infinity")
            pool.flags.writeable = False

    def get(self, slot: Slot) -> Array:
        start, shape, pool = slot.start, slot.shape, self._pools.get(slot.dtype)
        is_flat = len(shape) == 1
        size = shape[0] if is_flat else math.prod(shape)
        self._left -= size
        if pool is None or start + size > len(pool) or self._left < 0:
            raise ValueError("an array lies outside the file")
        return pool[start : start + size] if is_flat else pool[start : start + size].reshape(shape)


class _Header(msgspec.Struct):
    format: int
    kind: str = ""
    checksum: str = ""
    body: msgspec.Raw = msgspec.Raw(b"null")


class _Outer(msgspec.Struct):
    metadata: dict[str, str] = msgspec.field(name="__metadata__")


def seal(kind: str, body: Any, pools: dict[str, Array]) -> bytes:
    """Encode a body that msgspec can write, and its arrays. Equal input gives equal bytes."""
    text = msgspec.json.encode(body)
    header = _Header(FORMAT_VERSION, kind, _checksum(kind, text, pools), msgspec.Raw(text))
    return safetensors.numpy.save(pools, {_KEY: msgspec.json.encode(header).decode()})


def unseal(content: bytes, kind: str, body_type: type[Body]) -> tuple[Body, Unpacker]:
    """Undo `seal`. Raises ValueError with the cause."""
    length = int.from_bytes(content[:8], "little")
    if _KEY.encode() not in content[8:64]:
        raise ValueError("it is not a boostlocal file")
    try:
        outer = msgspec.json.decode(content[8 : 8 + length], type=_Outer)
        header = msgspec.json.decode(outer.metadata[_KEY], type=_Header)
        pools = safetensors.numpy.load(content)
    except (ValueError, KeyError, RecursionError, safetensors.SafetensorError) as error:
        raise ValueError(f"it is cut short or damaged ({error}); copy it again") from error
    if not 1 <= header.format <= FORMAT_VERSION:
        raise ValueError(
            f"it has format {header.format} and this release reads up to {FORMAT_VERSION}; "
            "upgrade boostlocal"
        )
    if header.checksum != _checksum(header.kind, bytes(header.body), pools):
        raise ValueError("its checksum is wrong, so it was altered or damaged; copy it again")
    if header.kind != kind:
        raise ValueError(f"it holds a {header.kind}, not a {kind}")
    return msgspec.json.decode(header.body, type=body_type), Unpacker(pools)


def kind_of(path: PathLike) -> str | None:
    """What a stored file says that it holds, even if it is damaged. None for a foreign file."""
    with open(path, "rb") as file:
        head = file.read(256)
    match = re.search(rb'"kind\\":\\"([\w -]+)', head) if _KEY.encode() in head[8:64] else None
    return match[1].decode() if match else None


def read_bounded(path: PathLike, most_bytes: int = MOST_BYTES) -> bytes:
    file = Path(path)
    if not file.is_file():
        raise FileNotFoundError(f"there is no model file {file}")
    if file.stat().st_size > most_bytes:
        raise ModelFileError(f"cannot load {file}: it is over the limit of {most_bytes >> 20} MB")
    return file.read_bytes()


def _checksum(kind: str, body: bytes, pools: dict[str, Array]) -> str:
    digest = hashlib.sha256(kind.encode() + body)
    for name, pool in sorted(pools.items()):
        digest.update(f"{name} {pool.dtype.name} {pool.shape}".encode())
        digest.update(pool.astype(pool.dtype.newbyteorder("<"), order="C", copy=False).data)
    return digest.hexdigest()
