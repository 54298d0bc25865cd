import numpy as np
import pytest
import references

from boostlocal.core import _pixels
from boostlocal.detection import _inputs
from boostlocal.detection.looks import offsets_between, shifted


@pytest.mark.parametrize("size", [1, 8, 37, 300])
def test_quantising_clips_to_a_byte_and_writes_only_its_own_columns(size, instruction_set):
    values = np.random.default_rng(size).normal(0, 2, (6, size)).astype(np.float32)
    values[:5, 0] = np.nan, np.inf, -np.inf, 1e30, -1.5
    inputs = np.full((6, size + 5), 77, np.uint8)
    _inputs.quantise(values, -1.5, 60.3, inputs, 3)
    scaled = np.nan_to_num((values + np.float32(1.5)) * np.float32(60.3))
    expected = np.pad(scaled.clip(0, 255).astype(np.uint8), ((0, 0), (3, 2)), constant_values=77)
    np.testing.assert_array_equal(inputs, expected)


def test_each_chosen_crop_is_resampled_from_its_own_region(instruction_set):
    rng = np.random.default_rng(0)
    for _ in range(25):
        channels = rng.integers(0, 256, (rng.choice([1, 3]), *rng.integers(1, (60, 150))), np.uint8)
        width, height = rng.choice([1, 9, 32, 34, 48, 64, 70], 2)
        # A long, thin box is shrunk far one way and enlarged far the other.
        ratios = np.exp(rng.uniform(-3, 2.5, (6, 2)))
        regions = np.hstack([ratios, rng.integers(-40, 60, (6, 2))])
        crops = np.full((6, len(channels), height, width), 77, np.uint8)
        expected, rows = crops.copy(), np.array([5, 0, 2, 3], np.int64)
        _pixels.resample_each(channels, regions, rows, crops)
        for row in rows:
            where = regions[row, :2], regions[row, 2:], (width, height)
            expected[row] = [references.resample(plane, *where) for plane in channels]
        np.testing.assert_array_equal(crops, expected)


def random_boxes(rng):
    corners = rng.uniform(-50, 500, (200, 2))
    return np.hstack([corners, corners + rng.uniform(3, 300, (200, 2))])


def test_offsets_turn_a_box_into_its_target_at_any_scale():
    rng = np.random.default_rng(1)
    boxes = random_boxes(rng)
    targets = boxes + rng.uniform(-0.25, 0.25, (200, 4)) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    offsets = offsets_between(boxes, targets)
    np.testing.assert_allclose(shifted(boxes, offsets), targets, atol=1e-9)
    np.testing.assert_allclose(offsets_between(7 * boxes + 3, 7 * targets + 3), offsets, atol=1e-9)
    assert not offsets_between(boxes, boxes).any()


def test_wild_offsets_leave_a_box_finite_and_with_an_area():
    rng = np.random.default_rng(2)
    moved = shifted(random_boxes(rng), rng.choice([-1e30, 1e30], (200, 4)))
    assert np.abs(moved).max() < 1e4
    assert (moved[:, 2:] > moved[:, :2]).all()
