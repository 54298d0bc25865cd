from dataclasses import replace

import numpy as np
import pytest
import references
from builders import assert_same, random_cascade, random_detector

import boostlocal
from boostlocal.core import pixels
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.pyramid import Plan
from boostlocal.detection.rotation import Rotation
from boostlocal.detection.scan_rules import ScanRules
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Model, Scan, Stage
from boostlocal.plugin import Windows


def assert_scan_equals_reference(channels, cascade, scan, min_size=None):
    scanner, size = Scanner(cascade, scan), channels.shape[:0:-1]
    plan = scanner.plan(size, min_size, None)
    hits = scanner.run(pixels.octaves_of(channels, plan.last_octave), plan)
    levels = scanner.rules.levels(cascade, scan, size, min_size, None)
    expected = references.scan(channels, cascade, levels)
    assert sorted(zip(*hits, strict=True)) == expected
    return len(expected)


@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_the_fused_scan_equals_the_reference_on_odd_sizes(step, instruction_set):
    rng, found = np.random.default_rng(step), 0
    for _ in range(4):
        window = tuple(rng.integers(6, 28, 2).tolist())
        cascade = random_cascade(rng, window, ["blb"] * (5 + step), colour=True)
        channels = rng.integers(0, 256, (3, *rng.integers((28, 28), (70, 170))), np.uint8)
        found += assert_scan_equals_reference(
            channels, cascade, Scan(step=step, scale_factor=1.6), 9
        )
    assert found > 100


@pytest.mark.parametrize(
    "kinds", [["blb-exact"] * 6, ["blb", "lab", "lbp", "blb-exact", "blb", "lab-exact", "blb"]]
)
@pytest.mark.parametrize("threshold", [-3.0, 1.0])
def test_plugin_stages_equal_the_reference_whether_survivors_are_dense_or_sparse(kinds, threshold):
    rng = np.random.default_rng(5)
    cascade = random_cascade(rng, kinds=kinds, threshold=threshold)
    channels = rng.integers(0, 256, (1, 90, 150), np.uint8)
    assert assert_scan_equals_reference(channels, cascade, Scan(scale_factor=1.5))


def test_stages_of_several_weaks_may_reset_the_score():
    rng = np.random.default_rng(6)
    cascade = random_cascade(rng)
    stages = tuple(Stage(cascade.weaks[i : i + 3], -0.5, carry=i == 3) for i in range(0, 12, 3))
    channels = rng.integers(0, 256, (1, 60, 80), np.uint8)
    assert assert_scan_equals_reference(channels, replace(cascade, stages=stages), Scan())


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_beyond_16_bits_do_not_overflow(sign, instruction_set):
    cascade = random_cascade(np.random.default_rng(7), kinds=["blb"], threshold=-np.inf)
    cascade.weaks[0].state["table"][:] = 127 * sign
    detector = boostlocal.Detector(Model((replace(cascade, stages=cascade.stages * 700),)))
    scores = detector.detect(np.zeros((20, 30), np.uint8), merge=False).scores
    assert set(scores) == {sign * 700 * 127 / 64}


@pytest.mark.parametrize("kinds", [["blb"] * 10, ["blb"] * 4 + ["blb-exact"] * 3])
def test_hits_do_not_depend_on_tiling(kinds, instruction_set):
    rng, scan = np.random.default_rng(8), Scan(scale_factor=1.4)
    scanner = Scanner(random_cascade(rng, kinds=kinds, threshold=0.0), scan)
    usual = scanner.plan((260, 170), None, None)
    levels = scanner.rules.levels(scanner.cascade, scan, (260, 170), None, None)
    octaves = pixels.octaves_of(rng.integers(0, 256, (1, 170, 260), np.uint8), usual.last_octave)
    whole, tiled = (
        sorted(zip(*scanner.run(octaves, plan), strict=True))
        for plan in (usual, Plan.tiled(levels, lambda _: (37, 11)))
    )
    assert len(whole) > 50
    assert whole == tiled


