import numpy as np
import pytest
import references

from boostlocal.core import pixels
from boostlocal.core.boxes import Clusters, areas, centres, intersections, iou, sides
from boostlocal.detection import _looks
from boostlocal.detection.candidates import Candidates
from boostlocal.detection.looks import around, octave_for, offsets_between, shifted, within
from boostlocal.detection.suppression import merged, softly_suppressed, voted
from boostlocal.model import SecondStage
from boostlocal.training import _colours, augment
from boostlocal.training.second_stage import _loss


@pytest.mark.parametrize("size", [1, 8, 37, 300])
def test_quantising_clips_to_a_byte_and_writes_only_its_own_columns(size, instruction_set):
    values = np.random.default_rng(size).normal(0, 2, (2, 6, size)).astype(np.float32)
    values[:, :5, 0] = np.nan, np.inf, -np.inf, 1e30, -1.5
    inputs, expected = np.full((2, 6, 2 * size + 6), 77, np.uint8)
    scalings, firsts = np.float32([(-1.5, 60.3), (0.2, 11)]), np.int64([size + 4, 3])
    _looks.quantise(values, scalings, firsts, inputs)
    for own, (low, factor), first in zip(values, scalings, firsts, strict=True):
        expected[:, first : first + size] = np.nan_to_num((own - low) * factor).clip(0, 255)
    np.testing.assert_array_equal(inputs, expected)


def random_boxes(rng):
    corners = rng.uniform(-50, 500, (200, 2))
    return np.hstack([corners, corners + rng.uniform(3, 300, (200, 2))])


def plain_octaves(ratios, count, blurs=0):
    return (np.log2(ratios.prod(axis=1)) / 2 + 0.25 + blurs).clip(0, count - 1).astype(int)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_octave_follows_the_scale_of_a_crop_and_always_exists(count):
    rng = np.random.default_rng(count)
    ratios, blurs = np.exp(rng.uniform(-3, 5, (200, 2))), rng.uniform(0, 1.3, 200)
    expected = plain_octaves(ratios, count, blurs)
    np.testing.assert_array_equal(octave_for(ratios, count, blurs), expected)
    wild = np.array([(0, 1), (np.nan, 1), (-1, 1), (np.inf, 1)])
    assert octave_for(wild, count, np.zeros(4)).tolist() == [0, 0, 0, count - 1]


def test_each_box_is_resampled_from_its_own_region_and_octave(instruction_set):
    rng = np.random.default_rng(0)
    for _ in range(25):
        shape = rng.choice([1, 3]), *rng.integers(8, (60, 150))
        octaves = pixels.octaves_of(rng.integers(0, 256, shape, np.uint8), rng.integers(4))
        size, factor = rng.choice([1, 9, 32, 34, 48, 64, 70], 2), rng.choice([1, 0.37])
        box_in_crop = size / rng.uniform(1, 2, 2)
        # A long, thin box is shrunk far one way and enlarged far the other.
        box_sides = box_in_crop * np.exp(rng.uniform(-3, 3, (5, 2)))
        xyxy = around(rng.uniform(-20, 150, (5, 2)), box_sides)
        crops, seen = np.empty((5, shape[0], *size[::-1]), np.uint8), np.empty((5, 4))
        _looks.cut(octaves, xyxy, factor, *box_in_crop, crops, seen)

        ratios = sides(xyxy) * factor / box_in_crop
        corners = np.rint(centres(xyxy) * factor / ratios - size / 2)
        np.testing.assert_allclose(seen, around((corners + size / 2) * ratios / factor, box_sides))
        for i, depth in enumerate(plain_octaves(ratios, len(octaves))):
            where = ratios[i] / 2**depth, corners[i], size
            expected = [references.resample(plane, *where) for plane in octaves[depth]]
            np.testing.assert_array_equal(crops[i], expected)


