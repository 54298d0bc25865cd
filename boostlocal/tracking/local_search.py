"""Finds the best pose near a guess: a coarse scan, and then a fine one of several shapes."""

import math
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.tracking.appearance import AppearanceModel, Classifier
from boostlocal.tracking.colours import ColourModel
from boostlocal.tracking.feature_pool import FeaturePool
from boostlocal.tracking.poses import SMALLEST_SIDE, Pose, SearchRegion
from boostlocal.tracking.window_grid import WindowGrid

REACH = (31, 30)  # A row of windows fills the widest vector.
FINE_REACH = (3, 3)
COLOUR_WEIGHT = 0.9
DISTANCE_COST = 0.15  # What a move by the object's own size takes off the score.
SHAPE_STEPS = (0.04, 0.04, 0.1)  # The growth, stretch and turn that are tried, both ways.
SHAPE_RATES = (0.7, 0.15, 0.5)  # The share of each estimated change that is made.
CONFIDENT_SCORE = 0.8  # Below this score the shape changes less: a hidden object seems to shrink.
SHARPNESS = 12.0  # The inverse temperature of the softmax over the fine scan.
SHAPE_DECAY = (0.01, 0.01)  # The share of its stretch and turn that a pose gives up in each frame.
COARSE_FEATURES = 256


class Match(NamedTuple):
    """The best pose and its score, with what the coarse scan around `guess` saw."""

    pose: Pose
    score: float
    region: SearchRegion
    guess: Pose
    scores: Floats
    bins: Array


class LocalSearch:
    def __init__(self, pool: FeaturePool, first: Pose) -> None:
        self._colour, self._object_size = pool.colour, pool.object_size
        self._first_shape = first.zoom_x / first.zoom_y
        steps = np.diag(SHAPE_STEPS)
        self._shapes = np.vstack([np.zeros(3), steps, -steps]).tolist()
        self.coarse = WindowGrid(pool, REACH, row_step=2)
        self._fine = WindowGrid(pool, FINE_REACH, layers=len(self._shapes))
        squares = self.coarse.across**2 + self.coarse.down[:, None] ** 2
        self._costs = DISTANCE_COST * squares / math.prod(pool.object_size)

    def region(self, frame: Bytes, guess: Pose) -> SearchRegion:
        """Enough of the frame for the coarse grid, and for a fine one at its edge."""
        width, height = self.coarse.size
        return SearchRegion(frame, self._colour, guess, (width + 12, height + 12))

    def load_coarse(self, frame: Bytes, guess: Pose) -> tuple[SearchRegion, Array]:
        """Load the coarse grid around a pose, and give its pixels' colour bins."""
        region = self.region(frame, guess)
        self.coarse.load(region, [guess])
        return region, self.coarse.colour_bins()

    def find(
        self, frame: Bytes, guess: Pose, appearance: AppearanceModel, colours: ColourModel
    ) -> Match:
        region, bins = self.load_coarse(frame, guess)
        scores = self.coarse.scores(appearance.classifier(COARSE_FEATURES))[..., 0]
        colour_scores = COLOUR_WEIGHT * colours.mean_probability(bins, REACH, row_step=2)
        row, column = divmod(int((scores + colour_scores - self._costs).argmax()), scores.shape[1])
        start = guess.moved(float(self.coarse.across[column]), float(self.coarse.down[row]))
        slopes = _slopes(colour_scores, row, column)
        pose, score = self._refine(region, start, appearance.classifier(), slopes)
        return Match(self._constrained(pose, frame), score, region, guess, scores, bins)

    def _constrained(self, pose: Pose, frame: Bytes) -> Pose:
        """A little nearer to the first shape, and of a size and place that the frame allows."""
        height, width = frame.shape[:2]
        across, down = pose.zoom_x * self._object_size[0], pose.zoom_y * self._object_size[1]
        least, most = SMALLEST_SIDE / min(across, down), 2 * min(width / across, height / down)
        growth = math.log(min(max(1, least), most))
        stretch = math.log(pose.zoom_x / pose.zoom_y / self._first_shape) / 2
        turn = math.remainder(pose.angle, math.tau)
        relaxed = pose.reshaped(growth, -SHAPE_DECAY[0] * stretch, -SHAPE_DECAY[1] * turn)
        return relaxed.within(width, height)

    def _refine(
        self, region: SearchRegion, start: Pose, classifier: Classifier, slopes: tuple[float, float]
    ) -> tuple[Pose, float]:
        fine = self._fine
        fine.load(region, [start.reshaped(*shape) for shape in self._shapes])
        scores = fine.scores(classifier)
        score = float(scores.max())
        scores += (slopes[0] * fine.across + slopes[1] * fine.down[:, None])[..., None]
        # A softmax gives fractions of a pixel, and does not depend on where the grid falls.
        weights = np.exp(SHARPNESS * (scores - scores.max()))
        places = weights.sum(axis=2) / weights.sum()
        pose = start.moved(float((places * fine.across).sum()), float((places.T * fine.down).sum()))
        same, *peaks = np.log(weights.sum(axis=(0, 1)) + 1e-300).tolist()
        confidence = min(max(score / CONFIDENT_SCORE, 0), 1) ** 2
        growth, stretch, turn = (
            _parabola_peak(peaks[3 + i], same, peaks[i]) * SHAPE_STEPS[i] * SHAPE_RATES[i]
            for i in range(3)
        )
        return pose.reshaped(confidence * growth, confidence * stretch, turn), score


def _slopes(values: Floats, row: int, column: int) -> tuple[float, float]:
    """The change for each pixel across and down, where rows lie two pixels apart."""
    if not (0 < row < len(values) - 1 and 0 < column < values.shape[1] - 1):
        return 0.0, 0.0
    across = values[row, column + 1] - values[row, column - 1]
    return across / 2, (values[row + 1, column] - values[row - 1, column]) / 4


def _parabola_peak(less: float, same: float, more: float) -> float:
    """Where from -1 to 1 the parabola through three values is highest."""
    curvature = 2 * same - less - more
    if curvature <= 0:
        return float(np.sign(more - less))
    return min(max((more - less) / (2 * curvature), -1.0), 1.0)
