"""The default, long-term tracker: a short-term tracker, a verifier and a re-detector.

The short-term tracker carries on during a loss, in case the object has only changed. Distractors
are other things that look like the object, and must not be taken for it.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Bytes
from boostlocal.tracking.feature_pool import SIDE, FeaturePool
from boostlocal.tracking.local_search import Match
from boostlocal.tracking.poses import Box, Pose
from boostlocal.tracking.redetector import TILE_REACH, Redetector, tiles_from
from boostlocal.tracking.short_term import ShortTermTracker
from boostlocal.tracking.verifier import Verifier

# A re-detection needs LEAST_SCORE, and a margin over the best distractor unless it is CERTAIN.
LEAST_SCORE, DISTRACTOR_MARGIN, CERTAIN = 0.5, 0.15, 0.9
DISTRACTOR_INTERVAL = 6  # Frames between two searches for distractors.
DISTRACTOR_DECAY = 0.96  # The best distractor's score shrinks by this factor in each interval.
DISTRACTOR_SHARE = 0.5  # A place that had this share of its score before the loss is a distractor.
STATIC_FRAMES = 4  # For so long after a loss, distractors are taken not to have moved.
FAST_FRAMES = 60  # For so long after a loss, the re-detector scans more tiles in each frame.
FAST_TILES, SLOW_TILES = 6, 2  # A third of these while the short-term tracker still matches.
_GROWTHS = (0, 0.1, -0.1, 0.2, -0.2)
_REFINEMENTS = 3
_UNALIGNED_SHARE = 0.6  # A window has about this share of its score before a local search.
# Four tiles around the object. They reach furthest sideways, where distractors tend to stand.
_SURROUNDINGS = [(x * TILE_REACH[0], y * TILE_REACH[1] / 2) for y in (-1, 1) for x in (-1, 1)]


class LongTermTracker:
    def __init__(self, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> None:
        pool = FeaturePool.draw(frame, box, method, rng)
        self._object_size, self._redetector = pool.object_size, Redetector(pool)
        self._last_seen = Pose.of_box(box, pool.object_size)
        self._short_term = ShortTermTracker(frame, self._last_seen, pool, method, rng)
        self._distractor_score = 0.0
        self._surroundings = cycle(_SURROUNDINGS)
        self._unscanned = len(_SURROUNDINGS)
        self._before = frame.copy(), self._last_seen
        self._verifier = Verifier(self._short_term.model, pool.colour)
        self._tiles: Iterator[Pose] = iter(())

    def update(self, frame: Bytes) -> tuple[Box, float, bool]:
        """The box, its score, and whether the object is lost."""
        short_term, verifier = self._short_term, self._verifier
        match = short_term.find(frame)
        observation = short_term.observe(match.region, match.pose)
        score = verifier.verify(observation, match.score, short_term.model)
        short_term.update(match, observation)
        # The first frame's surroundings are scanned a tile in each frame, so that starting is
        # quick. A loss needs them all at once.
        for _ in range(self._unscanned if verifier.lost else min(self._unscanned, 1)):
            self._learn_distractors(*self._before)
            self._unscanned -= 1
        if verifier.lost and (found := self._redetect(frame)):
            short_term.restart(found.pose, verifier.model.copy())
            verifier.resume()
            score = found.score
        if not verifier.lost:
            self._last_seen = short_term.pose
            if (verifier.age + 1) % DISTRACTOR_INTERVAL == 0:
                self._learn_distractors(frame, short_term.pose)
                self._before = frame.copy(), short_term.pose
        return short_term.pose.box(self._object_size), score, verifier.lost

    def correct(self, frame: Bytes, box: Box) -> None:
        """Go on from a box that is known to be right."""
        short_term, pose = self._short_term, Pose.of_box(box, self._object_size)
        if self._verifier.lost:  # The latest model has learnt whatever covered the object.
            short_term.restart(self._last_seen, self._verifier.model.copy())
        short_term.correct(frame, pose)
        self._last_seen, self._before = pose, (frame.copy(), pose)
        self._verifier.model = short_term.model.copy()
        self._verifier.resume()

    def _learn_distractors(self, frame: Bytes, object_: Pose) -> None:
        """Learn what looks like the object, and how much, in the next tile around it."""
        model, tile = self._short_term.model, object_.moved(*next(self._surroundings))
        distractors = self._redetector.distractors_in(frame, tile, model, object_)
        best = max(model.appearance.score(codes) for codes in distractors)
        self._distractor_score = max(best, DISTRACTOR_DECAY * self._distractor_score)
        model.appearance.add_negatives(distractors)

    def _redetect(self, frame: Bytes) -> Match | None:
        """Scan the next few tiles, and search locally around the best window."""
        model, age = self._verifier.model, self._verifier.age
        if age == 0:
            self._tiles = tiles_from(self._last_seen, (frame.shape[1], frame.shape[0]))
        count = FAST_TILES if age < FAST_FRAMES else SLOW_TILES
        count = math.ceil(count / 3) if self._verifier.matching else count
        tiles = list(islice(self._tiles, count))
        if age < FAST_FRAMES and age % 2 == 0:  # Most objects come back near where they went.
            tiles.append(self._last_seen)
        rough_score, place = max(self._redetector.best_in(frame, tile, model) for tile in tiles)
        if rough_score < _UNALIGNED_SHARE * self._threshold():
            return None
        match = self._match_near(frame, place)
        if match.score < self._threshold():
            return None
        # Fit again from the last known size: at another, a part may pass for the whole object.
        place = self._last_seen._replace(x=match.pose.x, y=match.pose.y)
        for _ in range(_REFINEMENTS):
            match = max(match, self._match_near(frame, place), key=lambda one: one.score)
            place = match.pose
        if not self._was_there_before(match):
            return match
        if age < STATIC_FRAMES:  # Remember its score, in case it moves later.
            self._distractor_score = max(self._distractor_score, match.score)
        return None

    def _was_there_before(self, match: Match) -> bool:
        """Whether much the same was in that place while the object was still seen elsewhere."""
        frame, pose = self._before
        earlier = self._match_near(frame, match.pose)
        apart = math.hypot(*pose.offset_of(earlier.pose)) > SIDE
        return apart and earlier.score > DISTRACTOR_SHARE * match.score

    def _match_near(self, frame: Bytes, place: Pose) -> Match:
        """The delayed model's best match near a place, at the size that suits it best."""
        short_term, (appearance, colours) = self._short_term, self._verifier.model
        region = short_term.local_search.region(frame, place)
        poses = [place.reshaped(growth) for growth in _GROWTHS]
        best = max(poses, key=lambda pose: appearance.score(short_term.observe(region, pose).codes))
        return short_term.local_search.find(frame, best, appearance, colours)

    def _threshold(self) -> float:
        return min(max(LEAST_SCORE, self._distractor_score + DISTRACTOR_MARGIN), CERTAIN)
