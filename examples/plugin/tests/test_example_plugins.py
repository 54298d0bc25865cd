import numpy as np
import pytest
from boostlocal_example import Centroids, GentleAdaBoost, Linear, Root, Saturation, Shades, Slopes

import boostlocal
from boostlocal.plugin import Windows, conformance
from boostlocal.shapes import scene


@pytest.mark.parametrize(
    "plugin",
    [Centroids(), GentleAdaBoost(), Linear(), Root(), Saturation(), Shades(), Slopes()],
    ids=str,
)
def test_the_plugin_conforms(plugin):
    conformance.check(plugin)


def test_the_kernel_equals_its_plain_statement():
    crops = np.random.default_rng(0).integers(0, 256, (50, 12, 12), np.uint8)
    codes = Windows.of_crops(crops).responses(Slopes(), np.int32([[1, 2, 7, 10]]))[0]
    rows, columns = [2, 5, 8, 11], [1, 3, 5, 7]
    rises = [np.diff(crops[:, rows, x].astype(int)) > 0 for x in (columns, columns[::-1])]
    np.testing.assert_array_equal(codes, np.hstack(rises) @ (1 << np.arange(6)))


def test_saturation_is_the_mean_distance_of_chroma_from_neutral():
    crops = np.random.default_rng(0).integers(1, 256, (50, 3, 12, 12), np.uint8)
    means = Windows.of_crops(crops).responses(Saturation(), np.int32([[1, 2, 7, 10]]))[0]
    distances = np.abs(crops[:, 1:, 2:12, 1:8] - 128.0).sum(axis=1)
    np.testing.assert_allclose(means, distances.mean(axis=(1, 2)), rtol=1e-6)


def test_gentle_adaboost_gives_the_weighted_mean_label_and_its_squared_error():
    histograms = np.array([[0.3, 0.1], [0.0, 0.6]])
    np.testing.assert_allclose(GentleAdaBoost().outputs(histograms, 0), [0.5, -1])
    assert GentleAdaBoost().loss(histograms) == pytest.approx(0.3 * 0.5**2 + 0.1 * 1.5**2)


def scenes(seeds):
    return boostlocal.Dataset.from_arrays(*zip(*map(scene, seeds), strict=True))


def test_a_model_that_mixes_them_with_blb_trains_saves_loads_and_detects(tmp_path):
    boostlocal.train(
        scenes(range(24)),
        features=("blb", "saturation", "slopes", "shades"),
        learners="centroids",
        mapping="root",
        booster="gentle",
        looks=0,
        steps=60,
        head_steps=20,
        samples=1000,
        mining=0.05,
    ).save(tmp_path / "mixed.blm")
    detector = boostlocal.load(tmp_path / "mixed.blm")
    used = {feature.type.name for feature in detector.model.cascades[0].features()}
    assert used == {"blb", "saturation", "slopes", "shades"}
    assert boostlocal.evaluate(detector, scenes(range(30, 40))).average_precision > 0.9


def test_a_second_stage_is_boosted_from_the_linear_learner_on_an_own_feature(tmp_path):
    boostlocal.train(
        scenes(range(24)),
        looks=2,
        look_features=("channels", "shades"),
        look_learner="linear-outputs",
        steps=20,
        samples=400,
        mining=0.02,
    ).save(tmp_path / "linear.blm")
    detector = boostlocal.load(tmp_path / "linear.blm")
    look = detector.model.second_stage.looks[-1]
    assert {feature.type.name for feature in look.features} == {"channels", "shades"}
    assert {weak.learner.name for weak in look.weaks} == {"linear-outputs"}
    assert len(look.weaks) >= Linear.rounds
    assert boostlocal.evaluate(detector, scenes(range(30, 40))).average_precision > 0.9
