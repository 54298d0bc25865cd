"""Reads the photos of a training run as they are needed, and keeps as many as memory allows."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Bytes
from boostlocal.io.images import read_halved
from boostlocal.io.photos import Photo

_BUDGET = 500 << 20


class ImageCache:
    """Gives photos as channels, halved `octave` times where the objects are large.

    Photos are read in cycles, so the first that fit are kept: dropping the oldest would always
    drop the next one needed.
    """

    def __init__(self, colour: bool, octave: int = 0) -> None:
        self.colour, self.octave = colour, octave
        self._kept: dict[Photo, tuple[Bytes, float]] = {}
        self._changes: dict[Photo, tuple[Callable[[Bytes], Bytes], ...]] = {}
        self._spare = _BUDGET
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ImageCache, (self.colour, self.octave)

    def grey_copy(self, photo: Photo) -> Photo:
        """A copy of the photo that this cache, in this process, gives without its colour."""
        return self._copy(photo, _without_colour)

    def turned_copy(self, background: Photo, turns: int) -> Photo:
        """As `grey_copy`, but turned by some right angles. The photo must have no box."""
        return self._copy(background, lambda channels: np.rot90(channels, turns, (1, 2)).copy())

    def read(self, photo: Photo) -> tuple[Bytes, float]:
        """The photo's channels, and the factor from its own pixels to theirs."""
        if photo in self._kept:
            return self._kept[photo]
        image, halvings = read_halved(photo.image, self.octave)
        channels = pixels.to_channels(image, self.colour)
        for change in self._changes.get(photo, ()):
            channels = change(channels)
        more = int(np.clip(min(channels.shape[1:]).bit_length() - 7, 0, self.octave - halvings))
        found = pixels.octaves_of(channels, more)[-1], 0.5 ** (halvings + more)
        with self._lock:
            if found[0].nbytes <= self._spare:
                self._spare -= found[0].nbytes
                self._kept[photo] = found
        return found

    def _copy(self, photo: Photo, change: Callable[[Bytes], Bytes]) -> Photo:
        copy = replace(photo)
        self._changes[copy] = (*self._changes.get(photo, ()), change)
        return copy


def _without_colour(channels: Bytes) -> Bytes:
    channels[1:] = pixels.NEUTRAL_CHROMA
    return channels
