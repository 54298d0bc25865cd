"""The default tracker: a follower, a judge of its work, and a search when the object is lost.

The follower carries on during a loss, in case the object has only changed.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from boostlocal.core.arrays import Bytes
from boostlocal.plugin import Method
from boostlocal.tracking.follower import Follower
from boostlocal.tracking.judge import Judge
from boostlocal.tracking.lookout import Match
from boostlocal.tracking.poses import Box, Pose
from boostlocal.tracking.stencil import SIDE, Stencil
from boostlocal.tracking.sweep import Sweep, tiles_from

FOUND = 0.5  # The least score of a place in the sweep.
RIVAL_LEAD = 0.15  # It must also beat by this much whatever else has looked like the object,
CERTAIN = 0.8  # unless it scores this.
RIVAL_FADING = 0.95  # In each interval.
SCOUTING_INTERVAL = 8
LEAP, LEAP_FRAMES = 1.5 * SIDE, 4  # What turns up this far away, this soon, was there before.
EAGER_FRAMES = 60  # For so long after a loss the sweep goes fast.
EAGER_TILES = 2
_ROUGH = 0.7  # A place that the sweep has not yet aligned reaches about this share of its score.


class Pursuit:
    def __init__(self, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> None:
        stencil = Stencil.drawn(frame, box, method, rng)
        self._body, self._sweep, self._rng = stencil.body, Sweep(stencil), rng
        self._last_seen = Pose.of_box(box, stencil.body)
        self._follower = Follower(frame, self._last_seen, stencil, method, rng)
        self._rival_score = 0.0
        self._scout(frame, self._last_seen)
        self._judge = Judge(self._follower.memory, stencil.colour)
        self._tiles: Iterator[Pose] = iter(())

    def update(self, frame: Bytes) -> tuple[Box, float, bool]:
        follower, judge = self._follower, self._judge
        match = follower.find(frame)
        glimpse = follower.glimpse(match.view, match.pose)
        score = judge.review(glimpse, match.score, follower.memory)
        follower.accept(match, glimpse)
        if judge.lost and (found := self._search(frame)):
            follower.restart(found.pose, judge.memory.copy())
            judge.resume()
            score = found.score
        if not judge.lost:
            self._last_seen = follower.pose
            turn, phase = divmod(judge.age + 1, SCOUTING_INTERVAL)
            if phase == 0:  # In turn the object's surroundings and a random place.
                x, y = self._rng.uniform(0, frame.shape[1::-1]).tolist()
                self._scout(frame, follower.pose if turn % 2 else follower.pose._replace(x=x, y=y))
        return follower.pose.box(self._body), score, judge.lost

    def _scout(self, frame: Bytes, tile: Pose) -> None:
        """While the object is in sight, learn what else looks like it, and how much."""
        memory = self._follower.memory
        rivals = self._sweep.rivals_in(frame, tile, memory, self._last_seen)
        best = max(memory.appearance.score(codes) for codes in rivals)
        self._rival_score = max(best, RIVAL_FADING * self._rival_score)
        memory.appearance.add_negatives(rivals)

    def _search(self, frame: Bytes) -> Match | None:
        """Sweep on, and look closely at the best place."""
        memory, age = self._judge.memory, self._judge.age
        if age == 0:
            self._tiles = tiles_from(self._last_seen, (frame.shape[1], frame.shape[0]))
        tiles = list(islice(self._tiles, EAGER_TILES if age < EAGER_FRAMES else 1))
        if age < EAGER_FRAMES and age % 2 == 0:  # Most objects come back near where they went.
            tiles.append(self._last_seen)
        hint, place = max(self._sweep.best_in(frame, tile, memory) for tile in tiles)
        if hint < _ROUGH * self._needed():
            return None
        match = self._follower.lookout.find(frame, place, *memory)
        if age < LEAP_FRAMES and math.hypot(*self._last_seen.offset_of(match.pose)) > LEAP:
            self._rival_score = max(self._rival_score, match.score * (match.score < CERTAIN))
        return match if match.score >= self._needed() else None

    def _needed(self) -> float:
        return min(max(FOUND, self._rival_score + RIVAL_LEAD), CERTAIN)
