"""The default tracker: a follower, an older memory that judges it, and a search when it is lost.

A follower soon learns whatever covers the object, so its own score says little. The judge is its
memory of a moment ago. Once the object is lost the judge is frozen and searches the frame, while
the follower carries on, in case the object has only changed.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from boostlocal.core.arrays import Bytes
from boostlocal.plugin import Method
from boostlocal.tracking.follower import Follower, Glimpse, Memory
from boostlocal.tracking.lookout import Match
from boostlocal.tracking.poses import Box, Pose
from boostlocal.tracking.stencil import Stencil
from boostlocal.tracking.sweep import Sweep, tiles_from

JUDGE_INTERVAL = 8  # The judge is between one and two intervals old.
COLOUR_SUPPORT = 0.3
LOST = 0.3
RECOGNISED = 0.55  # Of the follower's place, colour included.
FOUND = 0.5  # Of a place in the sweep.
SWEEP_FEATURES = 64
EAGER_FRAMES = 60  # For so long after a loss the sweep goes fast.
EAGER_TILES = 3


class Pursuit:
    def __init__(self, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> None:
        stencil = Stencil.drawn(frame, box, method, rng)
        self._body, self._sweep = stencil.body, Sweep(stencil)
        self._follower = Follower(frame, Pose.of_box(box, stencil.body), stencil, method, rng)
        self._judges = deque([self._follower.memory.copy()], maxlen=2)
        self._last_seen = self._follower.pose
        self._tiles: Iterator[Pose] | None = None  # Only while the object is lost.
        self._age = 0  # Frames since it was lost or found.

    def update(self, frame: Bytes) -> tuple[Box, float, bool]:
        follower = self._follower
        match = follower.find(frame)
        glimpse = follower.glimpse(match.view, match.pose)
        score = min(match.score, _recognition(self._judges[0], glimpse))
        self._age += 1
        if self._tiles is None and score < LOST:
            if match.score < LOST:  # It vanished at once, so the latest memory is still clean.
                self._judges[0] = follower.memory.copy()
            self._tiles, self._age = tiles_from(self._last_seen, frame.shape[1::-1]), 0
        elif self._tiles is not None and score >= RECOGNISED:
            self._resume()
        follower.accept(match, glimpse)
        if self._tiles is not None and (found := self._search(frame, self._tiles)):
            follower.restart(found.pose, self._judges[0].copy())
            self._resume()
            score = found.score
        if self._tiles is None:
            self._last_seen = follower.pose
            if self._age % JUDGE_INTERVAL == JUDGE_INTERVAL - 1:
                self._judges.append(follower.memory.copy())
        return follower.pose.box(self._body), score, self._tiles is not None

    def _resume(self) -> None:
        self._judges = deque([self._judges[0]], maxlen=2)
        self._tiles, self._age = None, 0

    def _search(self, frame: Bytes, tiles: Iterator[Pose]) -> Match | None:
        """Sweep on, and look closely at the best place."""
        appearance, colours = self._judges[0]
        classifier = appearance.classifier(SWEEP_FEATURES)
        chosen = list(islice(tiles, EAGER_TILES if self._age < EAGER_FRAMES else 1))
        if self._age < EAGER_FRAMES:  # Most objects come back near where they went.
            chosen.append(self._last_seen)
        hint, place = max(self._sweep.best_in(frame, tile, classifier, colours) for tile in chosen)
        if hint < FOUND:
            return None
        match = self._follower.lookout.find(frame, place, appearance, colours)
        return match if match.score >= FOUND else None


def _recognition(judge: Memory, glimpse: Glimpse) -> float:
    """The judge's score. Familiar colours make up for a pattern that has changed."""
    familiarity = judge.colours.familiarity(glimpse.bins)
    return judge.appearance.score(glimpse.codes) + COLOUR_SUPPORT * familiarity