@pytest.mark.parametrize("kinds", [["blb"] * 10, ["blb"] * 4 + ["blb-exact"] * 3])
def test_detections_do_not_depend_on_thread_count(kinds):
    image = np.random.default_rng(8).integers(0, 256, (330, 520), np.uint8)
    detector = random_detector(kinds=kinds, threshold=0.0)
    alone, shared = (detector.detect(image, threshold=0, n_threads=count) for count in (1, 3))
    assert len(alone) > 50
    assert_same(alone, shared)


def test_nothing_is_dropped_when_every_window_fires():
    detector = random_detector(kinds=["blb"], threshold=-np.inf)
    image = np.zeros((700, 900), np.uint8)
    assert len(detector.detect(image, merge=False)) == detector.count_windows((900, 700))
    assert len(detector.detect(image, threshold=-np.inf))


@pytest.mark.parametrize(
    "shape", [(0, 0), (1, 1), (1, 500), (500, 2), (7, 9), (14, 5000), (3000, 18)]
)
def test_extreme_shapes_are_scanned_safely(shape, instruction_set):
    found = random_detector().detect(np.ones(shape, np.uint8), min_size=1, threshold=-np.inf)
    assert ((found.xyxy >= 0) & (found.xyxy <= shape[::-1] * 2)).all()


@pytest.mark.parametrize("step", [1, 2, 3])
@pytest.mark.parametrize("kinds", [["blb"] * 6, ["blb", "lab", "blb-exact"], ["blb-exact"] * 3])
def test_crops_score_the_same_in_the_fused_stages_as_in_their_plugins(step, kinds, instruction_set):
    rng = np.random.default_rng(step)
    cascade = random_cascade(rng, (19, 14), kinds, colour=True)
    halo = cascade.halo
    crops = rng.integers(0, 256, (60, 3, 14 + 2 * halo, 19 + 2 * halo), np.uint8)
    expected = PluginStages(cascade).scores(Windows.of_crops(crops, halo))
    assert 0 < np.isfinite(expected).sum() < len(crops)
    np.testing.assert_array_equal(Scanner(cascade, Scan(step=step)).score_crops(crops), expected)


@pytest.mark.parametrize("angle", [-30, 3, 45, 90, 160])
def test_a_rotated_scan_leaves_out_only_windows_that_miss_the_image(angle):
    cascade, image = random_cascade(np.random.default_rng(8)), (900, 400)
    whole, rotation = Scanner(cascade, Scan(step=3, scale_factor=2)), Rotation(image, angle)

    def windows_of(scanner):
        plan = scanner.plan(rotation.size, None, None)
        hits = plan.windows_of(plan.tiles)
        return set(map(tuple, scanner.rules.boxes(cascade, plan, hits).tolist()))

    every, kept = windows_of(whole), windows_of(whole.varied(whole.scan, rotation))
    assert kept <= every
    assert len(kept) < 0.85 * len(every) or angle in (3, 90)
    left_out, _ = rotation.restore(np.array(list(every - kept)).reshape(-1, 4))
    assert ((left_out[:, 2:] < 0) | (left_out[:, :2] > image)).any(axis=1).all()


def test_threads_rotate_an_image_as_one_does():
    channels = np.random.default_rng(9).integers(0, 256, (3, 500, 700), np.uint8)
    rotation = Rotation((700, 500), 25)
    np.testing.assert_array_equal(rotation.apply(channels, threads=3), rotation.apply(channels))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_jobs_hold_each_tile_once(threads):
    scanner = Scanner(random_cascade(np.random.default_rng(10)), Scan())
    plan = scanner.plan((2000, 1500), None, None)
    jobs = scanner.jobs(plan, threads)
    assert len(jobs) > threads
    np.testing.assert_array_equal(np.vstack(jobs), plan.tiles)


def test_only_a_new_step_fuses_the_stages_again(monkeypatch):
    detector, image = random_detector(), np.zeros((40, 40), np.uint8)
    steps, fuse = [], ScanRules.fuse
    monkeypatch.setattr(ScanRules, "fuse", lambda *a: steps.append(a[2].step) or fuse(*a))
    for factor in np.linspace(1.1, 2, 50):
        for step in (1, 3):
            detector.detect(image, step=step, scale_factor=factor, angles=[0, 20])
    assert steps == [1, 3]
