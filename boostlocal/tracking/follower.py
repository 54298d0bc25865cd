"""Follows the object from frame to frame, and learns its look on the way."""

from typing import NamedTuple

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.blocks import corners_of
from boostlocal.tracking.appearance import NEGATIVES, Appearance
from boostlocal.tracking.colours import Colours
from boostlocal.tracking.fields import Field
from boostlocal.tracking.lookout import Lookout, Match
from boostlocal.tracking.poses import Pose, View
from boostlocal.tracking.stencil import Stencil

# The growth, stretch and turn of the first frame's positives. One view alone is learnt by heart.
FIRST_SHAPES = ((0, 0, 0), (0, 0, 0.15), (0, 0, -0.15), (0.06, 0, 0), (-0.06, 0, 0))
FIRST_ROUNDS = 24
RATE = 0.2  # The share of each new fit in the tables.
MINED = 8
NEGATIVE_OVERLAP = 0.3
MINING_GAP = 3
COLOUR_RATE = 0.05
WELL_KNOWN = 0.8  # Of views that score this, only every other one is learnt.
RANKING_INTERVAL = 16
MOMENTUM = 0.5
_ONLY_WINDOW = np.zeros(1, np.int64)


class Memory(NamedTuple):
    """All that has been learnt of the object."""

    appearance: Appearance
    colours: Colours

    def copy(self) -> "Memory":
        return Memory(self.appearance.copy(), self.colours)


class Glimpse(NamedTuple):
    """One window's codes and its pixels' colour bins."""

    codes: Bytes
    bins: Array


class Follower:
    """Never doubts: it takes the best match nearby for the object, and learns from it."""

    def __init__(
        self, frame: Bytes, pose: Pose, stencil: Stencil, method: Method, rng: np.random.Generator
    ) -> None:
        self.pose, self.lookout = pose, Lookout(stencil, pose)
        self._velocity, self._lessons, self._rested = (0.0, 0.0), 0, False
        self._single = Field(stencil)
        centres = corners_of(stencil.comparisons) + stencil.comparisons[:, None, 1:3] // 2
        self._block_centres = ((centres + 1) @ (1, self._single.size[0])).T.copy()

        view, bins = self.lookout.survey(frame, pose)
        firsts = [self.glimpse(view, pose.reshaped(*shape)) for shape in FIRST_SHAPES]
        codes = np.array([first.codes for first in firsts])
        appearance = Appearance(codes, method.booster, method.criterion, stencil.diversity)
        self.memory = Memory(appearance, Colours.unknown(stencil.body).after(bins, 0, 0, 1))
        wide, reliability = self.lookout.wide, self._reliability(firsts[0])
        self._mine(rng.random((len(wide.down), len(wide.across))), (0, 0), NEGATIVES // 2)
        for done in range(FIRST_ROUNDS):
            appearance.boost(reliability, max(0.1, 0.5 / (done + 2)))
            if done % 2:
                self._mine(wide.scores(appearance.classifier())[..., 0], (0, 0), MINED)
        appearance.rank()

    def find(self, frame: Bytes) -> Match:
        """The best match near where the object was heading."""
        pose = self.pose
        guess = Pose(pose.x + self._velocity[0], pose.y + self._velocity[1], *pose[2:])
        return self.lookout.find(frame, guess, *self.memory)

    def glimpse(self, view: View, pose: Pose) -> Glimpse:
        self._single.load(view, [pose])
        return Glimpse(self._single.codes(_ONLY_WINDOW)[0], self._single.colour_bins())

    def accept(self, match: Match, glimpse: Glimpse) -> None:
        """Move to the lookout's latest match, and learn from it."""
        pose, (appearance, colours) = match.pose, self.memory
        self._velocity = (MOMENTUM * (pose.x - self.pose.x), MOMENTUM * (pose.y - self.pose.y))
        self.pose = pose
        self._rested = match.score >= WELL_KNOWN and not self._rested
        if self._rested:
            return
        offset = match.guess.offset_of(pose)
        self.memory = Memory(appearance, colours.after(match.bins, *offset, COLOUR_RATE))
        appearance.add_positive(glimpse.codes)
        self._mine(match.scores, offset, MINED)
        appearance.boost(self._reliability(glimpse), RATE)
        self._lessons += 1
        if self._lessons % RANKING_INTERVAL == 0:
            appearance.rank()

    def restart(self, pose: Pose, memory: Memory) -> None:
        self.pose, self.memory, self._velocity = pose, memory, (0.0, 0.0)

    def _reliability(self, glimpse: Glimpse) -> Floats:
        """A weight for each feature, low where its blocks have the background's colours."""
        chances = self.memory.colours.table.take(glimpse.bins.take(self._block_centres))
        weights = 0.05 + chances.sum(axis=0) / (9 * 255)
        return weights / np.sqrt((weights * weights).mean())

    def _mine(self, scores: Floats, offset: tuple[float, float], count: int) -> None:
        """Remember the hardest windows of the wide field, in which the object lies at `offset`."""
        wide = self.lookout.wide
        hardest = wide.peaks_off(scores, offset, NEGATIVE_OVERLAP, count, MINING_GAP)
        self.memory.appearance.add_negatives(wide.codes(hardest))
