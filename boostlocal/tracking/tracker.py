"""The tracker that users call: checks its input, and leaves the work to a preset."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.io.bit_depth import SteadyRange
from boostlocal.io.images import ImageLike, read_full_depth
from boostlocal.tracking.long_term import LongTermTracker
from boostlocal.tracking.poses import SMALLEST_SIDE, Box
from boostlocal.tracking.thesis import ThesisTracker

LARGEST_COORDINATE = 1e9

PRESETS: dict[str, type[LongTermTracker | ThesisTracker]] = {
    "default": LongTermTracker,
    "thesis": ThesisTracker,
}


@dataclass(frozen=True)
class Sighting:
    """Where the object is in one frame.

    Attributes
    ----------
    xywh
        Left, top, width and height in pixels: the best guess, also when the object is lost.
    score
        From 0, like the background, to 1, like the object as it was seen before.
    lost
        The object is hidden, has left, or is no longer recognised.
    """

    xywh: Box
    score: float
    lost: bool

    @property
    def xyxy(self) -> Box:
        x, y, width, height = self.xywh
        return x, y, x + width, y + height


class Tracker:
    """Follows the object in a box through the frames that come after `first_frame`.

    Parameters
    ----------
    first_frame
        A grey or RGB array, a Pillow image or a path.
    box
        (x, y, width, height) in pixels. At least 4 x 4 of them must lie in the frame.
    preset
        "default", or "thesis" for the plain method of the thesis.
    seed
        The same seed and frames give the same boxes.
    features, booster, criterion
        Plugins, by name.

    Attributes
    ----------
    latest : Sighting
        The result of the last update; at first, the given box.

    One tracker serves one thread at a time. The caller may reuse or draw on a frame afterwards.
    """

    latest: Sighting

    def __init__(
        self,
        first_frame: ImageLike,
        box: Sequence[float] | Array,
        *,
        preset: str = "default",
        seed: int = 0,
        features: str | Sequence[str] = "bbp",
        booster: str = "real",
        criterion: str = "margin",
    ) -> None:
        if preset not in PRESETS:
            raise ValueError(f"preset must be one of {', '.join(PRESETS)}; got {preset!r}")
        if operator.index(seed) < 0:
            raise ValueError(f"seed must be 0 or more, got {seed}")
        self._intensity = SteadyRange()
        frame = self._intensity.to_bytes(read_full_depth(first_frame))
        self._size = frame.shape[1], frame.shape[0]
        whole = _checked(box)
        visible = self._start_from(whole)
        method = Method.named(features, booster=booster, criterion=criterion)
        self._tracker = PRESETS[preset](frame, visible, method, np.random.default_rng(seed))

    def update(self, frame: ImageLike) -> Sighting:
        """Find the object in the next frame, which must be of the first one's size."""
        pixels = self._read(frame, self.latest)
        (x, y, width, height), score, lost = self._tracker.update(pixels)
        (left, wide), (top, high) = self._whole_in_visible
        box = (x + left * width, y + top * height, wide * width, high * height)
        self.latest = Sighting(box, min(max(score, 0.0), 1.0), lost)
        return self.latest

    def correct(self, frame: ImageLike, box: Sequence[float] | Array) -> Sighting:
        """Say that the object is in `box` (x, y, width, height), as a detector or a user saw it.

        Call it for the next frame in place of `update`, or after `update` for the same frame.
        The tracker moves there and learns that view, and still knows the earlier ones.
        """
        whole = _checked(box)
        pixels = self._read(frame, Sighting(whole, 1.0, False))
        self._tracker.correct(pixels, self._start_from(whole))
        return self.latest

    def _start_from(self, whole: Box) -> Box:
        """Take a box that the caller gave as the latest, and return its visible part."""
        visible = _visible_part(whole, self._size)
        # Only the visible part can be learnt. The rest is added again, in proportion.
        self._whole_in_visible = [
            ((whole[axis] - visible[axis]) / visible[2 + axis], whole[2 + axis] / visible[2 + axis])
            for axis in (0, 1)
        ]
        self.latest = Sighting(whole, 1.0, False)
        return visible

    def _read(self, frame: ImageLike, watched: Sighting) -> Bytes:
        pixels = self._intensity.to_bytes(read_full_depth(frame), watched=watched.xyxy)
        if pixels.shape[1::-1] != self._size:
            raise ValueError(
                f"the frame is {pixels.shape[1]}x{pixels.shape[0]}, but the first was "
                f"{self._size[0]}x{self._size[1]}; resize it, or start a new tracker"
            )
        return pixels


def _checked(box: Sequence[float] | Array) -> Box:
    try:
        x, y, width, height = np.asarray(box, np.float64).reshape(4).tolist()
    except (TypeError, ValueError):
        raise ValueError(f"a box is four numbers, x, y, width and height; got {box!r}") from None
    if not all(abs(value) <= LARGEST_COORDINATE for value in (x, y, width, height)):
        raise ValueError(f"a box needs finite numbers up to {LARGEST_COORDINATE:g}, got {box!r}")
    if width <= 0 or height <= 0:
        raise ValueError(f"the box is empty: its width is {width:g} and its height {height:g}")
    return x, y, width, height


def _visible_part(box: Box, size: Size) -> Box:
    x, y = max(box[0], 0.0), max(box[1], 0.0)
    width = min(box[2] - (x - box[0]), size[0] - x)
    height = min(box[3] - (y - box[1]), size[1] - y)
    if width <= 0 or height <= 0:
        raise ValueError(
            f"the box {','.join(f'{value:g}' for value in box)} lies outside the "
            f"{size[0]}x{size[1]} frame; give x, y, width and height in pixels"
        )
    if min(width, height) < SMALLEST_SIDE:
        raise ValueError(
            f"the box is too small: {width:g}x{height:g} pixels of it lie in the frame, "
            f"and at least {SMALLEST_SIDE}x{SMALLEST_SIDE} are needed"
        )
    return x, y, width, height
