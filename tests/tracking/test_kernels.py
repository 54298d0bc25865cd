"""Each of the tracker's kernels beside plain NumPy, or beside the detector's own path."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from tracking.scenes import Scene

from boostlocal.boosting import Method
from boostlocal.core.pixels import to_channels
from boostlocal.plugin import FeatureType, Images, Windows, find
from boostlocal.tracking import _colours, _patches, _tables
from boostlocal.tracking.appearance import Classifier
from boostlocal.tracking.feature_pool import FeaturePool
from boostlocal.tracking.poses import Pose, SearchRegion
from boostlocal.tracking.window_grid import WindowGrid


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("count", [1, 3])
def test_warped_layers_are_bilinear_with_repeated_edges(rng, count):
    channels = rng.integers(0, 256, (count, *rng.integers(1, 20, 2)), np.uint8)
    maps = rng.integers(-2 << 16, 2 << 16, (3, 6)) * (1, 1, 5, 1, 1, 5)
    words = np.empty(np.add(channels.shape[1:], 1), np.uint64)
    planes = np.zeros((count, 9 * 7 * 3), np.uint8)
    _patches.pack(channels, words)
    _patches.warp_layers(words, maps, 9, 7, planes)

    y, x = np.mgrid[:7, :9][..., None]
    u = np.clip(maps[:, 0] * x + maps[:, 1] * y + maps[:, 2], 0, channels.shape[2] - 1 << 16) >> 8
    v = np.clip(maps[:, 3] * x + maps[:, 4] * y + maps[:, 5], 0, channels.shape[1] - 1 << 16) >> 8
    padded = np.pad(channels, ((0, 0), (0, 1), (0, 1)), "edge").astype(int)

    def mix(first, second, position):
        return (first * (256 - position % 256) + second * (position % 256) + 128) >> 8

    top, bottom = (
        mix(padded[:, row, u >> 8], padded[:, row, (u >> 8) + 1], u)
        for row in (v >> 8, (v >> 8) + 1)
    )
    assert np.array_equal(planes, mix(top, bottom, v).reshape(count, -1))


@pytest.mark.parametrize("zoom", [0.5, 1, 3, 9, 20])
def test_a_patch_is_centred_on_its_pose_at_any_zoom_and_angle(zoom):
    pose = Pose(400.3, 410.6, zoom, zoom, 0.5)
    y, x = np.mgrid[:800, :800] + 0.5
    frame = np.clip(128 + (x - pose.x + y - pose.y) * 8 / zoom, 0, 255).round().astype(np.uint8)
    planes = np.zeros((1, 81), np.uint8)
    SearchRegion(frame, False, pose, (9, 9)).cut([pose], (9, 9), planes)
    places = [pose.moved(across, down) for down in range(-4, 5) for across in range(-4, 5)]
    expected = [128 + (place.x - pose.x + place.y - pose.y) * 8 / zoom for place in places]
    assert np.abs(planes[0] - np.array(expected)).max() < 2
    assert pose.offset_of(places[0]) == pytest.approx((-4, -4))


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(("reach", "step", "layers"), [((0, 0), 1, 1), ((50, 4), 2, 3)])
def test_a_window_grid_gives_the_plugin_s_codes_and_their_sums(
    instruction_set, grey, reach, step, layers
):
    rng, frame = np.random.default_rng(0), Scene(grey=grey).frame((90, 60, 50, 50))
    pool = FeaturePool.draw(frame, (0, 0, 30, 40), Method.named("bbp"), rng)
    grid = WindowGrid(pool, reach, step, layers)
    corners = np.array([(20 + 7 * layer, 30 + 5 * layer) for layer in range(layers)])
    poses = [Pose(*(corner + np.array(grid.size) / 2), 1, 1) for corner in corners]
    grid.load(SearchRegion(frame, pool.colour, poses[0], (999, 999)), poses)

    y, x, layer = np.mgrid[: 2 * reach[1] + 1 : step, : 2 * reach[0] + 1, :layers].reshape(3, -1)
    images = Images(to_channels(frame, pool.colour)[None])
    windows = Windows(images, 0 * x, *(corners[layer].T + (x, y) + 1), pool.window)
    codes = windows.responses(find(FeatureType, "bbp"), pool.comparisons)
    assert np.array_equal(grid.codes(np.arange(len(x))), codes.T)

    features = rng.permutation(len(codes))[:300]
    for least in (-128, 120):  # The second would overflow 16 bits.
        tables = rng.integers(least, 128, (300, 256), np.int8)
        totals = np.take_along_axis(tables, codes[features], axis=1).sum(axis=0)
        assert np.array_equal(grid.scores(Classifier(features, tables, 0, 1)).ravel(), totals)


def test_tables_of_nibbles_are_counted_joined_and_looked_up(rng):
    codes, weights = rng.integers(0, 256, (23, 9), np.uint8), rng.integers(0, 9, 23) / 8
    nibbles = np.stack([codes & 15, codes >> 4], axis=2).reshape(23, 18)
    counts = np.zeros((18, 16), np.float32)
    _tables.nibble_histograms(codes, weights, counts)
    assert np.array_equal(counts, [np.bincount(nibble, weights, 16) for nibble in nibbles.T])

    outputs, tables = rng.integers(-63, 64, (18, 16), np.int8), np.empty((9, 256), np.int8)
    totals = np.empty(23)
    _tables.join_nibbles(outputs, tables)
    _tables.look_up(codes, tables, totals)
    assert np.array_equal(totals, outputs[np.arange(18), nibbles].sum(axis=1))


def test_peaks_are_picked_best_first_and_apart(rng):
    scores, picks = rng.random((9, 14)), np.empty(12, np.int64)
    _tables.pick_peaks(scores.copy(), 3, 1, picks)
    for pick in picks:
        assert pick == scores.argmax()
        y, x = divmod(pick, 14)
        scores[max(y - 1, 0) : y + 2, max(x - 3, 0) : x + 4] = -np.inf


def test_colours_are_binned_and_counted(rng):
    planes, bins = rng.integers(0, 256, (3, 200), np.uint8), np.empty(180, np.uint16)
    grey, blue, red = planes[:, :180].astype(int)
    _colours.bin_colours(planes[:1], bins)
    assert np.array_equal(bins, grey // 8)
    _colours.bin_colours(planes, bins)
    blue, red = (np.clip((chroma - 64) // 8, 0, 15) for chroma in (blue, red))
    assert np.array_equal(bins, grey // 32 * 256 + blue * 16 + red)

    part, counts = bins.reshape(12, 15)[2:9, 3:], np.zeros(2048, np.int32)
    _colours.count(part, -1, counts)
    assert np.array_equal(-counts, np.bincount(part.ravel(), minlength=2048))


@pytest.mark.parametrize("step", [1, 2])
def test_box_means_equal_the_means_of_sliding_windows(rng, step):
    bins, table = rng.integers(0, 2048, (17, 20), np.uint16), rng.integers(0, 256, 2048, np.uint8)
    shape = (2 * rng.integers(0, 9) + 1, rng.integers(1, 21))
    expected = sliding_window_view(table[bins] / 255, shape).mean(axis=(2, 3))[::step]
    means = np.empty(expected.shape)
    _colours.box_means(bins, table, step, np.zeros(20, np.int32), means)
    assert np.allclose(means, expected)
