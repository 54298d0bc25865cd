"""One look of a second stage: cut out each box, describe it, and predict from the description."""

from collections.abc import Sequence

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats, Size, all_finite
from boostlocal.core.boxes import centres, sides
from boostlocal.detection import _looks
from boostlocal.model import BOX_OUTPUTS, SIZE_INPUTS, Look, input_width
from boostlocal.parallel.threads import even_runs, map_threads
from boostlocal.plugin import MultiOutputLearner, PluginError, Stack, Windows

# Offsets of the centre, in box sides, and of the log sides. These factors give each a like spread.
_OFFSET_SCALES = np.array([5.0, 5.0, 4.0, 4.0])
_FAR_OFFSET, _WORTH_REPEATING = 0.55, -2.0  # The second is in log-odds.
_WIDEST_LOG_ASPECT = 1.6
_SHORTEST_SIDE = 2.0
_BOXES_AT_ONCE = 96
_COST_OF_A_THREAD = 6000  # Less work than this, in features' `unit_cost`, is not worth sharing out.


class LookRunner:
    """A look made ready to run. It is safe to share between threads."""

    def __init__(self, look: Look) -> None:
        self.look = look
        starts = np.cumsum([0, *(input_width(one.response) for one in look.features)])
        low, high = look.ranges.astype(float).T
        scalings = np.column_stack([low, 256 / (high - low)]).astype(np.float32)
        self._stacks = [
            (stack, scalings[stack.rows], starts[stack.rows])
            for stack in Stack.all_of(look.features)
        ]
        self._response_count = int(starts[-1])
        self._box_in_crop = look.window[0] / look.context, look.window[1] / look.context
        cost = sum(kind.unit_cost for kind in {feature.type for feature in look.features})
        self._fewest_to_share = int(_COST_OF_A_THREAD / max(cost, 1)) + 1
        self._predictors = []
        for weak in look.weaks:
            assert isinstance(weak.learner, MultiOutputLearner)
            self._predictors.append(weak.learner.predictor(weak.state))

    def run(
        self, octaves: Sequence[Bytes], xyxy: Floats, factor: float = 1.0, threads: int = 1
    ) -> tuple[Floats, Floats]:
        """The corrected boxes and the outputs. `octaves[0]` is the image scaled by `factor`."""
        boxes, outputs = self.run_once(octaves, xyxy, factor, threads)
        if self.look.repeats:
            far = np.abs(outputs[:, 1:BOX_OUTPUTS]).max(axis=1) > _FAR_OFFSET
            if len(rows := (far & (outputs[:, 0] > _WORTH_REPEATING)).nonzero()[0]):
                boxes[rows], outputs[rows] = self.run_once(octaves, boxes[rows], factor, threads)
        return boxes, outputs

    def run_once(
        self, octaves: Sequence[Bytes], xyxy: Floats, factor: float = 1.0, threads: int = 1
    ) -> tuple[Floats, Floats]:
        """As `run`, without a second pass."""

        def run_on(rows: slice) -> tuple[Floats, Floats]:
            some = xyxy[rows]
            crops = np.empty((len(some), len(octaves[0]), *self.look.crop_size[::-1]), np.uint8)
            seen = np.empty(some.shape)
            _looks.cut(octaves, some, factor, *self._box_in_crop, crops, seen)
            outputs = self.predict(self.describe(crops, sides(seen)))
            return shifted(seen, outputs[:, 1:BOX_OUTPUTS]), outputs

        runs = even_runs(len(xyxy), threads, self._fewest_to_share, _BOXES_AT_ONCE)
        parts = map_threads(run_on, runs, threads)
        boxes, outputs = parts[0] if len(parts) == 1 else map(np.vstack, zip(*parts, strict=True))
        _, height, width = octaves[0].shape
        return within(boxes, (width / factor, height / factor)), outputs

    def describe(self, crops: Bytes, box_sides: Floats) -> Bytes:
        """The learner's inputs: each feature's response, then the box's size and aspect ratio."""
        look, end = self.look, self._response_count
        windows = Windows.of_crops(crops, look.halo)
        inputs = np.empty((len(crops), look.input_count), np.uint8)
        for stack, scalings, firsts in self._stacks:
            _looks.quantise(as_numbers(stack.respond(windows)), scalings, firsts, inputs)
        sizes, aspects = inputs[:, end : end + SIZE_INPUTS], inputs[:, end + SIZE_INPUTS :]
        _looks.bin_shapes(box_sides, *look.log_sizes, _WIDEST_LOG_ASPECT, sizes, aspects)
        return inputs

    def predict(self, inputs: Bytes) -> Floats:
        """Columns: the log-odds of an object, four offsets of the box, and the labels' logits."""
        total = np.zeros((len(inputs), self.look.output_count))
        parts = zip(self.look.weaks, self.look.scales, self._predictors, strict=True)
        for weak, scale, predict in parts:
            outputs = np.asarray(predict(inputs), float)
            if outputs.shape != total.shape or not all_finite(outputs):
                raise PluginError(f"{weak.learner} must give finite outputs of shape {total.shape}")
            total += scale * outputs
        return total


def as_numbers(responses: Array) -> Array:
    """A stack's responses as float32 (features, windows, inputs). A code gives its eight bits."""
    columns = responses if responses.ndim == 3 else responses[..., None]
    return np.unpackbits(columns, axis=2).astype("f4") if columns.dtype == np.uint8 else columns


def last_octave(channels: Bytes) -> int:
    """How often an image is halved for looks: while its shorter side keeps 16 pixels."""
    return max((min(channels.shape[1:]) // 16).bit_length() - 1, 0)


def octave_for(ratios: Floats, count: int, blurs: Floats) -> Array:
    """Which of `count` octaves a look cuts from, given the image's pixels for each of a crop's."""
    depths = np.empty(len(ratios), np.int64)
    _looks.choose_octaves(np.ascontiguousarray(ratios), count, blurs, depths)
    return depths


def offsets_between(xyxy: Floats, targets: Floats) -> Floats:
    """What a look should predict to turn each box into its target."""
    moves = (centres(targets) - centres(xyxy)) / sides(xyxy)
    return np.hstack([moves, np.log(sides(targets) / sides(xyxy))]) * _OFFSET_SCALES


def shifted(xyxy: Floats, offsets: Floats) -> Floats:
    """The inverse of `offsets_between`."""
    moved = np.empty(xyxy.shape)
    _looks.shift(xyxy, offsets, _OFFSET_SCALES, moved)
    return moved


def around(middles: Floats, box_sides: Floats) -> Floats:
    return np.concatenate([middles - box_sides / 2, middles + box_sides / 2], axis=1)


def within(xyxy: Floats, image: Size | tuple[float, float]) -> Floats:
    """Clip boxes to the image, as labelled boxes are, but leave each some area."""
    clipped = np.empty(xyxy.shape)
    _looks.clip(xyxy, image[0], image[1], _SHORTEST_SIDE, clipped)
    return clipped
