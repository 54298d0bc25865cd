"""The frame, which every kind of source gives, and what its readers and writers share."""

from collections.abc import Iterator
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple

from boostlocal.core.arrays import Array
from boostlocal.io.images import ImageFile, read_pages

USUAL_RATE = Fraction(30)


class VideoError(ValueError):
    """A video, a stream or a folder of frames cannot be read or written."""


class Frame(NamedTuple):
    """One picture of a sequence, and what its source says about timing.

    Attributes
    ----------
    pixels
        Upright grey or RGB, at the source's bit depth.
    time, duration
        Seconds since the first frame, and for which this one is shown; None if unknown.
    rate, total
        The whole sequence's nominal frames per second, and its number of frames if known.
    """

    pixels: Array
    time: float | None = None
    duration: float | None = None
    rate: Fraction = USUAL_RATE
    total: int | None = None


def page_frames(image: ImageFile) -> Iterator[Frame]:
    """The pages of an image file. Only an animation's have times."""
    time = 0.0
    for pixels, duration in read_pages(image):
        yield Frame(pixels, time if duration or time else None, duration)
        time += duration or 0


def pyav() -> Any:
    try:
        return import_module("av")
    except ImportError as error:
        raise ImportError(
            "videos, streams and cameras need PyAV: run `pip install av`, which is the extra "
            "`video`. A folder of frames can be read without it."
        ) from error
