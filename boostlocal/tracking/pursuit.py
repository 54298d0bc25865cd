"""The default tracker: a follower, a judge of its work, and a search when the object is lost.

The follower carries on during a loss, in case the object has only changed.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Bytes
from boostlocal.tracking.follower import Follower
from boostlocal.tracking.judge import Judge
from boostlocal.tracking.lookout import Match
from boostlocal.tracking.poses import Box, Pose
from boostlocal.tracking.stencil import SIDE, Stencil
from boostlocal.tracking.sweep import TILE_REACH, Sweep, tiles_from

FOUND = 0.5  # The least score of a place in the sweep.
RIVAL_LEAD = 0.15  # It must also beat by this much whatever else has looked like the object,
CERTAIN = 0.9  # unless it scores this.
RIVAL_FADING = 0.96  # In each interval.
ALIKE = 0.5  # A place that had this share of its score before the loss holds a look-alike.
SCOUTING_INTERVAL = 6
FIRST_FRAMES = 4  # Of a loss.
EAGER_FRAMES = 60  # For so long after a loss the sweep goes fast.
EAGER_TILES, LATER_TILES = 6, 2  # In each frame; a third of that if it may only have changed.
_GROWTHS = (0, 0.1, -0.1, 0.2, -0.2)
_POLISHING = 3
_ROUGH = 0.6  # A place that the sweep has not yet aligned reaches about this share of its score.
# Four tiles that cover all near the object, most of all beside it, where its like tend to stand.
_SURROUNDINGS = [(x * TILE_REACH[0], y * TILE_REACH[1] / 2) for y in (-1, 1) for x in (-1, 1)]


class Pursuit:
    def __init__(self, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> None:
        stencil = Stencil.drawn(frame, box, method, rng)
        self._body, self._sweep = stencil.body, Sweep(stencil)
        self._last_seen = Pose.of_box(box, stencil.body)
        self._follower = Follower(frame, self._last_seen, stencil, method, rng)
        self._rival_score = 0.0
        self._rounds = cycle(_SURROUNDINGS)
        for offset in _SURROUNDINGS:
            self._scout(frame, self._last_seen.moved(*offset))
        self._before = frame.copy(), self._last_seen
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
            if (judge.age + 1) % SCOUTING_INTERVAL == 0:
                self._scout(frame, follower.pose.moved(*next(self._rounds)))
                self._before = frame.copy(), follower.pose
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
        count = EAGER_TILES if age < EAGER_FRAMES else LATER_TILES
        tiles = list(islice(self._tiles, math.ceil(count / 3) if self._judge.unbroken else count))
        if age < EAGER_FRAMES and age % 2 == 0:  # Most objects come back near where they went.
            tiles.append(self._last_seen)
        hint, place = max(self._sweep.best_in(frame, tile, memory) for tile in tiles)
        if hint < _ROUGH * self._needed():
            return None
        match = self._inspect(frame, place)
        if match.score < self._needed():
            return None
        # A poor fit would be learnt and kept, and a part may pass for the whole at another size.
        place = self._last_seen._replace(x=match.pose.x, y=match.pose.y)
        for _ in range(_POLISHING):
            match = max(match, self._inspect(frame, place), key=lambda one: one.score)
            place = match.pose
        if not self._was_there_before(match):
            return match
        if age < FIRST_FRAMES:  # Later on it may have moved, and then only its score gives it away.
            self._rival_score = max(self._rival_score, match.score)
        return None

    def _was_there_before(self, match: Match) -> bool:
        """Whether much the same was in that place while the object was still seen elsewhere."""
        frame, pose = self._before
        earlier = self._inspect(frame, match.pose)
        apart = math.hypot(*pose.offset_of(earlier.pose)) > SIDE
        return apart and earlier.score > ALIKE * match.score

    def _inspect(self, frame: Bytes, place: Pose) -> Match:
        """The judge's match near a place, at the size that suits it best."""
        follower, (appearance, colours) = self._follower, self._judge.memory
        view = follower.lookout.view(frame, place)
        poses = [place.reshaped(growth) for growth in _GROWTHS]
        best = max(poses, key=lambda pose: appearance.score(follower.glimpse(view, pose).codes))
        return follower.lookout.find(frame, best, appearance, colours)

    def _needed(self) -> float:
        return min(max(FOUND, self._rival_score + RIVAL_LEAD), CERTAIN)