def test_size_and_aspect_ratio_fill_their_own_soft_bins():
    def soft_bins(shares, count):
        distances = shares.clip(0, 1)[:, None] * (count - 1) - np.arange(count)
        return np.rint(255 * np.maximum(1 - abs(distances) / 3, 0))

    logs = np.random.default_rng(3).uniform(0, 7, (200, 2))
    inputs = np.full((200, 24), 77, np.uint8)
    _looks.bin_shapes(np.exp(logs), 2, 5, 1.6, inputs[:, 1:14], inputs[:, 14:23])
    sizes = soft_bins((logs.mean(axis=1) - 2) / 3, 13)
    aspects = soft_bins((logs[:, 0] - logs[:, 1] + 1.6) / 3.2, 9)
    expected = np.pad(np.hstack([sizes, aspects]), ((0, 0), (1, 1)), constant_values=77)
    np.testing.assert_array_equal(inputs, expected)


def test_shifts_equal_their_plain_statement():
    rng = np.random.default_rng(4)
    boxes, moved, scales = random_boxes(rng), np.empty((200, 4)), np.array([5.0, 6, 3, 4])
    offsets = rng.normal(0, 4, (200, 7))[:, 1:5]
    _looks.shift(boxes, offsets, scales, moved)
    moves, growths = np.hsplit((offsets / scales).clip(-1, 1), 2)
    expected = around(centres(boxes) + moves * sides(boxes), sides(boxes) * np.exp(growths))
    np.testing.assert_allclose(moved, expected, atol=1e-9)


@pytest.mark.parametrize("image", [(400, 250.5), (1, 3)])
def test_clipped_boxes_lie_in_the_image_and_keep_an_area(image):
    boxes, clipped = random_boxes(np.random.default_rng(5)), np.empty((200, 4))
    _looks.clip(boxes, *image, 2, clipped)
    low = np.maximum(np.minimum(boxes[:, :2], np.subtract(image, 2)), 0)
    high = np.maximum(np.minimum(boxes[:, 2:], image), low + 2)
    np.testing.assert_array_equal(clipped, np.hstack([low, high]))
    assert (sides(within(boxes, image)) > 0).all()


@pytest.mark.parametrize("labels", [0, 3])
def test_a_leader_gets_the_weighted_mean_of_the_followers_that_fit_it(labels):
    rng = np.random.default_rng(6)
    leaders = np.append(np.arange(9), rng.integers(9, size=191))
    boxes = shifted(random_boxes(rng)[leaders], rng.normal(0, 0.6, (200, 4)))
    values, log_odds = np.hstack([boxes, rng.random((200, labels))]), rng.normal(0, 3, 200)
    log_odds[leaders == 0], log_odds[1] = -1e9, 1e9
    means = voted(values, log_odds, Clusters(np.arange(9), leaders))

    low, high = np.minimum(boxes, boxes[leaders]), np.maximum(boxes, boxes[leaders])
    shared, both = np.maximum(low[:, 2:] - high[:, :2], 0), high[:, 2:] - low[:, :2]
    fits = (shared / both).prod(axis=1) > 0.55
    assert 0.2 < fits.mean() < 0.8
    weights = fits / (1 + np.exp(-log_odds.clip(-30, 30))) ** 2
    expected = [np.average(values, 0, weights * (leaders == leader)) for leader in range(9)]
    np.testing.assert_allclose(means, expected)


def test_a_merged_candidate_has_the_best_evidence_of_its_cluster():
    rng = np.random.default_rng(7)
    boxes = shifted(random_boxes(rng)[rng.integers(9, size=200)], rng.normal(0, 0.3, (200, 4)))
    found = Candidates(boxes, rng.normal(size=(200, 3)), np.arange(200), np.empty((200, 0)))
    before, leaders = found.take(np.arange(200)), np.array(references.leaders(boxes, 0.72, 2))
    result = merged(found)
    assert result.views.tolist() == sorted(set(leaders))
    expected = [found.evidence[leaders == leader].max(axis=0) for leader in result.views]
    np.testing.assert_array_equal(result.evidence, expected)
    np.testing.assert_equal(found, before)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("overlap", "containment"), [(0.5, 1.0), (0.9, 0.7)])
