"""Feature types, and the single features that they propose."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.plugin import _native
from boostlocal.plugin.base import Plugin
from boostlocal.plugin.planes import GREY, Plane
from boostlocal.plugin.windows import Windows

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

    from boostlocal.plugin.mappings import Mapping

Region = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True)
class Response:
    """What a feature gives for one window.

    A "code" is a uint8 below `size`, a "number" one float32, a "vector" `size` of them.
    """

    kind: Literal["code", "number", "vector"]
    size: int = 1
    non_negative: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,) if self.kind == "vector" else ()

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8 if self.kind == "code" else np.float32)


@dataclass(frozen=True)
class Context:
    """What a feature type may use to propose features.

    Attributes
    ----------
    window
        Width and height in pixels.
    region
        The part of the window to stay within, or as near as the smallest feature allows.
    rng
        The only source of randomness, so that one seed gives one model.
    colour
        Whether the chroma channels exist.
    positives
        Windows on the object, for features that learn from them.
    memory
        Lasts as long as `positives`; keep what was learnt there, under the plugin's name.
    coverage
        The least share of `region` that a feature should cover, if its type has the choice.
    """

    window: Size
    region: Region
    rng: np.random.Generator
    colour: bool = False
    positives: Windows | None = None
    memory: dict[str, Any] = field(default_factory=dict)
    coverage: float = 0.0


class FeatureType(Plugin, ABC):
    """A family of local features. One feature is one row of int32 or float32 parameters.

    Attributes
    ----------
    response
        What each feature gives for a window.
    halo
        The largest halo of its planes.
    smallest_window
        The least width and height that leave room for a feature.
    unit_cost
        Work for one window; a binary code on block means is 1.
    candidates
        How many features a round of boosting should try.
    fixed_planes
        The planes, if every feature reads the same ones. It saves asking each feature.
    """

    kind = "feature"
    response: Response
    halo: int = 0
    smallest_window: Size = (4, 4)
    unit_cost: float = 10.0
    candidates: int = 32
    fixed_planes: tuple[Plane, ...] = ()

    @property
    def quota(self) -> int:
        """How many of its features a cascade needs, even if other types have a lower loss.

        A type with a quota gets every second step of the tail. Outlines need many contours.
        """
        return 64 if hasattr(self, "contours") else 0

    @abstractmethod
    def propose(self, context: Context, count: int) -> Array:
        """Give about `count` random features, a row each."""

    @abstractmethod
    def respond(self, parameters: Array, windows: Windows) -> Array:
        """Give responses of shape (features, windows) or (features, windows, size)."""

    @abstractmethod
    def validate(self, parameters: Array, window: Size) -> None:
        """Raise ValueError unless `respond` is safe on these rows, which may come from a file."""

    def planes(self, parameters: Array) -> Sequence[Plane]:
        """The planes that one feature reads."""
        return self.fixed_planes or (GREY,)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        """Give up to `count` small changes of one feature, for local search."""
        return parameters[None][:0]

    def cost(self, parameters: Array) -> Floats:
        """Each feature's work for one window, in the unit of `unit_cost`."""
        return np.full(len(parameters), self.unit_cost)

    def diversity(self, parameters: Array) -> Floats:
        """How spread out each feature's parts are; criteria trust compact features more."""
        return np.zeros(len(parameters))

    def comparisons(self, parameters: Array) -> Array | None:
        """Describe the features to the fused kernel, if they are codes on block means.

        Each row has 21 int32: channel, block width and height, then x and y of the centre block
        and of the neighbours that give bits 0 to 7.
        """
        return None

    def draw(self, parameters: Array, canvas: "ImageDraw", zoom: float) -> None:
        """Draw one feature on a picture of the window that is `zoom` times its size.

        The default outlines the first four parameters, as x, y, width and height.
        """
        if len(parameters) >= 4:
            x, y, width, height = (zoom * float(value) for value in parameters[:4])
            canvas.rectangle((x, y, x + abs(width), y + abs(height)), outline="orange", width=2)


