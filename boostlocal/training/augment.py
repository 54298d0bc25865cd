"""Data augmentation: random changes to objects and to backgrounds."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.pixels import NEUTRAL_CHROMA, SWAP_RED_AND_BLUE
from boostlocal.detection.rotation import Rotation
from boostlocal.model import Scan
from boostlocal.training import _colours

TO_GREY = np.diag([1.0, 0, 0])
WRONG_COLOUR_SHARE = 0.07  # Of grey samples, and again of those with red and blue swapped.
_TILT_BETWEEN_TURNS = 12
_WIDE_TILT, _WIDE_TILT_SHARE = 4, 0.35
_NOISE_OF_A_WINDOW = 5.0
_MIDDLE = np.array([110, NEUTRAL_CHROMA, NEUTRAL_CHROMA])


@dataclass(frozen=True)
class Augmentation:
    """How much positives vary.

    Attributes
    ----------
    scan
        Positives are shifted and scaled to cover the gaps between its windows, at any strength.
    strength
        Scales every other change; 1 is usual.
    tilt
        The largest rotation, in degrees.
    recolours
        Whether some windows of a cascade are made grey, or have red and blue swapped.
    grey_share
        The share of the objects that are made grey, where any are.
    """

    scan: Scan
    strength: float
    tilt: float
    mirror: bool
    recolours: bool = False
    grey_share: float = WRONG_COLOUR_SHARE


def mirror(image: Bytes, xyxy: Floats, axis: int = -1) -> tuple[Bytes, Floats]:
    """Flip an image and its boxes left to right. `axis` is the one along the image's width."""
    return np.flip(image, axis), xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (image.shape[axis], 0) * 2


def transpose(channels: Bytes, xyxy: Floats) -> tuple[Bytes, Floats]:
    """Swap x and y. With `mirror`, it gives every flip and every quarter turn."""
    return channels.swapaxes(-1, -2), xyxy[:, [1, 0, 3, 2]]


def augment_background(
    channels: Bytes, xyxy: Floats, rng: np.random.Generator
) -> tuple[Bytes, Floats]:
    """Flip, rotate and change the tones of a photo at random. The boxes follow it."""
    if rng.random() < 0.5:
        channels, xyxy = mirror(channels, xyxy)
    if rng.random() < 0.4:  # Upside down.
        channels, xyxy = transpose(*mirror(*transpose(channels, xyxy)))
    if rng.random() < 0.3:
        channels, xyxy = transpose(channels, xyxy)
    channels = channels.copy()
    if not len(xyxy) and rng.random() < 0.5:
        size = (channels.shape[2], channels.shape[1])
        channels = Rotation(size, rng.uniform(-30, 30), canvas=size).apply(channels, reflect=True)
    if rng.random() < 0.5:
        levels = np.linspace(0, 1, 256) ** math.exp(rng.uniform(-0.5, 0.5))
        levels = 0.5 + (levels - 0.5) * math.exp(rng.uniform(-0.8, 0.6))
        levels = levels[::-1] if rng.random() < 0.25 else levels
        channels[0] = np.rint(255 * levels.clip(0, 1)).astype(np.uint8).take(channels[0])
    return channels, xyxy


