"""The feature type: what a frozen network, which sees the whole window, makes of a part of it."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from boostlocal_plugins.pretrained import mobilenet, weights
from boostlocal_plugins.pretrained.extra import library
from boostlocal_plugins.pretrained.runtime import Network

from boostlocal.plugin import (
    GREY,
    Array,
    BlockMeans,
    Canvas,
    Channel,
    Context,
    FeatureType,
    Images,
    Plane,
    Response,
    Size,
    Windows,
    check_rows,
)

_PLANES = (GREY, BlockMeans(Channel.BLUE_CHROMA), BlockMeans(Channel.RED_CHROMA))
_CELLS = mobilenet.CELLS**2
_HALVES = np.eye(2).repeat(mobilenet.CELLS // 2, axis=1)
# After the cells come the means of the quarters and of the whole, which a shift changes less.
_POOLING = (np.vstack([4 * np.kron(_HALVES, _HALVES), np.ones(_CELLS)]) / _CELLS).astype("f4")
_PARTS = _CELLS + len(_POOLING)
_NEUTRAL_CHROMA = 128
_WINDOWS_AT_ONCE = 256
_LARGEST_WEIGHT = 1e4


class Pretrained(FeatureType):
    """The outputs of MobileNetV4's layers, as it was trained on ImageNet.

    The outputs are standard scores on a grid, and a feature is a cell or the mean of some. Its row
    holds the part's number, and whether colour is read. One pass of the network serves all parts.
    """

    name = "pretrained"
    response = Response("vector", mobilenet.DEPTH)
    grid = (mobilenet.CELLS, mobilenet.CELLS)
    smallest_window = (8, 8)
    unit_cost = 25_000.0
    candidates = _PARTS

    def __init__(self, shared: Array | None = None) -> None:
        self.shared = shared
        self._network = None if shared is None else Network(shared)
        self._kept: WeakKeyDictionary[Images, dict[object, _Kept]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.shared,)

    def prepared(self) -> Self:
        if self.shared is not None:
            return self
        for name in ("onnxruntime", "onnx"):  # A download would be in vain without them.
            library(name)
        return _with_weights_in(self, weights.locate())

    def restored(self, shared: Array) -> Self:
        if shared.dtype != np.float32 or shared.shape != (mobilenet.WEIGHT_COUNT,):
            raise ValueError(
                f"the network has {mobilenet.WEIGHT_COUNT:,} float32 weights, "
                f"got {shared.dtype} of shape {shared.shape}"
            )
        if not (np.abs(shared) <= _LARGEST_WEIGHT).all():
            raise ValueError(f"a weight is NaN, or beyond {_LARGEST_WEIGHT:g}")
        return type(self)(shared)

    def propose(self, context: Context, count: int) -> Array:
        """Features that must cover the window together get every cell, whatever the count."""
        parts = np.arange(_CELLS) if context.coverage else context.rng.permutation(_PARTS)[:count]
        return np.column_stack([parts, np.full(len(parts), context.colour)]).astype(np.int32)

    def planes(self, parameters: Array) -> Sequence[Plane]:
        return _PLANES if parameters[1] else _PLANES[:1]

    def validate(self, parameters: Array, window: Size) -> None:
        if self.shared is None:
            raise ValueError("the network's weights are missing")
        check_rows(parameters, 2)
        if ((parameters < 0) | (parameters >= (_PARTS, 2))).any():
            raise ValueError(f"a feature is a part below {_PARTS}, and 0 or 1 for colour")

    def respond(self, parameters: Array, windows: Windows) -> Array:
        responses = np.empty((len(parameters), len(windows), mobilenet.DEPTH), np.float32)
        for colour in set(parameters[:, 1].tolist()):
            rows = parameters[:, 1] == colour
            responses[rows] = self._parts(parameters[rows, 0], windows, bool(colour))
        return responses

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        canvas.rectangle((0, 0, *(side - 1 for side in canvas.im.size)), outline="orange", width=2)

    def _parts(self, parts: Array, windows: Windows, colour: bool) -> Array:
        """Boosting asks about the same crops in every round, so their outputs are kept."""
        count, _, _, width = windows.images.pixels.shape
        margin = (width - windows.size[0]) // 2
        if (windows.x != margin).any() or (windows.y != margin).any():
            return self._describe(windows, colour)[parts]
        own, key = self._kept.setdefault(windows.images, {}), (windows.size, colour)
        kept = own.get(key) or own.setdefault(key, _Kept(count))
        with kept.lock:
            new = np.flatnonzero(~kept.known[windows.index])
            kept.outputs[:, windows.index[new]] = self._describe(windows.take(new), colour)
            kept.known[windows.index] = True
        return kept.outputs[np.ix_(parts, windows.index)]

    def _describe(self, windows: Windows, colour: bool) -> Array:
        """Every part's response: (parts, windows, size)."""
        assert self._network is not None
        outputs = np.empty((len(windows), _PARTS, mobilenet.DEPTH), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            rows = np.arange(start, min(start + _WINDOWS_AT_ONCE, len(windows)))
            crops = np.full((len(rows), 3, *windows.size[::-1]), _NEUTRAL_CHROMA, np.uint8)
            for channel, plane in enumerate(_PLANES if colour else _PLANES[:1]):
                crops[:, channel] = windows.take(rows).patches(plane)
            cells = self._network.describe(crops).reshape(len(rows), _CELLS, -1)
            outputs[rows, :_CELLS], outputs[rows, _CELLS:] = cells, _POOLING @ cells
        return outputs.swapaxes(0, 1)


class _Kept:
    """The network's outputs for a stack of crops, for as long as that stack exists."""

    def __init__(self, count: int) -> None:
        self.outputs = np.empty((_PARTS, count, mobilenet.DEPTH), np.float32)
        self.known = np.zeros(count, bool)
        self.lock = threading.Lock()


@lru_cache(maxsize=1)
def _with_weights_in(plain: Pretrained, path: Path) -> Any:
    """One instance serves a whole training run, so that its model holds the weights once."""
    return plain.restored(mobilenet.flattened(weights.read(path)))
