"""Decides whether the follower is still on the object.

A follower soon learns whatever covers the object, so its own score says little. The judge is
the follower's memory of a moment ago, which is frozen for as long as the object is lost.
"""

from boostlocal.tracking.follower import Glimpse, Memory

INTERVAL = 6  # The judge's memory is between one and two intervals old.
LOST = 0.3
RECOGNISED = 0.42
COLOUR_SUPPORT, GREY_SUPPORT = 0.3, 0.1  # What familiar colours add to the patterns' score.
FAMILIAR = 0.7
PATIENCE = 10


class Judge:
    """`age` counts the frames since the object was last lost or found."""

    def __init__(self, memory: Memory, colour: bool) -> None:
        self._support = COLOUR_SUPPORT if colour else GREY_SUPPORT
        self.memory = self._next = memory.copy()
        self.lost, self.age = False, 0
        self.unbroken = True  # Whether the follower has had good matches throughout this loss.

    def review(self, glimpse: Glimpse, own_score: float, latest: Memory) -> float:
        """Score what the follower found, before its `latest` memory learns from it."""
        familiarity = self.memory.colours.familiarity(glimpse.bins)
        recognition = self.memory.appearance.score(glimpse.codes) + self._support * familiarity
        score = min(own_score, recognition)
        self.age += 1
        self.unbroken = own_score >= LOST and (self.unbroken or not self.lost)
        if not self.lost and score < LOST:
            if not self.unbroken:  # It vanished at once, so the latest memory is still clean.
                self.memory = latest.copy()
            self.lost, self.age = True, 0
        elif not self.lost and self.age % INTERVAL == 0:
            self.memory, self._next = self._next, latest.copy()
        elif self.lost and score >= RECOGNISED:
            self.resume()
        elif self.lost and self.unbroken and self.age > PATIENCE and familiarity > FAMILIAR:
            self.memory = latest.copy()  # The object was never hidden: it turned or bent.
            self.resume()
            return own_score
        return score

    def resume(self) -> None:
        self._next, self.lost, self.age = self.memory, False, 0