def random_affines(
    count: int, augmentation: Augmentation, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Affine maps (count, 2, 3) about the window's centre, and blurs, in window pixels."""

    def within(limit: float, *shape: int) -> Floats:
        return rng.uniform(-limit, limit, (count, *shape))

    def mostly_small(limit: float) -> Floats:
        return (within(limit) + within(limit)) / 2

    strength, scan = augmentation.strength, augmentation.scan
    size = within(math.log(scan.scale_factor) / 2) + mostly_small(0.04 * strength)
    stretch, shear = mostly_small(0.08 * strength), mostly_small(0.08 * strength)
    angle = np.radians(within(180) if augmentation.tilt >= 180 else mostly_small(augmentation.tilt))
    cos, sin = np.cos(angle), np.sin(angle)
    across = np.exp(size + stretch) * (rng.choice([-1, 1], count) if augmentation.mirror else 1)
    down = np.exp(size - stretch)
    x, y = within(scan.step / 2, 2).T
    maps = [[cos * across, (shear - sin) * down, x], [sin * across, cos * down, y]]
    # A level's pixels are interpolated, so even a sharp object is blurred by up to half a pixel.
    blurred = rng.random(count) < 0.25 * strength
    return np.moveaxis(np.array(maps), 2, 0), rng.uniform(0.1, np.where(blurred, 0.8, 0.5))


def random_tilts_and_flips(
    count: int, augmentation: Augmentation, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Rotations with some shear, and mirrorings with quarter turns: each (count, 2, 2)."""
    turns = augmentation.tilt >= 180
    # Some are tilted further than objects usually are, which keeps a look from memorising them.
    wide = rng.random(count) < _WIDE_TILT_SHARE
    usual = _TILT_BETWEEN_TURNS if turns else augmentation.tilt
    limits = np.where(wide, min(_WIDE_TILT * usual, max(usual, 45)), usual)
    tilts = _rotations(np.radians(limits * rng.uniform(-1, 1, (2, count)).mean(axis=0)))
    tilts[:, 0, 1] += wide * rng.normal(0, 0.1 * augmentation.strength, count)
    flips = np.rint(_rotations(np.pi / 2 * rng.integers(4 if turns else 1, size=count)))
    if augmentation.mirror:
        flips[:, :, 0] *= rng.choice([-1, 1], (count, 1))
    return tilts, flips


def _rotations(angles: Array) -> Floats:
    cos, sin = np.cos(angles), np.sin(angles)
    return np.moveaxis(np.array([[cos, -sin], [sin, cos]]), 2, 0)


def recoloured(
    crops: Bytes, is_object: Array, augmentation: Augmentation, rng: np.random.Generator
) -> Bytes:
    """Change each crop's contrast, brightness, saturation and tint."""
    (count, channels), strength = crops.shape[:2], augmentation.strength
    contrast, saturation = np.exp(rng.normal(0, 0.3 * strength, (2, count)))
    gains = np.column_stack([contrast, contrast * saturation, contrast * saturation])
    shifts = rng.normal(0, np.multiply(strength, (28, 4, 4)), (count, 3))
    grey = np.where(is_object, augmentation.grey_share, WRONG_COLOUR_SHARE)
    wrong = wrong_colours(count, rng, grey) if channels == 3 else np.eye(3)
    return mix_colours(crops, wrong * gains[:, None], np.matmul(wrong, shifts[..., None]))


def wrong_colours(
    count: int, rng: np.random.Generator, grey: Floats | float = WRONG_COLOUR_SHARE
) -> Floats:
    """Matrices for `mix_colours`. A few give grey, and a few what BGR looks like if read as RGB."""
    draws = 1 - rng.random(count)
    kinds = (draws <= WRONG_COLOUR_SHARE + grey).astype(int) + (draws <= WRONG_COLOUR_SHARE)
    return np.array([np.eye(3), TO_GREY, SWAP_RED_AND_BLUE])[kinds]


def mix_colours(crops: Bytes, matrices: Floats, shifts: Floats | float = 0.0) -> Bytes:
    """Multiply each crop's channels by its 3 x 3 matrix, about a middle grey, and shift them."""
    count, channels = crops.shape[:2]
    offsets = (_MIDDLE[:, None] + 0.5 + shifts - matrices @ _MIDDLE[:, None])[:, :channels]
    mixes = np.broadcast_to(matrices * (np.arange(3) < channels), (count, 3, 3))
    flat = np.ascontiguousarray(crops).reshape(count, channels, math.prod(crops.shape[2:]))
    mixed = np.empty_like(flat)
    offsets = np.broadcast_to(offsets[..., 0], (count, channels))
    _colours.mix(flat, mixes.astype(np.float32, "C"), offsets.astype(np.float32, "C"), mixed)
    return mixed.reshape(crops.shape)


def distorted(
    crops: Bytes, augmentation: Augmentation, clutter: Bytes, rng: np.random.Generator
) -> Bytes:
    """Hide parts, change the light, add noise, and cut some crops off as an image's edge does."""
    strength = augmentation.strength
    if strength:
        occlude(crops, clutter, rng.random(len(crops)) < 0.2 * strength, rng)
        crops[:, 0] = relit(crops[:, 0], strength, _NOISE_OF_A_WINDOW, rng)
        _cut_off(crops, augmentation.scan.overhang, rng.random(len(crops)) < 0.05 * strength, rng)
    if augmentation.recolours:
        crops = mix_colours(crops, wrong_colours(len(crops), rng, augmentation.grey_share))
    return crops


def occlude(crops: Bytes, clutter: Bytes, chosen: Array, rng: np.random.Generator) -> None:
    """Cover up to a quarter of each chosen crop with a rectangle of clutter."""
    count = int(chosen.sum())
    area, shape = rng.uniform(0.05, 0.25, count), np.exp(rng.uniform(-1.8, 1.8, count))
    spans = []
    for length, power in zip(crops.shape[2:], (0.5, -0.5), strict=True):
        half = np.minimum(np.sqrt(area) * shape**power, 1) * length / 2
        centres = rng.uniform(0, length, count)
        spans.append(np.abs(np.arange(length) + 0.5 - centres[:, None]) < half[:, None])
    covered = spans[0][:, None, :, None] & spans[1][:, None, None, :]
    covers = clutter[rng.integers(len(clutter), size=count)]
    crops[chosen] = np.where(covered, covers, crops[chosen])


def swap_surroundings(crops: Bytes, xyxy: Floats, chosen: Array, rng: np.random.Generator) -> None:
    """Give each chosen crop another's surroundings, outside a box in shares of its sides."""
    rows = np.flatnonzero(chosen)
    y, x = ((np.arange(side) + 0.5) / side for side in crops.shape[2:])
    left, top, right, bottom = xyxy[rows].T[..., None]
    across, down = (x > left) & (x < right), (y > top) & (y < bottom)
    others = crops[rng.integers(len(crops), size=len(rows)), :, ::-1]
    crops[rows] = np.where(down[:, None, :, None] & across[:, None, None], crops[rows], others)


def relit(grey: Bytes, strength: float, noise: float, rng: np.random.Generator) -> Bytes:
    """Change the gamma, light from a side, contrast, and add noise with a spread up to `noise`."""
    count, height, width = grey.shape

    def each(low: float, high: float, share: float) -> Array:
        """A value for each crop, which is zero for all but a share of them."""
        values = strength * np.where(rng.random(count) < share, rng.uniform(low, high, count), 0)
        return values.astype(np.float32)[:, None]

    levels, x, y = (np.linspace(-1, 1, n, dtype=np.float32) for n in (256, width, height))
    tones = 255 * ((levels + 1) / 2) ** np.exp(each(-0.5, 0.5, 0.5))
    across, down = np.exp(each(-0.6, 0.6, 0.4) * x), np.exp(each(-0.25, 0.25, 0.4) * y)
    contrast = np.exp(each(-1.2, 0.6, 0.5))
    means = tones[np.arange(count), grey[:, ::2, ::2].mean(axis=(1, 2)).astype(int)]
    # Random numbers would cost more than all the rest, so the crops share a pool of them.
    pool = sliding_window_view(rng.standard_normal(3 * height * width, np.float32), height * width)
    errors = pool[rng.integers(len(pool), size=count)] * each(0, noise, 0.4)
    changed, offsets = grey.copy(), means * (1 - contrast[:, 0]) + 0.5
    _colours.relight(changed, tones * contrast, across, down, offsets, errors.reshape(grey.shape))
    return changed


def _cut_off(crops: Bytes, overhang: float, chosen: Array, rng: np.random.Generator) -> None:
    for row in np.flatnonzero(chosen):
        turned = np.rot90(crops[row], int(rng.integers(4)), axes=(1, 2))
        depth = int(rng.uniform(0, overhang) * turned.shape[1]) + 1
        turned[:, :depth] = turned[:, depth : depth + 1]
