"""One look of a second stage: cut out each box, describe it, and predict from the description."""

from collections.abc import Sequence

import numpy as np

from boostlocal.core import _pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.boxes import centres, sides
from boostlocal.detection import _inputs
from boostlocal.model import ASPECT_INPUTS, BOX_OUTPUTS, SIZE_INPUTS, Look, input_width
from boostlocal.parallel.threads import map_threads
from boostlocal.plugin import MultiOutputLearner, PluginError, Stack, Windows

# Offsets of the centre, in box sides, and of the log sides. These factors give each a like spread.
_OFFSET_SCALES = np.array([5.0, 5.0, 4.0, 4.0])
_LARGEST_OFFSET = 1.0
_WIDEST_LOG_ASPECT = 1.6
_SHORTEST_SIDE = 2.0
_BOXES_AT_ONCE = 96
_LEVELS = 256


def _soft_bins(count: int) -> Bytes:
    """For each of _LEVELS values, how near it is to each of `count` evenly spaced knots."""
    distances = np.linspace(0, count - 1, _LEVELS)[:, None] - np.arange(count)
    return np.rint(255 * np.maximum(1 - np.abs(distances) / 3, 0)).astype(np.uint8)


_SIZE_BINS, _ASPECT_BINS = _soft_bins(SIZE_INPUTS), _soft_bins(ASPECT_INPUTS)


class LookRunner:
    """A look made ready to run. It is safe to share between threads."""

    def __init__(self, look: Look) -> None:
        self.look = look
        self._stacks = Stack.all_of(look.features)
        self._starts = np.cumsum([0, *map(input_width, look.features)]).tolist()
        self._predictors = []
        for weak in look.weaks:
            assert isinstance(weak.learner, MultiOutputLearner)
            self._predictors.append(weak.learner.predictor(weak.state))

    def run(
        self, octaves: Sequence[Bytes], xyxy: Floats, factor: float = 1.0, threads: int = 1
    ) -> tuple[Floats, Floats]:
        """The corrected boxes and the outputs. `octaves[0]` is the image scaled by `factor`."""

        def run_from(start: int) -> tuple[Floats, Floats]:
            crops, seen = self._cut(octaves, xyxy[start : start + _BOXES_AT_ONCE] * factor)
            seen /= factor
            outputs = self.predict(self.describe(crops, sides(seen)))
            return shifted(seen, outputs[:, 1:BOX_OUTPUTS]), outputs

        parts = map_threads(run_from, range(0, len(xyxy), _BOXES_AT_ONCE), threads)
        boxes, outputs = parts[0] if len(parts) == 1 else map(np.vstack, zip(*parts, strict=True))
        _, height, width = octaves[0].shape
        return within(boxes, (width / factor, height / factor)), outputs

    def describe(self, crops: Bytes, box_sides: Floats) -> Bytes:
        """The learner's inputs: each feature's response, then the box's size and aspect ratio."""
        look, end = self.look, self._starts[-1]
        windows = Windows.of_crops(crops, look.halo)
        inputs = np.empty((len(crops), look.input_count), np.uint8)
        for stack in self._stacks:
            for row, responses in zip(stack.rows.tolist(), stack.respond(windows), strict=True):
                low, high = look.ranges[row].tolist()
                values = as_numbers(responses)
                _inputs.quantise(values, low, 256 / (high - low), inputs, self._starts[row])
        log_width, log_height = np.log(box_sides).T
        size = _level((log_width + log_height) / 2, *look.log_sizes)
        aspect = _level(log_width - log_height, -_WIDEST_LOG_ASPECT, _WIDEST_LOG_ASPECT)
        inputs[:, end : end + SIZE_INPUTS] = _SIZE_BINS[size]
        inputs[:, end + SIZE_INPUTS :] = _ASPECT_BINS[aspect]
        return inputs

    def predict(self, inputs: Bytes) -> Floats:
        """Columns: the log-odds of an object, four offsets of the box, and the labels' logits."""
        total = np.zeros((len(inputs), self.look.output_count))
        parts = zip(self.look.weaks, self.look.scales, self._predictors, strict=True)
        for weak, scale, predict in parts:
            outputs = predict(inputs)
            if np.shape(outputs) != total.shape or not np.isfinite(outputs).all():
                raise PluginError(f"{weak.learner} must give finite outputs of shape {total.shape}")
            total += scale * outputs
        return total

    def _cut(self, octaves: Sequence[Bytes], xyxy: Floats) -> tuple[Bytes, Floats]:
        """Crops around the boxes, and the boxes as they were cut: on whole pixels of the crops."""
        look, box_sides = self.look, sides(xyxy)
        ratios = box_sides * (look.context / np.array(look.window))
        middle = np.array(look.crop_size) / 2
        corners = np.rint(centres(xyxy) / ratios - middle)
        depths = octave_for(ratios, len(octaves))
        regions = np.hstack([ratios * 0.5 ** depths[:, None], corners])
        crops = np.empty((len(xyxy), len(octaves[0]), *look.crop_size[::-1]), np.uint8)
        for depth in set(depths.tolist()):
            _pixels.resample_each(octaves[depth], regions, np.flatnonzero(depths == depth), crops)
        return crops, around((corners + middle) * ratios, box_sides)


def as_numbers(responses: Array) -> Array:
    """One feature's responses as float32 (windows, inputs). A code gives its eight bits."""
    columns = responses.reshape(len(responses), -1)
    return np.unpackbits(columns, axis=1).astype("f4") if columns.dtype == np.uint8 else columns


def last_octave(channels: Bytes) -> int:
    """How often an image is halved for looks: while its shorter side keeps 16 pixels."""
    return max((min(channels.shape[1:]) // 16).bit_length() - 1, 0)


def octave_for(ratios: Floats, count: int, blur: Floats | float = 0.0) -> Array:
    """Which of `count` octaves to cut from, given the image's pixels for each pixel of a crop."""
    depths = np.log2(ratios[:, 0] * ratios[:, 1]) / 2 + (0.25 + blur)
    return np.minimum(np.maximum(depths, 0), count - 1).astype(np.int64)


def offsets_between(xyxy: Floats, targets: Floats) -> Floats:
    """What a look should predict to turn each box into its target."""
    moves = (centres(targets) - centres(xyxy)) / sides(xyxy)
    return np.hstack([moves, np.log(sides(targets) / sides(xyxy))]) * _OFFSET_SCALES


def shifted(xyxy: Floats, offsets: Floats) -> Floats:
    """The inverse of `offsets_between`."""
    moves = np.minimum(np.maximum(offsets / _OFFSET_SCALES, -_LARGEST_OFFSET), _LARGEST_OFFSET)
    box_sides = sides(xyxy)
    return around(centres(xyxy) + moves[:, :2] * box_sides, box_sides * np.exp(moves[:, 2:]))


def around(middles: Floats, box_sides: Floats) -> Floats:
    return np.concatenate([middles - box_sides / 2, middles + box_sides / 2], axis=1)


def within(xyxy: Floats, image: Size | tuple[float, float]) -> Floats:
    """Clip boxes to the image, as labelled boxes are, but leave each some area."""
    low = np.maximum(np.minimum(xyxy[:, :2], np.subtract(image, _SHORTEST_SIDE)), 0)
    high = np.maximum(np.minimum(xyxy[:, 2:], image), low + _SHORTEST_SIDE)
    return np.concatenate([low, high], axis=1)


def _level(values: Floats, low: float, high: float) -> Array:
    scaled = (values - low) * (_LEVELS / (high - low))
    return np.minimum(np.maximum(scaled, 0), _LEVELS - 1).astype(np.intp)
