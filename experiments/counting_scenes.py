"""Videos in which the number of objects is known: belts, panned photos, and clips side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import boostlocal
from boostlocal.core.arrays import Bytes, Floats
from boostlocal.io.images import read_pixels
from boostlocal.io.video import read_frames
from boostlocal.shapes import scene

# Each frame comes with the boxes of all the video's objects, whether they are in view or not.
Video = Iterator[tuple[Bytes, Floats]]

HIDDEN_FRAMES = 10
_BELT = (400, 200)
_SIGN = 40
_WINDOW_WIDTH = 400
_GREY = 110


@dataclass(frozen=True)
class Motion:
    """How things move. `speed` is the share of an object's size that it travels in a frame."""

    speed: float = 0.15
    passing: bool = False  # Every second object runs the other way.
    hidden: bool = False  # A bar hides each object wholly for HIDDEN_FRAMES.
    stopping: bool = False  # The belt halts and starts again, every 25 frames.


def belt(motion: Motion, seed: int, count: int = 40) -> Video:
    """Generated signs that travel over clutter, and do not overlap unless they pass each other."""
    rng = np.random.default_rng(seed)
    width, height = _BELT
    width += _bar_width(motion, _SIGN)
    sides = _SIGN * rng.uniform(0.9, 1.15, (count, 1)) * (1, 0.9)
    corners = np.empty((0, 2))
    while len(corners) < count:
        corner = rng.uniform((-count * _SIGN * 0.8, 2), (-50, height - 46))
        if (np.abs(corners - corner).max(axis=1) > 1.2 * _SIGN).all():
            corners = np.vstack([corners, corner])
    backwards = (np.arange(count) % 2 == 1) & motion.passing
    corners[backwards, 0] = width - corners[backwards, 0] - sides[backwards, 0]
    directions = np.column_stack([np.where(backwards, -1, 1), np.zeros(count)])
    signs = [_sign(1000 * (seed + 1) + number, own) for number, own in enumerate(sides)]
    ground = scene(1000 + seed, signs=0, size=(2 * width, height))[0]
    for travelled in _distances(motion, _SIGN, count * _SIGN * 0.8 + width):
        frame = Image.fromarray(np.roll(ground, round(travelled), axis=1)[:, :width])
        now = (corners + directions * travelled).round()
        for sign, corner in zip(signs, now.astype(int).tolist(), strict=True):
            frame.paste(sign, corner, sign)
        yield _as_filmed(np.array(frame), motion, _SIGN, rng), np.hstack([now, now + sides])


def panned(photos: boostlocal.Dataset, motion: Motion, seed: int = 0) -> Video:
    """Labelled photos, laid end to end, that slide past a window."""
    rng = np.random.default_rng(seed)
    size = float(np.median([np.sqrt((b[2:] - b[:2]).prod()) for p in photos for b in p.xyxy]))
    width = _WINDOW_WIDTH + _bar_width(motion, size)
    images = [Image.fromarray(read_pixels(photo.image)) for photo in photos]
    lefts = np.cumsum([width, *(image.width for image in images)]).tolist()
    strip = Image.new("RGB", (lefts[-1] + width, max(image.height for image in images)))
    for image, left in zip(images, lefts, strict=False):
        strip.paste(image, (left, 0))
    boxes = np.vstack(
        [p.xyxy + np.array([x, 0, x, 0]) for p, x in zip(photos, lefts, strict=False)]
    )
    for travelled in _distances(motion, size, lefts[-1]):
        left = round(travelled)
        frame = np.array(strip.crop((left, 0, left + width, strip.height)))
        yield _as_filmed(frame, motion, size, rng), boxes - (left, 0, left, 0)


def side_by_side(clips: Sequence[Path]) -> Video:
    """Tracking clips of one height, for as long as the shortest lasts."""
    truths = [np.loadtxt(clip / "groundtruth_rect.txt", delimiter=",") for clip in clips]
    for truth in truths:  # Some clips have a box in only every fifth frame.
        for row in np.flatnonzero(~(truth[:, 2] > 0)):
            truth[row] = truth[row - 1]
    videos = [read_frames(clip / "video.mp4") for clip in clips]
    for number, frames in enumerate(zip(*videos, strict=False)):
        xywh = np.array([truth[number] for truth in truths])
        xywh[1:, 0] += np.cumsum([frame.shape[1] for frame in frames[:-1]], dtype=float)
        yield np.hstack(frames), np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def passing_face(detector: boostlocal.Detector) -> list[Bytes]:
    """Twenty small frames, in which the demo's face enters, crosses and leaves."""
    with (files("boostlocal.cli") / "astronaut.jpg").open("rb") as file:
        portrait = Image.open(file).convert("L")
    x, y, width, height = detector.detect(portrait).xywh[0]
    around = (x - width / 4, y - height / 4, x + 1.25 * width, y + 1.25 * height)
    strip = np.pad(np.array(portrait.resize((48, 48), box=around)), ((0, 0), (112, 112)))
    return [strip[:, left : left + 112] for left in range(0, 160, 8)]


def _distances(motion: Motion, size: float, length: float) -> Iterator[float]:
    travelled, number = 0.0, 0
    while travelled < length:
        yield travelled
        number += 1
        # A stop takes three frames, and so does a start.
        pace = np.clip(abs(number % 25 - 12) / 3 - 1, 0, 1) if motion.stopping else 1
        travelled += pace * motion.speed * size


def _bar_width(motion: Motion, size: float) -> int:
    return round(size * (1 + HIDDEN_FRAMES * motion.speed)) if motion.hidden else 0


def _as_filmed(frame: Bytes, motion: Motion, size: float, rng: np.random.Generator) -> Bytes:
    """Add the bar, and noise that differs from frame to frame."""
    bar = _bar_width(motion, size)
    left = (frame.shape[1] - bar) // 2
    frame[:, left : left + bar] = _GREY
    noise = rng.integers(-4, 5, (*frame.shape[:2], 1), np.int16)
    return (frame + noise).clip(0, 255).astype(np.uint8)


def _sign(seed: int, sides: Floats) -> Image.Image:
    """A sign that is cut out of a generated scene."""
    pixels, boxes = scene(seed, signs=1, size=(90, 90))
    width, height = sides.round().astype(int).tolist()
    sign = Image.fromarray(pixels).resize((width, height), box=tuple(boxes[0]))
    mask = Image.new("L", sign.size)
    ImageDraw.Draw(mask).polygon([width / 2, 0, width, height, 0, height], 255)
    sign.putalpha(mask)
    return sign
