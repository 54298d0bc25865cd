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
    planes = np.concatenate(
        [
            np.sqrt(directions / (nearby + 4)),
            [np.sqrt(gradient) / 10, (grey - 0.7 * grey.mean()) / 160],
            np.sign(tints) * (np.sqrt(abs(tints) + 4) - 2) / 15,
        ]
    )
    return planes.transpose(1, 2, 0).ravel()


def filter_responses(region, weights):
    """Of a region (3, height, width), with weights (24 taps, 32 filters). They wrap in 16 bits."""
    patches = np.lib.stride_tricks.sliding_window_view(padded(region), (4, 4), (1, 2))[:, ::2, ::2]
    chroma = np.floor(cell_means(patches[1:], 2) + 0.5).astype(int) - 128
    taps = np.dstack([part.reshape(*part.shape[:2], -1) for part in (patches[0], *chroma)])
    return (taps @ weights.reshape(24, 32)).astype(np.int16).astype(int).transpose(2, 0, 1)


def pooled(responses, parts):
    """Each pool's means of the parts of positive responses, and then of negative ones."""
    signed = np.concatenate([parts * (responses > 0), parts * (responses < 0)])
    return cell_means(signed, 4).transpose(1, 2, 0).ravel()


def filter_features_in_whole_numbers(responses):
    means = 76 + (abs(responses) // 32).sum(axis=0)
    gains = (np.float32(1 << 21) / means.astype(np.float32)).astype(int)
    parts = np.maximum(abs(responses) - (means * 45875 >> 16), 0) * gains >> 16
    return np.sqrt(pooled(responses, parts) / 32)


def random_cases(seed, colour):
    """Crops with soft and with the hardest edges, a row of parameters, and what it should read."""
    rng = np.random.default_rng(seed)
    shape = (3, *WINDOW[::-1])
    crops = np.uint8([rng.integers(100, 140, shape), rng.integers(0, 256, shape)])
    crops = np.concatenate(
        [crops, np.uint8([255 * rng.integers(0, 2, shape), np.full(shape, 255)])]
    )
    widths = np.arange(8, 65, 8)
    for width, height in [(8, 8), (64, 64), *zip(widths, rng.permutation(widths), strict=True)]:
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
    huge = np.random.default_rng(1).choice([-63, -62, 0, 63], 24 * 32)
    for weights in (learnt_weights(1), huge):
        for windows, row, regions in random_cases(2, colour):
            found = windows.responses(FILTERS, np.int32([[*row, *weights]]))[0]
            responses = [filter_responses(region, weights) for region in regions]
            expected = [*map(filter_features_in_whole_numbers, responses)]
            np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_filter_features_are_close_to_responses_divided_by_their_mean_size():
    weights = learnt_weights(4)
    for windows, row, regions in random_cases(5, True):
        found = windows.responses(FILTERS, np.int32([[*row, *weights]]))[0]
        for features, region in zip(found, regions, strict=True):
            responses = filter_responses(region, weights)
            parts = np.maximum(abs(responses) / (abs(responses).mean(axis=0) + 60) - 0.7, 0)
            # Squares are compared, since a root magnifies the rounding of values near zero.
            np.testing.assert_allclose(features**2, pooled(responses, parts), rtol=0.05, atol=0.06)


def test_pools_do_not_overflow_when_one_filter_alone_responds_everywhere(instruction_set):
    weights, crops = np.zeros((24, 32), int), np.full((1, 3, 64, 64), 255, np.uint8)
    weights[:16, 5] = 8
    row = np.int32([[0, 0, 64, 64, 1, *weights.ravel()]])
    found = Windows.of_crops(crops).responses(FILTERS, row)[0, 0]
    expected = filter_features_in_whole_numbers(filter_responses(crops[0].astype(int), weights))
    assert expected.max() ** 2 > 28
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("weight", [-64, 64])
def test_a_weight_whose_products_could_saturate_is_refused(weight):
    with pytest.raises(ValueError, match="a weight is beyond"):
        FILTERS.validate(np.int32([[0, 0, 8, 8, 1, *learnt_weights(0)[:-1], weight]]), WINDOW)


def test_learnt_filters_ignore_brightness():
    crops = np.random.default_rng(3).integers(0, 150, (4, 3, 32, 32), np.uint8)
    brighter = crops + np.uint8([100, 0, 0])[:, None, None]
    row = np.int32([[0, 0, 32, 32, 1, *learnt_weights(3)]])
    dark, bright = (Windows.of_crops(some).responses(FILTERS, row) for some in (crops, brighter))
    assert dark.any()
    np.testing.assert_array_equal(dark, bright)
