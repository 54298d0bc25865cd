"""One progress bar for a whole run, and the lines that are printed above it."""

import sys
from typing import Self

from tqdm import tqdm


class Progress:
    """Writes to standard error if `shown`. The work is counted from 0 to 1."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._start = self._share = 0.0

    def __enter__(self) -> Self:
        self._bar = tqdm(
            total=1.0,
            bar_format="{desc:<24}{percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left",
            disable=not self._shown,
            smoothing=0,
            miniters=0,
            mininterval=0.1 if sys.stderr.isatty() else 5,  # A log needs few lines.
        )
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is None:
            self._start, self._share = 1.0, 0.0
            self.begin("Trained", 0)
        self._bar.close()

    def begin(self, name: str, share: float) -> None:
        """End the part of the run before, and begin one that takes this share of the whole."""
        self._start, self._share = self._start + self._share, share
        self._bar.set_description_str(name, refresh=False)
        self.reach(0)

    def reach(self, done: float) -> None:
        """Say how much of the present part is done, from 0 to 1."""
        self._bar.update(min(self._start + done * self._share, 1) - self._bar.n)

    def say(self, message: str) -> None:
        if self._shown:
            tqdm.write(message, sys.stderr)
