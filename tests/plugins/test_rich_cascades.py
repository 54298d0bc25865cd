import math

import numpy as np
import pytest
from sample_windows import MARGIN, problem_of, rings

import boostlocal
from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.core import pixels
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.window_batches import cut_patches
from boostlocal.model import Cascade, Model, Scan, Stage
from boostlocal.plugin import Context, Windows

METHODS = [
    ("edge-hog", "least-squares", "real", "z", None),
    ("hog,lbp-histogram", "linear", "logitboost", "geb", "chm"),
    ("cohaar,colbp,cohog", "hik-svm", "real", "geb", None),
    ("hog,covariance,cohog", "hierarchical", "real", "geb", "him"),
    ("hog,covariance", "hierarchical-sum", "logitboost", "z", None),
    ("hog,colbp", "concatenated", "discrete", "z", "bcm"),
]


def cascade_of(names, steps=5):
    crops, labels = rings(200, contrast=90)
    method, samples, scores, stages = Method.named(*names), Samples(crops, MARGIN), 0.0, []
    context = Context((24, 24), (0, 0, 24, 24), np.random.default_rng(0))
    for _ in range(steps):
        problem = problem_of(labels, names[2], scores + 0 * labels, 0.3)
        weak, outputs, _ = BoostingRound(method, samples, problem, context, effort=0.2).choose()
        scores = scores + outputs
        stages.append(Stage((weak,), float(np.quantile(scores[labels < 0], 0.7))))
    return Cascade("ring", (24, 24), (0, 0, 24, 24), tuple(stages), 24)


@pytest.mark.parametrize("names", METHODS, ids=lambda names: names[1])
def test_a_saved_model_finds_its_object_alike_at_any_thread_count(names, tmp_path):
    detector = boostlocal.Detector(Model((cascade_of(names),)))
    detector.save(tmp_path / "ring.blm")
    image = np.random.default_rng(5).integers(0, 160, (160, 260), np.uint8)
    image[60:88, 100:128] = rings(2, seed=9, contrast=90)[0][0]
    ours = detector.detect(image, merge=False, max_size=24, step=1, n_threads=1)
    loaded = boostlocal.load(tmp_path / "ring.blm").detect(
        image, merge=False, max_size=24, step=1, n_threads=3
    )
    np.testing.assert_array_equal(ours.xyxy, loaded.xyxy)
    np.testing.assert_array_equal(ours.scores, loaded.scores)
    on_ring = np.abs(ours.xyxy - (102, 62, 126, 86)).max(axis=1) < 3
    assert on_ring[: len(ours) // 20 + 1].any()


@pytest.mark.parametrize("count", [1, 30, 400, 6000])
def test_plugin_stages_score_windows_as_if_each_were_cut_out_alone(count):
    cascade, rng = cascade_of(METHODS[0]), np.random.default_rng(count)
    plan = Scanner(cascade, Scan(step=3)).plan((700, 120), None, None)
    octaves = pixels.octaves_of(rng.integers(0, 160, (1, 120, 700), np.uint8), plan.last_octave)
    every = plan.windows_of(plan.tiles)
    hits = every.take(rng.permutation(len(every.x))[:count])

    corners = np.column_stack([hits.x, hits.y]) - MARGIN
    alone = Windows.of_crops(cut_patches(octaves, plan, hits.level, corners, (28, 28)), MARGIN)
    sums = np.cumsum([weak.evaluate(alone) for weak in cascade.weaks], axis=0, dtype=float)
    passed = ([stage.threshold for stage in cascade.stages] <= sums.T).all(axis=1)
    expected = np.where(passed, sums[-1], -math.inf)
    np.testing.assert_array_equal(PluginStages(cascade).scores(alone), expected)
    found = PluginStages(cascade).finish(octaves, plan, hits)
    np.testing.assert_array_equal(found, hits._replace(score=expected).take(passed))