class NativeFeatureType(FeatureType):
    """A feature type whose responses come from a capsule; see include/boostlocal.h."""

    capsule: object

    def respond(self, parameters: Array, windows: Windows) -> Array:
        shape = (len(windows), *self.response.shape)
        responses = np.empty((len(parameters), *shape), self.response.dtype)
        for planes, rows in self._by_planes(parameters):
            whole = len(rows) == len(parameters)
            part = responses if whole else np.empty((len(rows), *shape), responses.dtype)
            _native.respond(
                self.capsule,
                parameters[rows].view(np.uint8),
                [windows.plane(plane) for plane in planes],
                windows.index,
                windows.x,
                windows.y,
                windows.size,
                part.reshape(len(rows), len(windows), -1).view(np.uint8),
            )
            if not whole:
                responses[rows] = part
        return responses

    def _by_planes(self, parameters: Array) -> Iterable[tuple[tuple[Plane, ...], Array]]:
        if self.fixed_planes:
            return [(self.fixed_planes, np.arange(len(parameters)))] if len(parameters) else []
        groups: dict[tuple[Plane, ...], list[int]] = {}
        for position, row in enumerate(parameters):
            groups.setdefault(tuple(self.planes(row)), []).append(position)
        return [(planes, np.array(rows)) for planes, rows in groups.items()]


@dataclass(frozen=True, eq=False)
class Feature:
    """One feature, with the mapping and its basis if its response is mapped."""

    type: FeatureType
    parameters: Array
    mapping: "Mapping | None" = None
    basis: Array | None = None

    @property
    def response(self) -> Response:
        """What a learner gets from this feature."""
        return self.mapping.response(self.type.response) if self.mapping else self.type.response

    @property
    def cost(self) -> float:
        return float(self.type.cost(self.parameters[None])[0])

    @property
    def diversity(self) -> float:
        return float(self.type.diversity(self.parameters[None])[0])

    def mapped(self, responses: Array) -> Array:
        """Apply the mapping, if any, to this feature's plain responses."""
        if self.mapping is None or self.basis is None:
            return responses
        return self.mapping.checked(responses[None], self.basis[None], self.type.response)[0]


def check_rows(parameters: Array, length: int, dtype: type[np.generic] = np.int32) -> None:
    """For `validate`: raise ValueError unless each row holds `length` finite values of `dtype`."""
    if parameters.ndim != 2 or parameters.shape[1] != length or parameters.dtype != dtype:
        raise ValueError(
            f"a feature has {length} {np.dtype(dtype)} parameters, "
            f"got {parameters.dtype} of shape {parameters.shape[1:]}"
        )
    if not np.isfinite(parameters).all():
        raise ValueError("a parameter is NaN or infinite")


def check_regions(regions: Array, window: Size, least: Size = (1, 1)) -> None:
    """For `validate`: raise ValueError unless each (x, y, width, height) lies in the window."""
    corners, sides = regions[:, :2].astype(np.float64), regions[:, 2:4].astype(np.float64)
    if not ((corners >= 0) & (sides >= least) & (corners + sides <= window)).all():
        raise ValueError(f"a region is too small or leaves the {window[0]}x{window[1]} window")


def random_regions(context: Context, count: int, least: Size = (4, 4), multiple: int = 1) -> Array:
    """For `propose`: int32 rows (x, y, width, height), with small sides likelier than large."""
    corner, room = np.array(context.region[:2]), np.array(context.region[2:])
    covering = (room * context.coverage**0.5).astype(int) // multiple
    low = np.maximum(-(-np.array(least) // multiple), covering)
    high = np.maximum(room // multiple, low)
    draws = np.exp(context.rng.uniform(np.log(low), np.log(high + 1), (count, 2)))
    sides = np.clip(draws.astype(int), low, high) * multiple
    corners = corner + context.rng.integers(0, np.maximum(room - sides, 0) + 1)
    return np.hstack([np.minimum(corners, context.window - sides), sides]).astype(np.int32)


def as_bins(values: Array, edges: Array) -> Bytes:
    """The bin of each value among at most 255 rising `edges`; a value on an edge goes up."""
    return np.searchsorted(edges, values, side="right").astype(np.uint8)
