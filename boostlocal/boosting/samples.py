"""Training samples: 8-bit crops with a margin, and as many of their planes as memory allows."""

import threading
from functools import cached_property

import numpy as np

from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import check_comparisons
from boostlocal.core.transposed import TransposedCrops
from boostlocal.parallel.threads import map_threads
from boostlocal.plugin import Batch, FeatureType, Images, Plane, Windows

PLANE_BUDGET = 900 << 20
_CROPS_AT_ONCE = 128


class Samples(Batch):
    """A batch of crops (count, [channels,] height, width) on which many features are tried.

    Each window lies `margin` in from its crop's edges. Planes are kept up to `budget` bytes;
    further ones are computed a few crops at a time, whenever they are read.
    """

    def __init__(
        self, crops: Bytes, margin: int, threads: int = 1, budget: int = PLANE_BUDGET
    ) -> None:
        plain = Windows.of_crops(crops, margin)
        self.crops, self.margin, self.size = plain.images.pixels, margin, plain.size
        self._threads, self._budget = threads, budget
        self._store = _PlaneStore(self.crops, threads, budget)
        self._windows = Windows(self._store, plain.index, plain.x, plain.y, plain.size)
        self._transposed: TransposedCrops | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.crops)

    def take(self, rows: Array) -> Batch:
        return _Subset(self, np.arange(len(self))[rows])

    def responses(self, feature_type: FeatureType, parameters: Array) -> Array:
        comparisons = feature_type.comparisons(parameters)
        if comparisons is not None and len(self):
            check_comparisons(comparisons, self.size)
            with self._lock:
                self._transposed = self._transposed or TransposedCrops(self.crops, self.margin)
            return self._transposed.codes(comparisons)
        if not len(self) or self._keeps_planes_of(feature_type, parameters):
            return self._windows.responses(feature_type, parameters)

        def respond_from(start: int) -> Array:
            crops = self.crops[start : start + _CROPS_AT_ONCE]
            return Windows.of_crops(crops, self.margin).responses(feature_type, parameters)

        starts = range(0, len(self), _CROPS_AT_ONCE)
        return np.concatenate(map_threads(respond_from, starts, self._threads), axis=1)

    def _keeps_planes_of(self, feature_type: FeatureType, parameters: Array) -> bool:
        rows = parameters[:1] if feature_type.fixed_planes else parameters
        planes = dict.fromkeys(plane for row in rows for plane in feature_type.planes(row))
        return all(self._store.keeps(plane) for plane in planes)


class _Subset(Batch):
    def __init__(self, whole: Samples, rows: Array) -> None:
        self.size, self._whole, self._rows = whole.size, whole, rows

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, rows: Array) -> Batch:
        return _Subset(self._whole, self._rows[rows])

    def responses(self, feature_type: FeatureType, parameters: Array) -> Array:
        whole = self._whole
        if feature_type.comparisons(parameters[:1]) is not None:
            return whole.responses(feature_type, parameters)[:, self._rows]
        if whole._keeps_planes_of(feature_type, parameters):
            return self._windows.responses(feature_type, parameters)
        return self._copied.responses(feature_type, parameters)

    @cached_property
    def _windows(self) -> Windows:
        return self._whole._windows.take(self._rows)

    @cached_property
    def _copied(self) -> Samples:
        whole = self._whole
        return Samples(whole.crops[self._rows], whole.margin, whole._threads, whole._budget // 2)


class _PlaneStore(Images):
    """Computes planes in chunks, so that the planes they are made from are not kept too."""

    def __init__(self, pixels: Bytes, threads: int, budget: int) -> None:
        super().__init__(pixels)
        self._threads, self._spare = threads, budget
        self._kept: dict[Plane, bool] = {}

    def keeps(self, plane: Plane) -> bool:
        with self._lock:
            if plane not in self._kept:
                size = Images(self.pixels[:1]).plane(plane).nbytes * len(self.pixels)
                self._kept[plane] = size <= self._spare
                self._spare -= size * self._kept[plane]
            return self._kept[plane]

    def _compute(self, plane: Plane) -> Array:
        first = Images(self.pixels[:1]).plane(plane)
        values = np.empty((len(self.pixels), *first.shape[1:]), first.dtype)

        def fill_from(start: int) -> None:
            part = slice(start, start + _CROPS_AT_ONCE)
            values[part] = Images(self.pixels[part]).plane(plane)

        map_threads(fill_from, range(0, len(values), _CROPS_AT_ONCE), self._threads)
        return values
