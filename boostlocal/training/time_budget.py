"""Shares a time budget out among the parts of a run."""

import math
from collections.abc import Callable
from time import monotonic


class TimeBudget:
    def __init__(self, budget: float | None) -> None:
        if budget is not None and not budget > 0:
            raise ValueError(f"time_budget must be a positive number of seconds, got {budget}")
        self._end = monotonic() + (math.inf if budget is None else budget)

    def share(self, share: float) -> Callable[[], bool]:
        """Start on a share of the time left, and give a function that tells when it has run out."""
        now = monotonic()
        deadline = now + share * (self._end - now)
        return lambda: monotonic() > deadline

    def seconds_left(self) -> float:
        return self._end - monotonic()

    def is_over(self) -> bool:
        return monotonic() > self._end
