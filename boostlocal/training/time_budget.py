"""Shares a time budget out among the cascades of a run."""

import math
from collections.abc import Callable
from time import monotonic

_SHARE_FOR_BOOSTING = 0.85  # The rest is for calibration.


class TimeBudget:
    def __init__(self, budget: float | None) -> None:
        if budget is not None and not budget > 0:
            raise ValueError(f"time_budget must be a positive number of seconds, got {budget}")
        self._end = monotonic() + (math.inf if budget is None else budget)

    def share(self, cascades_left: int) -> Callable[[], bool]:
        """Start one cascade's time, and give a function that tells when it has run out."""
        now = monotonic()
        deadline = now + _SHARE_FOR_BOOSTING * (self._end - now) / cascades_left
        return lambda: monotonic() > deadline

    def is_over(self) -> bool:
        return monotonic() > self._end
