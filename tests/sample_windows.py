"""Seeded windows and problems for the tests of plugins."""

import numpy as np

from boostlocal.plugin import Booster, Context, FeatureType, Problem, Windows, find

MARGIN = 2


def textures(count, size, seed=0):
    """Crops with a margin: faint, ordinary and black-and-white noise, each with a flat patch."""
    rng = np.random.default_rng(seed)
    shape = (count, size[1] + 2 * MARGIN, size[0] + 2 * MARGIN)
    crops = rng.integers(0, 256, shape, np.uint8)
    crops[0::3] = crops[0::3] // 32 + 100
    crops[2::3] = np.where(crops[2::3] > 127, 255, 0)
    crops[:, 3:9, 4:11] = 77
    return crops


def sampled(name, size, features=12, windows=3):
    """A feature type, some of its features, grey crops as integers, and the responses."""
    kind, crops = find(FeatureType, name), textures(windows, size)
    batch = Windows.of_crops(crops, MARGIN)
    context = Context(size, (0, 0, *size), np.random.default_rng(1), positives=batch)
    rows = kind.propose(context, features)
    return rows, crops.astype(np.int64), batch.responses(kind, rows)


def differences(image):
    """Central differences across and down. They wrap at the edges, which lie in the margin."""
    return [np.roll(image, -1, axis) - np.roll(image, 1, axis) for axis in (1, 0)]


def cut(image, x, y, width, height):
    return image[MARGIN + y : MARGIN + y + height, MARGIN + x : MARGIN + x + width]


def orientation_votes(dx, dy):
    """Each gradient as steps along its two neighbouring orientations, by the law of sines."""
    sector = np.pi / 8
    angles, lengths = np.arctan2(dy, dx) % np.pi, np.hypot(dx, dy)
    apart = np.abs((angles[..., None] - sector * np.arange(8) + np.pi / 2) % np.pi - np.pi / 2)
    votes = lengths[..., None] * np.sin(np.maximum(sector - apart, 0)) / np.sin(sector)
    return np.minimum(votes, 255)


def problem_of(labels, booster="real", scores=None, shrinkage=1.0):
    booster = find(Booster, booster)
    scores = np.zeros(len(labels)) if scores is None else scores
    return Problem(labels, booster.weigh(scores, labels), booster, 1 / len(labels), shrinkage)


def rings(count, seed=0, contrast=40, size=24):
    """Noisy crops with a margin, and labels; the positives hold a faint ring."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.int8([1, -1]), count // 2)
    y, x = np.mgrid[: size + 2 * MARGIN, : size + 2 * MARGIN] - size / 2 - MARGIN
    ring = np.abs(np.hypot(x, y) - size / 3) < 1.5
    crops = (
        rng.integers(0, 160, (count, *ring.shape)) + contrast * ring * (labels > 0)[:, None, None]
    )
    return crops.astype(np.uint8), labels
