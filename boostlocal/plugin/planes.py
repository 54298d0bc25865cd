"""Planes: values for each pixel, computed once and shared by all features that name them."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from boostlocal.core import _pixels
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import DERIVED, SOURCE_OF, Block, Channel, recipe_for, sources_of
from boostlocal.plugin.base import PluginError


class Plane(ABC):
    """Subclass this as a frozen dataclass, so that equal planes are computed once."""

    @property
    def halo(self) -> int:
        """How many pixels away a value may depend on, through other planes too."""
        return 0

    @property
    def colour(self) -> bool:
        """Whether chroma is read, through other planes too. If not, `compute` sees only grey."""
        return False

    @abstractmethod
    def compute(self, images: "Images") -> Array:
        """Give an array (count, height, width, ...), or one larger each way for running sums.

        Other planes come from `images.plane`. Values within `halo` of an image's edge are
        never read.
        """


class Images:
    """A stack of equal images (count, channels, height, width), with its planes so far."""

    def __init__(self, pixels: Bytes) -> None:
        self.pixels = pixels
        self._planes: dict[Plane, Array] = {}
        self._lock = threading.RLock()

    @property
    def colour(self) -> bool:
        """Whether the two chroma channels follow the grey one."""
        return self.pixels.shape[1] > 1

    def plane(self, plane: Plane) -> Array:
        """The plane's values, C-contiguous. They are shared, so leave them unchanged."""
        if plane not in self._planes:
            with self._lock:
                if plane not in self._planes:
                    self._planes[plane] = self._compute(plane)
        return self._planes[plane]

    def _compute(self, plane: Plane) -> Array:
        if plane.colour and not self.colour:
            raise PluginError(
                f"plane {plane!r} reads colour, but the images are grey; train with colour=True, "
                "or propose features that read it only if context.colour"
            )
        try:
            seen = self if plane.colour else _GreyImages(self, plane)
            values = np.ascontiguousarray(plane.compute(seen))
        except IndexError as error:
            hint = "" if plane.colour else "; if it reads chroma, set `colour = True` in its class"
            raise PluginError(f"plane {plane!r} read beyond an array ({error}){hint}") from error
        count, _, height, width = self.pixels.shape
        if values.shape[:3] not in ((count, height, width), (count, height + 1, width + 1)):
            raise PluginError(
                f"plane {plane!r} has shape {values.shape} for {count} images of {width}x{height}"
            )
        return values


class _GreyImages(Images):
    """What a plane that declares no colour sees, in training as in a scan that has only grey."""

    def __init__(self, whole: Images, reader: Plane) -> None:
        self.pixels, self._whole, self._reader = whole.pixels[:, :1], whole, reader

    def plane(self, plane: Plane) -> Array:
        if plane.colour:
            raise PluginError(
                f"plane {self._reader!r} reads colour without declaring it; "
                "set `colour = True` in its class"
            )
        return self._whole.plane(plane)


@dataclass(frozen=True)
class BlockMeans(Plane):
    """uint8: the rounded mean of the block whose top left is each pixel.

    Sides are powers of two. With the default sides, this is the channel itself.
    """

    channel: int = Channel.GREY
    width: int = 1
    height: int = 1

    @property
    def halo(self) -> int:
        # A feature reads only blocks that lie wholly in its window.
        return int(self.channel in DERIVED)

    @property
    def colour(self) -> bool:
        return any(sources_of(self.channel))

    def compute(self, images: Images) -> Bytes:
        recipe = recipe_for(Block(self.channel, self.width, self.height))
        if recipe is None:
            return images.pixels[:, SOURCE_OF[self.channel]]
        (first, x1, y1), (second, x2, y2), as_distance = recipe
        a = images.plane(BlockMeans(*first))
        b = a if second == first else images.plane(BlockMeans(*second))
        i, j = x1 + y1 * a.shape[2], x2 + y2 * a.shape[2]
        means, start, stop = np.zeros_like(a), max(-i, -j, 0), a.size - max(i, j, 0)
        # Shifting the flat stack wraps around the edges, where nothing is read.
        if start < stop:
            parts = a.reshape(-1)[start + i :], b.reshape(-1)[start + j :]
            _pixels.combine(*parts, as_distance, means.reshape(-1)[start:stop])
        return means


GREY = BlockMeans()


@dataclass(frozen=True)
class Integral(Plane):
    """uint32 running sums of a uint8 or uint32 plane. They wrap, which cancels in a block."""

    of: Plane = GREY

    @property
    def halo(self) -> int:
        return self.of.halo

    @property
    def colour(self) -> bool:
        return self.of.colour

    def compute(self, images: Images) -> Array:
        values = images.plane(self.of)
        if values.ndim != 3 or values.dtype not in (np.uint8, np.uint32):
            raise PluginError(f"Integral needs one uint8 or uint32 a pixel, unlike {self.of!r}")
        count, height, width = values.shape
        tables = np.empty((count, height + 1, width + 1), np.uint32)
        _pixels.integrate(values, tables)
        return tables
