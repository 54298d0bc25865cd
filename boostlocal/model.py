"""What a detector is made of: plain, immutable data."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import msgspec

from boostlocal.core.arrays import Array, Size
from boostlocal.plugin import Feature, Plane, Response, Weak

LONGEST_WINDOW_SIDE = 256
LONGEST_STEP = 16
FINEST_SCALE_FACTOR = 1.001
MOST_ANGLES = 360
MOST_LOOKS = 4
USUAL_SIZE_SLACK = 2.5
SIZE_INPUTS, ASPECT_INPUTS = 32, 16
BOX_OUTPUTS = 5  # Whether there is an object, and four offsets of its box.


class Scan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a model resizes, steps and merges.

    Attributes
    ----------
    style
        Whose rules the pyramid and the merging follow.
    step
        Pixels between windows, on each level of the pyramid.
    scale_factor
        The ratio between the sizes of neighbouring levels.
    overhang
        The share of an object's box that may lie beyond each edge of the image.
    angles
        The rotations to search, in degrees, clockwise.
    """

    style: str = "boostlocal"
    step: int = 2
    scale_factor: float = 1.15
    overhang: float = 0.2
    angles: tuple[float, ...] = (0.0,)

    def __post_init__(self) -> None:
        if not 1 <= operator.index(self.step) <= LONGEST_STEP:
            raise ValueError(f"step must be from 1 to {LONGEST_STEP} pixels, got {self.step}")
        if not FINEST_SCALE_FACTOR <= self.scale_factor < math.inf:
            raise ValueError(
                f"scale_factor must be at least {FINEST_SCALE_FACTOR}, got {self.scale_factor}"
            )
        if not 0 <= self.overhang <= 0.5:
            raise ValueError(f"overhang must be from 0 to 0.5, got {self.overhang}")
        if not 0 < len(self.angles) <= MOST_ANGLES or not all(map(math.isfinite, self.angles)):
            raise ValueError(f"angles must be 1 to {MOST_ANGLES} numbers, got {self.angles}")


@dataclass(frozen=True, eq=False)
class Stage:
    """Weak classifiers and the score that a window needs after them.

    The score goes on from the stage before if `carry`, and starts at zero otherwise.
    """

    weaks: tuple[Weak, ...]
    threshold: float
    carry: bool = True


@dataclass(frozen=True, eq=False)
class Cascade:
    """A detector of one view of one label or, before a second stage, of all labels.

    Attributes
    ----------
    box
        Where the object lies in the window, as (x, y, width, height). It may reach outside.
    min_size
        The shorter side of the smallest object that is looked for by default.
    floor, weight
        A window's evidence is the square of its score above `floor`. A detection's score is
        `weight` times the root of the summed evidence of its windows. A second stage instead
        gets `weight` times the score above `floor`.
    refiner
        Weights of the linear map that corrects a detection's box.
    portrait
        The mean training window, as channels.
    survival
        Rows of (stages, the share of background windows that pass them).
    """

    label: str
    window: Size
    box: tuple[float, float, float, float]
    stages: tuple[Stage, ...]
    min_size: float
    floor: float = 0.0
    weight: float = 1.0
    refiner: Array | None = None
    portrait: Array | None = None
    survival: Array | None = None

    @cached_property
    def weaks(self) -> tuple[Weak, ...]:
        return tuple(weak for stage in self.stages for weak in stage.weaks)

    def features(self) -> Iterator[Feature]:
        return (feature for weak in self.weaks for feature in weak.all_features())

    @cached_property
    def planes(self) -> frozenset[Plane]:
        return frozenset(
            plane
            for feature in self.features()
            for plane in feature.type.planes(feature.parameters)
        )

    @cached_property
    def halo(self) -> int:
        """How many pixels beyond a window its score depends on."""
        return max((plane.halo for plane in self.planes), default=0)

    @cached_property
    def colour(self) -> bool:
        refines_in_colour = self.refiner is not None and self.refiner.shape[1] > 1
        return refines_in_colour or any(plane.colour for plane in self.planes)


