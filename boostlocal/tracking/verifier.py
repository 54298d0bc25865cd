"""Decides whether the short-term tracker is still on the object.

That tracker soon learns whatever covers the object, so its own score says little. The verifier
scores its match with a delayed copy of the model, which stays frozen while the object is lost.
"""

from boostlocal.tracking.short_term import ObjectModel, Observation

INTERVAL = 6  # In frames. The delayed model is between one and two intervals old.
LOST_SCORE = 0.3
FOUND_SCORE = 0.42
COLOUR_WEIGHT, GREY_WEIGHT = 0.3, 0.1  # The weight of colour similarity in the score.
SAME_COLOURS = 0.7
PATIENCE = 10  # Frames of good matches, after which a loss is put down to a change of appearance.


class Verifier:
    """`age` counts the frames since the object was last lost or found."""

    def __init__(self, model: ObjectModel, colour: bool) -> None:
        self._colour_weight = COLOUR_WEIGHT if colour else GREY_WEIGHT
        self.model = self._next = model.copy()
        self.lost, self.age = False, 0
        self.matching = True  # Whether the tracker has had good matches throughout this loss.

    def verify(self, observation: Observation, match_score: float, latest: ObjectModel) -> float:
        """Score the short-term tracker's match, before its `latest` model learns from it."""
        similarity = self.model.colours.similarity(observation.bins)
        delayed_score = self.model.appearance.score(observation.codes)
        score = min(match_score, delayed_score + self._colour_weight * similarity)
        self.age += 1
        self.matching = match_score >= LOST_SCORE and (self.matching or not self.lost)
        if not self.lost and score < LOST_SCORE:
            if not self.matching:  # It vanished at once, so no occluder has been learnt.
                self.model = latest.copy()
            self.lost, self.age = True, 0
        elif not self.lost and self.age % INTERVAL == 0:
            self.model, self._next = self._next, latest.copy()
        elif self.lost and score >= FOUND_SCORE:
            self.resume()
        elif self.lost and self.matching and self.age > PATIENCE and similarity > SAME_COLOURS:
            self.model = latest.copy()  # The object was never hidden: it turned or bent.
            self.resume()
            return match_score
        return score

    def resume(self) -> None:
        self._next, self.lost, self.age = self.model, False, 0
