import numpy as np
import pytest

from boostlocal.plugin import Context, FeatureType, Windows, find

CHANNELS, FILTERS = find(FeatureType, "channels"), find(FeatureType, "filters")
WINDOW = (70, 66)


def cell_means(values, count):
    """The means of the last two axes in count x count cells."""
    *others, height, width = values.shape
    return values.reshape(*others, count, height // count, count, width // count).mean((-3, -1))


def padded(values):
    return np.pad(values, [(0, 0)] * (values.ndim - 2) + [(1, 1)] * 2, "edge")


def channel_features(region):
    """Of a region (3, height, width)."""
    wide = padded(region) * np.array([1, 2, 2])[:, None, None]
    dx, dy = wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2], wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]
    strongest = (abs(dx) + abs(dy)).argmax(axis=0)
    dx, dy = strongest.choose(dx), strongest.choose(dy)
    both, right, below = np.minimum(abs(dx), abs(dy)), dx > 0, dy > 0
    parts = [(abs(dx) - both) * side for side in (right, ~right)]
    parts += [(abs(dy) - both) * side for side in (below, ~below)]
    parts += [both * 3 // 2 * (x & y) for x in (right, ~right) for y in (below, ~below)]
    directions, (grey, *chroma) = cell_means(np.array(parts), 8), cell_means(region, 8)
    gradient, tints = directions.sum(axis=0), np.array(chroma) - 128
    nearby = np.lib.stride_tricks.sliding_window_view(padded(gradient), (3, 3)).mean(axis=(2, 3))
    return np.concatenate(
        [
            np.sqrt(directions / (nearby + 4)),
            [np.sqrt(gradient) / 10, (grey - 0.7 * grey.mean()) / 160],
            np.sign(tints) * (np.sqrt(abs(tints) + 4) - 2) / 15,
        ]
    ).ravel()


def filter_features(region, weights):
    """Of a region (3, height, width), with weights (24 taps, 32 filters)."""
    patches = np.lib.stride_tricks.sliding_window_view(padded(region), (4, 4), (1, 2))[:, ::2, ::2]
    chroma = np.floor(cell_means(patches[1:], 2) + 0.5).astype(int) - 128
    taps = np.dstack([part.reshape(*part.shape[:2], -1) for part in (patches[0], *chroma)])
    responses = (taps @ weights).astype(np.int16).astype(float).transpose(2, 0, 1)
    responses /= abs(responses).mean(axis=0) + 60
    pools = cell_means(np.maximum(np.concatenate([responses, -responses]) - 0.7, 0), 4)
    return np.sqrt(np.append(pools.transpose(1, 2, 0), pools.mean(axis=(1, 2))))


def random_cases(seed, colour):
    """Crops with soft and with the hardest edges, a row of parameters, and what it should read."""
    rng = np.random.default_rng(seed)
    shape = (3, *WINDOW[::-1])
    crops = np.uint8([rng.integers(100, 140, shape), rng.integers(0, 256, shape)])
    crops = np.concatenate(
        [crops, np.uint8([255 * rng.integers(0, 2, shape), np.full(shape, 255)])]
    )
    for width, height in [(8, 8), (32, 32), (48, 48), (64, 64), *8 * rng.integers(1, 9, (6, 2))]:
        x, y = rng.integers(0, np.subtract(WINDOW, (width, height)) + 1)
        regions = crops[:, :, y : y + height, x : x + width].astype(int)
        if not colour:
            regions[:, 1:] = 128
        yield Windows.of_crops(crops), [x, y, width, height, colour], regions


def learnt_weights(seed):
    context = Context(WINDOW, (0, 0, *WINDOW), np.random.default_rng(seed), True)
    return FILTERS.propose(context, 1)[0, 5:]


@pytest.mark.parametrize("colour", [False, True])
def test_channel_features_equal_their_plain_statement(colour, instruction_set):
    for windows, row, regions in random_cases(0, colour):
        found = windows.responses(CHANNELS, np.int32([row]))[0]
        np.testing.assert_allclose(found, [*map(channel_features, regions)], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("colour", [False, True])
def test_filter_features_equal_their_plain_statement_even_if_sums_wrap(colour, instruction_set):
    huge = np.random.default_rng(1).integers(-(2**15), 2**15, 24 * 32)
    for weights in (learnt_weights(1), huge):
        for windows, row, regions in random_cases(2, colour):
            found = windows.responses(FILTERS, np.int32([[*row, *weights]]))[0]
            expected = [filter_features(region, weights.reshape(24, 32)) for region in regions]
            # Squares are compared, since a root magnifies the rounding of values near zero.
            np.testing.assert_allclose(found**2, np.square(expected), rtol=1e-4, atol=1e-5)


def test_learnt_filters_ignore_brightness():
    crops = np.random.default_rng(3).integers(0, 150, (4, 3, 32, 32), np.uint8)
    brighter = crops + np.uint8([100, 0, 0])[:, None, None]
    row = np.int32([[0, 0, 32, 32, 1, *learnt_weights(3)]])
    dark, bright = (Windows.of_crops(some).responses(FILTERS, row) for some in (crops, brighter))
    assert dark.any()
    np.testing.assert_array_equal(dark, bright)