@dataclass(frozen=True, eq=False)
class Look:
    """Stretches a box and its surroundings to a window, and judges and corrects it from there.

    Attributes
    ----------
    context
        The window's sides over the box's.
    ranges : float32, shape (features, 2)
        The least and the greatest response of each feature that a byte of input can hold.
    log_sizes
        The range in which the logarithm of a box's size, in pixels, is an input.
    weaks, scales
        The outputs are the sum of each weak learner's, times its scale.
    threshold
        A box goes on to the next look only if its log-odds of holding an object reach this.
    repeats
        Whether it looks once more at a likely box that it has moved far.
    """

    window: Size
    context: float
    features: tuple[Feature, ...]
    ranges: Array
    log_sizes: tuple[float, float]
    output_count: int
    weaks: tuple[Weak, ...] = ()
    scales: tuple[float, ...] = ()
    threshold: float = -math.inf
    repeats: bool = False

    @cached_property
    def halo(self) -> int:
        return max(feature.type.halo for feature in self.features)

    @cached_property
    def crop_size(self) -> Size:
        return self.window[0] + 2 * self.halo, self.window[1] + 2 * self.halo

    @cached_property
    def input_count(self) -> int:
        widths = (input_width(feature.response) for feature in self.features)
        return sum(widths) + SIZE_INPUTS + ASPECT_INPUTS


def output_counts(looks: int, labels: int) -> list[int]:
    """How many outputs each look has. The first of several is too coarse to tell labels apart."""
    counts = [BOX_OUTPUTS + labels * (labels > 1)] * looks
    return [BOX_OUTPUTS, *counts[1:]] if looks > 1 else counts


def input_width(response: Response) -> int:
    """How many inputs a feature gives a look. A code gives its eight bits."""
    return 8 if response.kind == "code" else response.size


@dataclass(frozen=True, eq=False)
class SecondStage:
    """Looks that correct, score and label the boxes which the cascades propose.

    Attributes
    ----------
    groups
        A number for each label. Detections suppress each other only within a group, so labels
        whose objects overlap, such as a rider and a helmet, are in different groups.
    weights, bias
        The log-odds of an object are the bias plus a weighted sum: of the cascade's score, and
        of each look's log-odds.
    overlap, containment
        A detection is suppressed if it shares more than this of the union, or of the smaller box.
        No share exceeds 1, so by default a box inside another is only suppressed softly.
    size_slack
        The scan starts this many times below a `min_size`, since small windows propose larger
        objects too. With less, it is quicker, but scores near `min_size` depend on that.
    """

    labels: tuple[str, ...]
    groups: tuple[int, ...]
    looks: tuple[Look, ...]
    weights: tuple[float, ...]
    bias: float
    overlap: float
    containment: float = 1.0
    size_slack: float = USUAL_SIZE_SLACK

    def features(self) -> Iterator[Feature]:
        return (feature for look in self.looks for feature in look.features)


class ColourNeeds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a colour model needs of an image.

    Attributes
    ----------
    chroma, spread
        If swapping red and blue harms the model: the mean and the standard deviation of the
        training photos' mean chroma.
    """

    copes_with_grey: bool = False
    chroma: tuple[float, float] | None = None
    spread: Annotated[float, msgspec.Meta(ge=1)] = 1.0


@dataclass(frozen=True, eq=False)
class Model:
    """Cascades, how to scan with them, the operating point, and a record of the training."""

    cascades: tuple[Cascade, ...]
    scan: Scan = field(default_factory=Scan)
    threshold: float = 1.0
    training: Mapping[str, Any] = field(default_factory=dict)
    second_stage: SecondStage | None = None
    colour_needs: ColourNeeds = field(default_factory=ColourNeeds)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.second_stage:
            return self.second_stage.labels
        return tuple(dict.fromkeys(cascade.label for cascade in self.cascades))

    @cached_property
    def weaks(self) -> tuple[Weak, ...]:
        looks = self.second_stage.looks if self.second_stage else ()
        parts = [cascade.weaks for cascade in self.cascades] + [look.weaks for look in looks]
        return tuple(weak for part in parts for weak in part)

    @cached_property
    def look_features(self) -> tuple[Feature, ...]:
        return tuple(self.second_stage.features()) if self.second_stage else ()

    @cached_property
    def colour(self) -> bool:
        in_looks = any(f.type.reads_colour(f.parameters) for f in self.look_features)
        return in_looks or any(cascade.colour for cascade in self.cascades)
