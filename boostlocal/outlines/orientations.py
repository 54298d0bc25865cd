"""Oriented maps: arrays (directions, height, width) of the evidence for a line through a pixel.

Only sums, products and roots are used, so that every CPU gives the same map.
"""

import math

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats

DIRECTIONS = 8  # Over half a turn, clockwise from the horizontal.

_CHROMA_GAIN = 4
_NOISE = 4.0  # Grey levels for each pixel.
_SURROUND_BLURS = 24


def unit_vectors(angles: Array) -> Floats:
    """Rounded, since the last bit of a sine differs between systems."""
    return np.array([(round(math.cos(angle), 9), round(math.sin(angle), 9)) for angle in angles])


_HEADINGS = unit_vectors(np.arange(DIRECTIONS) * math.pi / DIRECTIONS)


def direction_of(steps: Floats) -> Array:
    """The direction nearest to each step (..., 2)."""
    along = steps[..., :1] * _HEADINGS[:, 0] + steps[..., 1:] * _HEADINGS[:, 1]
    return np.abs(along).argmax(axis=-1)


def blurred(values: Array, times: int) -> Array:
    """Smooth the last two axes by 1 2 1, some times over."""
    for _ in range(2):
        for _ in range(times):
            padded = np.concatenate([values[..., :1, :], values, values[..., -1:, :]], axis=-2)
            values = (padded[..., :-2, :] + 2 * values + padded[..., 2:, :]) / 4
        values = np.ascontiguousarray(values.swapaxes(-1, -2))
    return values


def gradient_map(channels: Bytes) -> Array:
    """How much more the colour changes across each direction than along it, by local contrast."""
    gains = np.array([1, _CHROMA_GAIN, _CHROMA_GAIN], np.float32)[: len(channels), None, None]
    down, right = np.gradient(blurred(channels * gains, 1), axis=(1, 2))
    cos, sin = _HEADINGS.astype(np.float32).T[:, :, None, None, None]
    across = np.sqrt(((cos * down - sin * right) ** 2).sum(axis=1))
    around = blurred(np.sqrt((down**2 + right**2).sum(axis=0)), _SURROUND_BLURS)
    return np.maximum(across - np.roll(across, DIRECTIONS // 2, axis=0), 0) / (around + _NOISE)