def test_soft_suppression_equals_its_plain_statement(turned, overlap, containment):
    rng = np.random.default_rng(8)
    boxes, chances = random_boxes(rng)[:40], np.sort(rng.random(40))[::-1]
    angles = rng.choice([0.0, 30], 40) if turned else None
    stage = SecondStage(("a",), (0,), (), (), 0.0, overlap, containment)

    inside = intersections(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes))
    nearness = np.maximum(iou(boxes, boxes) / overlap, inside / containment)
    ramps = np.tril(np.interp(nearness, (0.55, 1), (0, 1)), -1)
    doubts = (ramps * chances * (angles[:, None] != angles if turned else 1)).max(axis=1)
    assert 0.2 < (doubts > 0).mean() < 0.9
    found = softly_suppressed(boxes, chances, stage, angles)
    np.testing.assert_allclose(found, chances * (1 - 0.9 * doubts))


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


@pytest.mark.parametrize("label_count", [0, 2, 7])
def test_the_gradient_of_the_loss_equals_its_plain_statement(label_count):
    rng = np.random.default_rng(label_count)
    earlier = rng.standard_normal((30, 5 + label_count), np.float32)
    earlier[:2] *= 1e4  # Scores so large that a careless exp would overflow.
    wanted, weights = rng.random((30, 5), np.float32), rng.random((30, 2), np.float32)
    labels = rng.integers(max(label_count, 1), size=(30, 2))
    rows = np.append([1, 0, 29], rng.integers(30, size=18))
    found = rng.standard_normal((len(rows), 5 + label_count), np.float32)
    scores = (earlier[rows] + found).astype(float)
    _loss.gradient(earlier, wanted, weights, labels, 0.3, 0.05, rows, found)

    chances = (1 + np.tanh(scores[:, :1] / 2)) / 2
    errors = (scores[:, 1:5] - wanted[rows, 1:]).clip(-0.3, 0.3)
    expected = [chances - wanted[rows, :1], errors * weights[rows, :1]]
    if label_count:
        shares = np.exp(scores[:, 5:] - np.logaddexp.reduce(scores[:, 5:], axis=1, keepdims=True))
        targets = 0.95 * np.eye(label_count)[labels[rows]].mean(axis=1) + 0.05 / label_count
        expected.append((shares - targets) * weights[rows, 1:])
    np.testing.assert_allclose(found, np.hstack(expected), atol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("count", "matrix_count"), [(0, 0), (5, 5), (5, 1)])
def test_colours_are_mixed_by_each_crops_matrix_and_clipped(channels, count, matrix_count):
    rng = np.random.default_rng(channels)
    crops = rng.integers(0, 256, (count, channels, 7, 11), np.uint8)[..., ::-1]
    # Sixteenths are exact in float32, so the order of the sums does not matter.
    matrices = rng.integers(-24, 25, (matrix_count, 3, 3)) / 16
    matrices[:, :channels, channels:] = 0
    shifts, middle = rng.integers(-40, 40, (matrix_count, 3, 1)), augment._MIDDLE[:channels, None]
    values = matrices[:, :channels, :channels] @ (crops.reshape(count, channels, 77) * 1.0 - middle)
    expected = np.floor(values + middle + shifts[:, :channels] + 0.5).clip(0, 255)
    found = augment.mix_colours(crops, matrices, shifts)
    np.testing.assert_array_equal(found, expected.reshape(crops.shape))


@pytest.mark.parametrize("shape", [(0, 4, 4), (3, 1, 1), (4, 7, 37)])
def test_relighting_follows_its_formula(shape):
    rng, (count, height, width) = np.random.default_rng(0), shape
    crops = rng.integers(0, 256, shape, np.uint8)
    # Eighths are exact in float32, so the order of the products does not matter.
    across, down = (np.float32(rng.integers(2, 14, (count, side)) / 8) for side in (width, height))
    sizes = (count, 256), count, shape
    tones, offsets, noise = (np.float32(rng.integers(-80, 200, size)) for size in sizes)
    values = tones[np.arange(count)[:, None, None], crops] * across[:, None] * down[..., None]
    expected = np.floor(values + offsets[:, None, None] + noise).clip(0, 255)
    _colours.relight(crops, tones, across, down, offsets, noise)
    np.testing.assert_array_equal(crops, expected)


def test_relighting_at_no_strength_changes_nothing():
    crops = np.random.default_rng(0).integers(0, 256, (20, 9, 14), np.uint8)
    np.testing.assert_array_equal(augment.relit(crops, 0, 12, np.random.default_rng(1)), crops)
