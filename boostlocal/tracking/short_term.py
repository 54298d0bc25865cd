"""The short-term tracker: a local search in each frame, and an online update of the model."""

import math
from typing import NamedTuple

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.blocks import corners_of
from boostlocal.tracking.appearance import NEGATIVES, AppearanceModel
from boostlocal.tracking.colours import ColourModel
from boostlocal.tracking.feature_pool import SIDE, FeaturePool
from boostlocal.tracking.local_search import LocalSearch, Match
from boostlocal.tracking.poses import Pose, SearchRegion
from boostlocal.tracking.window_grid import WindowGrid

# The growth, stretch and turn of the first frame's positives. One alone would be overfitted.
FIRST_SHAPES = ((0, 0, 0), (0, 0, 0.15), (0, 0, -0.15), (0.06, 0, 0), (-0.06, 0, 0))
FIRST_ROUNDS, FIRST_RATE = 6, 0.3  # Few and large steps, since later frames add more.
FIRST_NEGATIVES = 32  # Mined between the pairs of those rounds.
LEARNING_RATE = 0.2  # The share of each new fit in the tables.
HARD_NEGATIVES = 8
NEGATIVE_IOU = 0.3
MINING_GAP = 3
COLOUR_RATE = 0.05
EASY_SCORE = 0.8  # Matches this good teach little, so every second one is skipped to save time.
RANKING_INTERVAL = 16
MOMENTUM = 0.5
CORRECTION_WEIGHT = 15.0  # A box that the caller gives has the weight of this many frames.
CORRECTION_ROUNDS = 6
CORRECTION_COLOUR_RATE = 0.3
DRIFT = SIDE / 2  # A correction by more patch pixels shows that something else was followed.
_ONLY_WINDOW = np.zeros(1, np.int64)


class ObjectModel(NamedTuple):
    """All that has been learnt of the object."""

    appearance: AppearanceModel
    colours: ColourModel

    def copy(self) -> "ObjectModel":
        return ObjectModel(self.appearance.copy(), self.colours)


class Observation(NamedTuple):
    """One window's codes and its pixels' colour bins."""

    codes: Bytes
    bins: Array


class ShortTermTracker:
    """Takes the best match nearby for the object, and learns from it. It cannot detect a loss."""

    def __init__(
        self, frame: Bytes, pose: Pose, pool: FeaturePool, method: Method, rng: np.random.Generator
    ) -> None:
        self.pose, self.local_search = pose, LocalSearch(pool, pose)
        self._velocity, self._updates, self._skipped = (0.0, 0.0), 0, False
        self._pool, self._single = pool, WindowGrid(pool)
        centres = corners_of(pool.comparisons) + pool.comparisons[:, None, 1:3] // 2
        self._block_centres = ((centres + 1) @ (1, self._single.size[0])).T.copy()

        region, bins = self.local_search.load_coarse(frame, pose)
        firsts = [self.observe(region, pose.reshaped(*shape)) for shape in FIRST_SHAPES]
        codes = np.array([first.codes for first in firsts])
        appearance = AppearanceModel(codes, method.booster, method.criterion, pool.diversity)
        colours = ColourModel.empty(pool.object_size).updated(bins, 0, 0, 1)
        self.model = ObjectModel(appearance, colours)
        coarse, reliability = self.local_search.coarse, self._reliability(firsts[0])
        self._mine(rng.random((len(coarse.down), len(coarse.across))), (0, 0), NEGATIVES // 2)
        for done in range(FIRST_ROUNDS):
            if done and done % 2 == 0:
                self._mine(coarse.scores(appearance.classifier())[..., 0], (0, 0), FIRST_NEGATIVES)
            appearance.boost(reliability, FIRST_RATE)
        appearance.rank()

    def find(self, frame: Bytes) -> Match:
        """The best match near where the object was heading."""
        pose = self.pose
        guess = Pose(pose.x + self._velocity[0], pose.y + self._velocity[1], *pose[2:])
        return self.local_search.find(frame, guess, *self.model)

    def observe(self, region: SearchRegion, pose: Pose) -> Observation:
        self._single.load(region, [pose])
        return Observation(self._single.codes(_ONLY_WINDOW)[0], self._single.colour_bins())

    def update(self, match: Match, observation: Observation) -> None:
        """Move to the match that `find` last gave, and learn from it."""
        pose, (appearance, colours) = match.pose, self.model
        self._velocity = (MOMENTUM * (pose.x - self.pose.x), MOMENTUM * (pose.y - self.pose.y))
        self.pose = pose
        self._skipped = match.score >= EASY_SCORE and not self._skipped
        if self._skipped:
            return
        offset = match.guess.offset_of(pose)
        self.model = ObjectModel(appearance, colours.updated(match.bins, *offset, COLOUR_RATE))
        appearance.add_positive(observation.codes)
        self._mine(match.scores, offset, HARD_NEGATIVES)
        appearance.boost(self._reliability(observation), LEARNING_RATE)
        self._updates += 1
        if self._updates % RANKING_INTERVAL == 0:
            appearance.rank()

    def restart(self, pose: Pose, model: ObjectModel) -> None:
        self.pose, self.model, self._velocity = pose, model, (0.0, 0.0)

    def correct(self, frame: Bytes, pose: Pose) -> None:
        """Move to a pose that is known to be right, and learn it as firmly as the first."""
        drifted = math.hypot(*self.pose.offset_of(pose)) > DRIFT
        self.pose, self.local_search = pose, LocalSearch(self._pool, pose)
        region, bins = self.local_search.load_coarse(frame, pose)
        observation, (appearance, colours) = self.observe(region, pose), self.model
        self.model = ObjectModel(appearance, colours.updated(bins, 0, 0, CORRECTION_COLOUR_RATE))
        if drifted:
            self._velocity = (0.0, 0.0)
            appearance.forget_tracked_positives()
        appearance.forget_negatives_like(observation.codes)
        appearance.add_positive(observation.codes, CORRECTION_WEIGHT)
        coarse, reliability = self.local_search.coarse, self._reliability(observation)
        for _ in range(CORRECTION_ROUNDS):
            self._mine(coarse.scores(appearance.classifier())[..., 0], (0, 0), HARD_NEGATIVES)
            appearance.boost(reliability, LEARNING_RATE)

    def _reliability(self, observation: Observation) -> Floats:
        """A weight for each feature, low where its blocks have the background's colours."""
        probabilities = self.model.colours.table.take(observation.bins.take(self._block_centres))
        weights = 0.05 + probabilities.sum(axis=0) / (9 * 255)
        return weights / np.sqrt((weights * weights).mean())

    def _mine(self, scores: Floats, offset: tuple[float, float], count: int) -> None:
        """Keep the hard negatives of the coarse grid, in which the object lies at `offset`."""
        coarse = self.local_search.coarse
        hardest = coarse.peaks_off_object(scores, offset, NEGATIVE_IOU, count, MINING_GAP)
        self.model.appearance.add_negatives(coarse.codes(hardest))
