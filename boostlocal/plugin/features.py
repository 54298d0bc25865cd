"""Feature types, single features, and the batches of windows that they read."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core.arrays import Array, Bytes, Floats, Size, all_finite
from boostlocal.plugin.base import Plugin, PluginError, Response
from boostlocal.plugin.mappings import Mapping
from boostlocal.plugin.planes import GREY, Images, Plane

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

Canvas: TypeAlias = "ImageDraw"  # Named, not imported: detection on arrays needs no Pillow.
Region = tuple[int, int, int, int]  # x, y, width, height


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
    rng: "np.random.Generator"  # Quoted, so that detection need not import np.random.
    colour: bool = False
    positives: "Windows | None" = None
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
        If one of them reads colour, the type is refused for training in grey.
    grid
        Rows and columns, if the features that a look gets describe the cells of such a grid in
        the same way. Their rows of parameters must sort in the cells' order, row by row.
    shared
        An array that all its features need, such as a network's weights. A model file holds it
        once. The registered instance has none: `prepared` and `restored` give one that has.
    """

    kind = "feature"
    response: Response
    halo: int = 0
    smallest_window: Size = (4, 4)
    unit_cost: float = 10.0
    candidates: int = 32
    fixed_planes: tuple[Plane, ...] = ()
    grid: tuple[int, int] | None = None
    shared: Array | None = None

    def prepared(self) -> Self:
        """The instance to train with. It is asked for before any data is read, and maybe again."""
        return self

    def restored(self, shared: Array) -> Self:
        """An instance with this `shared` array from a file. Raise ValueError unless it is safe."""
        raise ValueError("it has no shared array")

    @property
    def quota(self) -> int:
        """How many of its features a cascade needs, even if other types have a lower loss.

        Every second step after `head_steps` considers only the types with a quota. Types with
        contours have one, since outlines need many of them.
        """
        return 64 if hasattr(self, "contours") else 0

    @abstractmethod
    def propose(self, context: Context, count: int) -> Array:
        """Give about `count` random features, a row each."""

    @abstractmethod
    def respond(self, parameters: Array, windows: "Windows") -> Array:
        """Give responses of shape (features, windows) or (features, windows, size)."""

    @abstractmethod
    def validate(self, parameters: Array, window: Size) -> None:
        """Raise ValueError unless `respond` is safe on these rows, which may come from a file."""

    def planes(self, parameters: Array) -> Sequence[Plane]:
        """The planes that one feature reads."""
        return self.fixed_planes or (GREY,)

    def reads_colour(self, parameters: Array) -> bool:
        """Whether one feature declares a plane that reads chroma."""
        return any(plane.colour for plane in self.planes(parameters))

    @property
    def needs_colour(self) -> bool:
        """Whether every feature of this type reads chroma."""
        return any(plane.colour for plane in self.fixed_planes)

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

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        """Draw one feature on a picture of the window that is `zoom` times its size.

        The default outlines the first four parameters, as x, y, width and height.
        """
        if len(parameters) >= 4:
            x, y, width, height = (zoom * float(value) for value in parameters[:4])
            canvas.rectangle((x, y, x + abs(width), y + abs(height)), outline="orange", width=2)


@dataclass(frozen=True, eq=False)
class Feature:
    """One feature, with the mapping and its basis if its response is mapped."""

    type: FeatureType
    parameters: Array
    mapping: Mapping | None = None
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


class Batch(ABC):
    """Windows of one size, whether training samples or candidates in a scan."""

    size: Size

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array) -> "Batch":
        """The windows at these indices."""

    @abstractmethod
    def responses(self, feature_type: FeatureType, parameters: Array) -> Array:
        """Responses (features, windows[, size]) of features of one type, given as rows."""

    def respond(self, feature: Feature) -> Array:
        """One feature's response (windows[, size]), after its mapping."""
        return feature.mapped(self.responses(feature.type, feature.parameters[None])[0])

    def respond_all(self, features: Sequence[Feature]) -> list[Array]:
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
        self.index = np.ascontiguousarray(index, np.int32)
        self.x, self.y = np.ascontiguousarray(x, np.int32), np.ascontiguousarray(y, np.int32)

    @classmethod
    def of_crops(cls, crops: Bytes, margin: int = 0) -> "Windows":
        """One window in each crop (count, [channels,] height, width), inset by `margin`."""
        pixels = crops[:, None] if crops.ndim == 3 else crops
        count, _, height, width = pixels.shape
        index, inset = np.arange(count, dtype=np.int32), np.full(count, margin, np.int32)
        size = (width - 2 * margin, height - 2 * margin)
        return cls(Images(np.ascontiguousarray(pixels)), index, inset, inset, size)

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

    def responses(self, feature_type: FeatureType, parameters: Array) -> Array:
        response = feature_type.response
        shape = (len(parameters), len(self), *response.shape)
        if not len(self):
            return np.empty(shape, response.dtype)
        guarded = _ColourGuard(self, feature_type, parameters)
        values = np.asarray(feature_type.respond(parameters, guarded))
        if values.shape != shape:
            raise PluginError(
                f"{feature_type} gave responses of shape {values.shape}; expected {shape}: "
                "features, windows and, for vectors, their size"
            )
        if response.kind != "code":
            values = np.ascontiguousarray(values, np.float32)
            if not all_finite(values):
                raise PluginError(f"{feature_type} gave a response that is NaN or infinite")
        elif values.dtype != np.uint8 or (response.size < 256 and values.max() >= response.size):
            raise PluginError(f"{feature_type} must give uint8 codes below {response.size}")
        return np.ascontiguousarray(values)


class _ColourGuard(Windows):
    """Windows as `respond` gets them: they refuse colour that the features did not declare.

    A scan computes chroma only for a model whose features declare it, so such a feature would
    train well and then fail to detect.
    """

    def __init__(self, windows: Windows, feature_type: FeatureType, parameters: Array) -> None:
        vars(self).update(vars(windows))
        self._type, self._parameters = feature_type, parameters

    def plane(self, plane: Plane) -> Array:
        if plane.colour and not any(map(self._type.reads_colour, self._parameters)):
            raise PluginError(
                f"{self._type} reads colour without declaring it; "
                f"list {plane!r} in its `fixed_planes`, or return it from `planes`"
            )
        return super().plane(plane)
