import numpy as np
import pytest
import references
from PIL import Image

from boostlocal.core import _pixels, pixels


def test_grey_and_chroma_follow_their_formulas(instruction_set):
    rng = np.random.default_rng(0)
    for width in (1, 5, 63, 130):
        rgb = rng.choice([0, 255, *rng.integers(0, 256, 6)], (300, width, 3)).astype(np.uint8)
        grey, blue, red = pixels.to_channels(rgb, colour=True)
        np.testing.assert_array_equal(grey, references.grey(rgb))
        np.testing.assert_array_equal(blue, (rgb @ np.array([-43, -85, 128]) + 32895) >> 8)
        np.testing.assert_array_equal(red, (rgb @ np.array([128, -107, -21]) + 32895) >> 8)
        from_bgr = pixels.to_channels(rgb[..., ::-1].copy()[..., ::-1], colour=True)
        np.testing.assert_array_equal(from_bgr, [grey, blue, red])


def test_halving_averages_blocks_and_drops_odd_edges(instruction_set):
    rng = np.random.default_rng(1)
    for shape in ((2, 2), (7, 3), (9, 131), (4, 260)):
        image = rng.integers(0, 256, shape, np.uint8)
        np.testing.assert_array_equal(pixels.halve(image[None])[0], references.halve(image))


def test_resampling_equals_the_reference_at_any_ratio_and_place(instruction_set):
    rng = np.random.default_rng(2)
    for _ in range(80):
        image = rng.integers(0, 256, rng.integers(1, (40, 200)), np.uint8)
        ratios = tuple(rng.choice([0.5, 1.0, 2.0, *rng.uniform(0.4, 2, 4), 3.7], 2))
        corner, size = rng.integers(-20, 30, 2), tuple(rng.integers(1, (180, 30)))
        np.testing.assert_array_equal(
            pixels.resample(image[None], ratios, corner[None], size)[0, 0],
            references.resample(image, ratios, corner, size),
        )


@pytest.mark.parametrize("shape", [(2, 3, 8, 8), (5, 64, 30), (96, 96)])
def test_patches_are_enlarged_as_pillow_does_it(shape, instruction_set):
    patches = np.random.default_rng(3).integers(0, 256, shape, np.uint8)
    found = pixels.stretched(patches, (96, 100))
    assert found.shape == (*shape[:-2], 100, 96)
    last = Image.fromarray(patches.reshape(-1, *shape[-2:])[-1])
    expected = np.array(last.resize((96, 100), Image.Resampling.BILINEAR), int)
    assert np.abs(found.reshape(-1, 100, 96)[-1] - expected).max() <= 2


@pytest.mark.parametrize("ratio", [1.0, 1.999, 2.0, 2.001, 4.6, 4.601])
def test_each_channel_is_resampled_exactly_where_shuffles_reach_their_limit(ratio, instruction_set):
    channels = np.random.default_rng(6).choice([0, 1, 127, 128, 255], (3, 40, 3000)).astype("u1")
    corners = np.array([(-3, -2), (7, 1)])
    for corner, patch in zip(
        corners, pixels.resample(channels, (ratio, 1.37), corners, (650, 35)), strict=True
    ):
        expected = [references.resample(one, (ratio, 1.37), corner, (650, 35)) for one in channels]
        np.testing.assert_array_equal(patch, expected)


def test_a_row_wider_than_the_kernels_strip_is_resampled_whole(instruction_set):
    image = np.random.default_rng(3).integers(0, 256, (3, 6000), np.uint8)
    found = pixels.resample(image[None], (1.2, 1.0), np.zeros((1, 2)), (5000, 3))
    np.testing.assert_array_equal(
        found[0, 0], references.resample(image, (1.2, 1), (0, 0), (5000, 3))
    )


@pytest.mark.parametrize(("reflect", "mode"), [(False, "nearest"), (True, "mirror")])
@pytest.mark.parametrize("spread", [0.0, 0.75])
def test_warping_is_bilinear_interpolation(reflect, mode, spread):
    ndimage = pytest.importorskip("scipy.ndimage")
    rng = np.random.default_rng(4)
    image = rng.integers(0, 256, (13, 17), np.uint8)
    matrix = rng.normal(0, 1, (2, 3)) * (1, 1, 9)
    y, x = np.mgrid[:20, :24] + 0.5
    u, v = np.tensordot(matrix, [x, y, np.ones_like(x)], 1) - 0.5
    taps = [(v + dy, u + dx) for dy in (-spread, spread) for dx in (-spread, spread)]
    expected = np.mean(
        [ndimage.map_coordinates(image / 1.0, t, order=1, mode=mode) for t in taps], 0
    )
    found = pixels.warp(image[None], matrix[None], (24, 20), spread, reflect)
    np.testing.assert_allclose(found[0, 0], expected, atol=2.5)


def test_warping_equals_the_reference_for_any_map_and_size(instruction_set):
    rng = np.random.default_rng(5)
    for _ in range(150):
        height, width = rng.permutation([rng.choice([1, 2, 9]), rng.choice([1, 2, 70, 33_000])])
        channels = rng.integers(0, 256, (rng.choice([1, 3]), height, width), np.uint8)
        size, reflect = rng.integers(1, (150, 45)), rng.random() < 0.5
        matrix = rng.normal(0, rng.choice([0.1, 1, 900]), (2, 3))
        matrix[:, 2] += rng.uniform(-0.2, 1.2, 2) * (width, height)
        fixed = np.rint(65536 * np.append(matrix, rng.choice([0, 0.6]))).astype(np.int64)
        found = np.empty((1, len(channels), *size[::-1]), np.uint8)
        layouts = np.array([[0, width, height]], np.int64)
        _pixels.warp(channels.reshape(-1), layouts, fixed[None], reflect, found)
        np.testing.assert_array_equal(found[0], references.warp(channels, fixed, size, reflect))


def test_large_warps_that_hardly_shrink_equal_the_reference(instruction_set):
    rng = np.random.default_rng(6)
    for _ in range(60):
        height, width = rng.choice([1, 5, 63, 64, 150], 2)
        channels = rng.choice([0, 255, *rng.integers(0, 256, 4)], (2, height, width))
        channels, size = channels.astype(np.uint8), rng.integers(96, 140, 2)
        # Each coordinate moves by up to 5/3 of a pixel for a step across and a step down.
        steps = rng.choice([0, 1, *rng.random(4)], (2, 1)) * (1, -1) + (0, 1)
        steps *= rng.choice([-1, 1], (2, 2)) * rng.choice([0.3, 1, 1.41, 1.6666, 1.67], (2, 1))
        shifts = rng.uniform(-0.5, 1.5, 2) * (width, height) - steps @ size / 2
        fixed = np.rint(65536 * np.append(np.column_stack([steps, shifts]), 0)).astype(np.int64)
        found = np.empty((1, 2, *size[::-1]), np.uint8)
        layouts = np.array([[0, width, height]], np.int64)
        _pixels.warp(channels.reshape(-1), layouts, fixed[None], False, found)
        np.testing.assert_array_equal(found[0], references.warp(channels, fixed, size, False))
