from dataclasses import replace

import numpy as np
import pytest
import references
from builders import assert_same, random_cascade, random_detector

import boostlocal
from boostlocal.core import pixels
from boostlocal.detection.pyramid import Plan
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Model, Scan, Stage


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
        cascade = random_cascade(rng, window, ["blb"] * 8, colour=True)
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
