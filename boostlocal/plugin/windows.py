"""Batches of windows: all that features and learners ever see of an image."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.plugin.base import PluginError
from boostlocal.plugin.planes import GREY, Images, Plane

if TYPE_CHECKING:
    from boostlocal.plugin.features import Feature, FeatureType


class Batch(ABC):
    """Windows of one size, whether training samples or candidates in a scan."""

    size: Size

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array) -> "Batch":
        """The windows at these indices."""

    @abstractmethod
    def responses(self, feature_type: "FeatureType", parameters: Array) -> Array:
        """Responses (features, windows[, size]) of features of one type, given as rows."""

    def respond(self, feature: "Feature") -> Array:
        """One feature's response (windows[, size]), after its mapping."""
        return feature.mapped(self.responses(feature.type, feature.parameters[None])[0])

    def respond_all(self, features: Sequence["Feature"]) -> list[Array]:
        """As `respond` for each feature, with one call to each feature type."""
        groups: dict[tuple[FeatureType, int], list[int]] = {}
        for position, feature in enumerate(features):
            groups.setdefault((feature.type, len(feature.parameters)), []).append(position)
        found: dict[int, Array] = {}
        for (feature_type, _), members in groups.items():
            parameters = np.array([features[i].parameters for i in members])
            found.update(zip(members, self.responses(feature_type, parameters), strict=True))
        return [feature.mapped(found[i]) for i, feature in enumerate(features)]


class Windows(Batch):
    """Window n has its top left corner at (x[n], y[n]) in image index[n] of a stack."""

    def __init__(self, images: Images, index: Array, x: Array, y: Array, size: Size) -> None:
        self.images, self.size = images, size
        self.index, self.x, self.y = (np.ascontiguousarray(v, np.int32) for v in (index, x, y))

    @classmethod
    def of_crops(cls, crops: Bytes, margin: int = 0) -> "Windows":
        """One window in each crop (count, [channels,] height, width), inset by `margin`."""
        pixels = crops[:, None] if crops.ndim == 3 else crops
        count, _, height, width = pixels.shape
        inset = np.full(count, margin)
        size = (width - 2 * margin, height - 2 * margin)
        return cls(Images(np.ascontiguousarray(pixels)), np.arange(count), inset, inset, size)

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Array) -> "Windows":
        return Windows(self.images, self.index[rows], self.x[rows], self.y[rows], self.size)

    def plane(self, plane: Plane) -> Array:
        """The plane over the whole stack."""
        return self.images.plane(plane)

    def at(self, plane: Plane, x: Array | int, y: Array | int) -> Array:
        """The plane at (x, y) in each window: shape (windows, *shape of x and y, ...)."""
        widen = (slice(None), *[None] * np.broadcast(x, y).ndim)
        return self.plane(plane)[self.index[widen], self.y[widen] + y, self.x[widen] + x]

    def patches(self, plane: Plane = GREY, region: Sequence[int] | Array | None = None) -> Array:
        """A copy (windows, height, width, ...) of a region (x, y, width, height) of each window."""
        x, y, width, height = (0, 0, *self.size) if region is None else map(int, region)
        views = sliding_window_view(self.plane(plane), (height, width), axis=(1, 2))
        return np.moveaxis(views[self.index, self.y + y, self.x + x], (-2, -1), (1, 2))

    def origins(self, values: Array) -> Array:
        """Each window's top left pixel, counted through a plane's (count, height, width)."""
        return (self.index.astype(np.int64) * values.shape[1] + self.y) * values.shape[2] + self.x

    def responses(self, feature_type: "FeatureType", parameters: Array) -> Array:
        response = feature_type.response
        shape = (len(parameters), len(self), *response.shape)
        if not len(self):
            return np.empty(shape, response.dtype)
        values = np.asarray(feature_type.respond(parameters, self))
        if values.shape != shape:
            raise PluginError(
                f"{feature_type} gave responses of shape {values.shape}; expected {shape}: "
                "features, windows and, for vectors, their size"
            )
        if response.kind != "code":
            values = np.ascontiguousarray(values, np.float32)
            if not np.isfinite(values).all():
                raise PluginError(f"{feature_type} gave a response that is NaN or infinite")
        elif values.dtype != np.uint8 or (response.size < 256 and values.max() >= response.size):
            raise PluginError(f"{feature_type} must give uint8 codes below {response.size}")
        return np.ascontiguousarray(values)
