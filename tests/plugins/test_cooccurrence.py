import numpy as np
import pytest
from boostlocal_plugins._shared.orientations import votes
from sample_windows import cut, differences, sampled

SIZES = [(8, 8), (33, 21), (80, 100)]
CLOCKWISE = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]
HAAR_WEIGHTS = [[[2, -2]], [[2], [-2]], [[1, -2, 1]], [[1, -1], [-1, 1]]]


def shifted(image, x, y):
    return np.roll(image, (-y, -x), (0, 1))


def channel_of(image, k):
    return np.abs(differences(image)[k - 1]) if k else image


def block_means(image, level):
    for side in 1 << np.arange(level):
        image = (image + shifted(image, side, 0) + 1) // 2
        image = (image + shifted(image, 0, side) + 1) // 2
    return image


def lbp_bits(image, step=1):
    return np.array([shifted(image, x * step, y * step) >= image for x, y in CLOCKWISE])


def is_uniform(bits):
    return (bits != np.roll(bits, 1, axis=0)).sum(axis=0) <= 2


def pair_shares(labels, u, v, size):
    """Eq. 5.1 and 5.2: a lies v below b, and u to its right or to its left."""
    counts = np.zeros((9, 9))
    height, width = labels.shape
    np.add.at(counts, (labels[v:, u:], labels[: height - v, : width - u]), 1)
    np.add.at(counts, (labels[v:, : width - u], labels[: height - v, u:]), 1)
    return counts[:size, :size].ravel() / counts.sum()


def cohog(image, x, y, width, height, u, v, k):
    dx, dy = differences(channel_of(image, k))
    labels = np.where(np.hypot(dx, dy) < 3, 8, votes()[dy + 255, dx + 255].argmax(axis=2))
    return pair_shares(cut(labels, x, y, width, height), u, v, 8)


def colbp(image, x, y, width, height, u, v, k, level):
    side = 1 << level
    bits = lbp_bits(block_means(channel_of(image, k), level), side)
    labels = np.where(is_uniform(bits), bits.sum(axis=0) % 8, 8)
    inner = cut(labels, x + side, y + side, width + 1 - 3 * side, height + 1 - 3 * side)
    return pair_shares(inner, u, v, 9)


def cohaar(image, x, y, width, height, u, v, k, level, pattern, *edges):
    side, weights = 1 << level, np.array(HAAR_WEIGHTS[pattern])
    means = block_means(channel_of(image, k), level)
    haar = sum(w * shifted(means, i * side, j * side) for (j, i), w in np.ndenumerate(weights))
    rows, columns = np.array([height, width]) + 1 - side * np.array(weights.shape)
    return pair_shares(cut(np.digitize(haar, edges), x, y, columns, rows), u, v, 8)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("definition", [cohog, colbp, cohaar])
def test_each_co_occurrence_feature_equals_its_definition(definition, size):
    rows, crops, responses = sampled(definition.__name__, size, 40)
    expected = [[definition(crop, *row) for crop in crops] for row in rows.tolist()]
    np.testing.assert_allclose(responses, expected, atol=1e-6)


@pytest.mark.parametrize("size", SIZES)
def test_the_lbp_histogram_equals_its_definition(size):
    rows, crops, responses = sampled("lbp-histogram", size)
    uniform = is_uniform(np.arange(256) >> np.arange(8)[:, None] & 1)
    bin_of = np.where(uniform, np.cumsum(uniform) - 1, 58)
    for n, crop in enumerate(crops):
        bins = bin_of[np.tensordot(1 << np.arange(8), lbp_bits(crop), 1)]
        for row, found in zip(rows, responses[:, n], strict=True):
            counts = np.bincount(cut(bins, *row).ravel(), minlength=59)
            np.testing.assert_allclose(found, counts / counts.sum(), atol=1e-6)
