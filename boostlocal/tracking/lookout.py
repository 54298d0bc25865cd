"""Finds the best pose near a guess: a wide, coarse scan, and then a fine one of several shapes."""

import math
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.tracking.appearance import Appearance, Classifier
from boostlocal.tracking.colours import Colours
from boostlocal.tracking.fields import Field
from boostlocal.tracking.poses import SMALLEST_SIDE, Pose, View
from boostlocal.tracking.stencil import Stencil

REACH = (31, 30)  # A row of windows fills the widest vector.
FINE_REACH = (3, 3)
COLOUR_WEIGHT = 0.9
DISTANCE_COST = 0.15  # Of a move by the object's own size.
PROBES = (0.04, 0.04, 0.1)  # The growth, stretch and turn that are tried, both ways.
FOLLOWING = (0.7, 0.15, 0.5)  # The share of each estimated change that is made.
SURE = 0.8  # Below this score the shape changes less: a hidden object seems to shrink.
SHARPNESS = 12.0  # Of the soft maximum over the fine scan.
RELAXING = (0.01, 0.01)  # The share of its stretch and turn that a pose gives up in each frame.
COARSE_FEATURES = 256


class Match(NamedTuple):
    """The best pose and its score, with what the coarse scan around `guess` saw."""

    pose: Pose
    score: float
    view: View
    guess: Pose
    scores: Floats
    bins: Array


class Lookout:
    def __init__(self, stencil: Stencil, first: Pose) -> None:
        self._colour, self._body = stencil.colour, stencil.body
        self._first_shape = first.zoom_x / first.zoom_y
        probes = np.diag(PROBES)
        self._shapes = np.vstack([np.zeros(3), probes, -probes]).tolist()
        self.wide = Field(stencil, REACH, row_step=2)
        self._fine = Field(stencil, FINE_REACH, layers=len(self._shapes))
        squares = self.wide.across**2 + self.wide.down[:, None] ** 2
        self._costs = DISTANCE_COST * squares / math.prod(stencil.body)

    def view(self, frame: Bytes, guess: Pose) -> View:
        """Enough of the frame for the wide field, and for a fine one at its edge."""
        width, height = self.wide.size
        return View(frame, self._colour, guess, (width + 12, height + 12))

    def survey(self, frame: Bytes, guess: Pose) -> tuple[View, Array]:
        """Load the wide field around a pose, and give its pixels' colour bins."""
        view = self.view(frame, guess)
        self.wide.load(view, [guess])
        return view, self.wide.colour_bins()

    def find(self, frame: Bytes, guess: Pose, appearance: Appearance, colours: Colours) -> Match:
        view, bins = self.survey(frame, guess)
        scores = self.wide.scores(appearance.classifier(COARSE_FEATURES))[..., 0]
        likeness = COLOUR_WEIGHT * colours.likeness(bins, REACH, row_step=2)
        row, column = divmod(int((scores + likeness - self._costs).argmax()), scores.shape[1])
        start = guess.moved(float(self.wide.across[column]), float(self.wide.down[row]))
        slopes = _slopes(likeness, row, column)
        pose, score = self._refine(view, start, appearance.classifier(), slopes)
        return Match(self._restrained(pose, frame), score, view, guess, scores, bins)

    def _restrained(self, pose: Pose, frame: Bytes) -> Pose:
        """A little nearer to the first shape, and of a size and place that the frame allows."""
        height, width = frame.shape[:2]
        wide, high = pose.zoom_x * self._body[0], pose.zoom_y * self._body[1]
        least, most = SMALLEST_SIDE / min(wide, high), 2 * min(width / wide, height / high)
        growth = math.log(min(max(1, least), most))
        stretch = math.log(pose.zoom_x / pose.zoom_y / self._first_shape) / 2
        turn = math.remainder(pose.angle, math.tau)
        relaxed = pose.reshaped(growth, -RELAXING[0] * stretch, -RELAXING[1] * turn)
        return relaxed.within(width, height)

    def _refine(
        self, view: View, start: Pose, classifier: Classifier, slopes: tuple[float, float]
    ) -> tuple[Pose, float]:
        fine = self._fine
        fine.load(view, [start.reshaped(*shape) for shape in self._shapes])
        scores = fine.scores(classifier)
        score = float(scores.max())
        scores += (slopes[0] * fine.across + slopes[1] * fine.down[:, None])[..., None]
        # A soft maximum gives fractions of a pixel, and does not depend on where the grid falls.
        chances = np.exp(SHARPNESS * (scores - scores.max()))
        places = chances.sum(axis=2) / chances.sum()
        pose = start.moved(float((places * fine.across).sum()), float((places.T * fine.down).sum()))
        same, *peaks = np.log(chances.sum(axis=(0, 1)) + 1e-300).tolist()
        trust = min(max(score / SURE, 0), 1) ** 2
        growth, stretch, turn = (
            _vertex(less, same, more) * probe * share
            for more, less, probe, share in zip(peaks, peaks[3:], PROBES, FOLLOWING, strict=False)
        )
        return pose.reshaped(trust * growth, trust * stretch, turn), score


def _slopes(values: Floats, row: int, column: int) -> tuple[float, float]:
    """The change for each pixel across and down, where rows lie two pixels apart."""
    if not (0 < row < len(values) - 1 and 0 < column < values.shape[1] - 1):
        return 0.0, 0.0
    across = values[row, column + 1] - values[row, column - 1]
    return across / 2, (values[row + 1, column] - values[row - 1, column]) / 4


def _vertex(less: float, same: float, more: float) -> float:
    """Where from -1 to 1 the parabola through three values is highest."""
    bend = 2 * same - less - more
    if bend <= 0:
        return float(np.sign(more - less))
    return min(max((more - less) / (2 * bend), -1.0), 1.0)
