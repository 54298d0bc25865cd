"""The progress of a whole run: one bar on a terminal, and plain lines in a log."""

import sys
import time
from typing import Self

from tqdm import tqdm

_BAR = "{desc:<24}{percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"
_LINE = "{desc}: {percentage:.0f}%, {elapsed} so far, {remaining} left"
_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Writes to standard error if `shown`. The work is counted from 0 to 1."""

    def __init__(self, shown: bool) -> None:
        self._shown, self._is_log = shown, shown and not sys.stderr.isatty()
        self._name = ""
        self._start = self._share = 0.0

    def __enter__(self) -> Self:
        self._began = self._last_line = time.monotonic()
        hidden = self._is_log or not self._shown
        self._bar = tqdm(total=1.0, bar_format=_BAR, disable=hidden, smoothing=0, miniters=0)
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is None:
            self._start, self._share = 1.0, 0.0
            self._last_line = -_SECONDS_BETWEEN_LINES  # A log always gets the total time.
            self.begin("Trained", 0)
        self._bar.close()

    def begin(self, name: str, share: float) -> None:
        """End the part of the run before, and begin one that takes this share of the whole."""
        self._name, self._start, self._share = name, self._start + self._share, share
        self._bar.set_description_str(name, refresh=False)
        self.reach(0)

    def reach(self, done: float) -> None:
        """Say how much of the present part is done, from 0 to 1."""
        whole, now = min(self._start + done * self._share, 1), time.monotonic()
        self._bar.update(whole - self._bar.n)
        if self._is_log and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line, elapsed = now, now - self._began
            self.say(tqdm.format_meter(whole, 1, elapsed, prefix=self._name, bar_format=_LINE))

    def say(self, message: str) -> None:
        if self._shown:
            tqdm.write(message, sys.stderr)
