import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_info, threadpool_limits

import boostlocal
from boostlocal.estimators import BoostedClassifier, BoostedRegressor, fitted

NAMES = np.array(["level", "slanted", "upright"])


def stripes(angles, seed=0, side=20, noise=20):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side] * 20 / side
    turns = np.radians(angles)[:, None, None]
    waves = np.sin(y * np.cos(turns) + x * np.sin(turns) + rng.uniform(0, 7, turns.shape))
    return (128 + 50 * waves + rng.normal(0, noise, waves.shape)).clip(0, 255).astype(np.uint8)


KINDS = np.arange(90) % 3
CROPS, LABELS = stripes(45 * KINDS), NAMES[KINDS]
ANGLES = np.random.default_rng(1).uniform(0, 80, 150)


@pytest.fixture(scope="module")
def classifier():
    return BoostedClassifier(steps=8).fit(CROPS, LABELS)


@pytest.fixture(scope="module")
def regressor():
    return BoostedRegressor(steps=8).fit(stripes(ANGLES), ANGLES)


@pytest.fixture(params=["classifier", "regressor"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[BoostedClassifier, BoostedRegressor])
def fresh(request):
    return request.param("hog", steps=2)


def numbers_of(estimator, crops):
    return getattr(estimator, "decision_function", estimator.predict)(crops)


def test_three_classes_are_told_apart_with_probabilities(classifier):
    crops = stripes(45 * KINDS, seed=5)
    chances = classifier.predict_proba(crops)
    assert classifier.score(crops, LABELS) > 0.95
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(classifier.classes_[chances.argmax(1)], classifier.predict(crops))


def test_probabilities_match_the_odds_where_classes_overlap_and_one_is_rare():
    rng = np.random.default_rng(0)
    rare = rng.random(2400) < 0.2
    crops = stripes(rng.normal(30 + 12 * rare, 10), side=12)
    model = BoostedClassifier("hog", steps=30, validation_fraction=0.25).fit(
        crops[:1200], rare[:1200]
    )
    chances, truth = model.predict_proba(crops[1200:])[:, 1], rare[1200:]
    for part in np.array_split(np.argsort(chances), 4):
        assert chances[part].mean() == pytest.approx(truth[part].mean(), abs=0.09)


def test_the_regressor_measures_within_its_groups(regressor):
    angles = np.linspace(2, 78, 60)
    # The groups' means alone would be off by 7.
    assert np.abs(regressor.predict(stripes(angles, seed=5)) - angles).mean() < 3


@pytest.mark.parametrize("targets", [np.arange(90) % 3 == 1, 1e-9 * KINDS, 1e12 + KINDS])
def test_the_regressor_copes_with_ties_and_with_any_scale(targets):
    assert BoostedRegressor("hog", steps=5).fit(CROPS, targets).score(CROPS, targets * 1.0) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"features": "blb", "booster": "real"},
        {"features": "haar", "booster": "discrete", "learners": "stump"},
        {"features": "des"},
        {"features": "hog", "mapping": "him", "criterion": "geb", "mirror": True},
        {"features": "hog,gabor", "learners": "hierarchical", "window": (24, 24)},
    ],
)
def test_the_detectors_plugins_serve_both_estimators(options, fresh):
    fresh.set_params(steps=25, **options).fit(CROPS, KINDS == 0)
    restored = pickle.loads(pickle.dumps(fresh))
    assert np.mean((restored.predict(stripes(45 * KINDS, seed=5)) > 0.5) == (KINDS == 0)) > 0.75


def test_only_the_default_feature_types_take_turns():
    def kinds(**options):
        model = BoostedClassifier(steps=8, **options).fit(CROPS, KINDS == 0).model_
        return [weak.features[0].type.name for weak in model.weaks]

    assert kinds() == 2 * ["sift", "hog", "gabor", "lbp-histogram"] != kinds(criterion="z")
    assert kinds(learners="linear") == kinds(learners="linear", criterion="z")
    assert kinds(features="hog,gabor") == kinds(features="hog,gabor", criterion="z")


def test_colour_is_used_when_the_crops_have_it():
    crops = np.full((40, 12, 12, 3), 100, np.uint8)
    crops[::2, 3:7, 3:7] = (150, 75, 100)  # As bright as its surroundings.
    labels = np.arange(40) % 2
    assert BoostedClassifier("blb", steps=5).fit(crops, labels).score(crops, labels) == 1


def test_one_crop_of_each_class_is_enough():
    assert BoostedClassifier(steps=5).fit(CROPS[:3], LABELS[:3]).score(CROPS[:3], LABELS[:3]) == 1


@pytest.mark.parametrize("seed", range(8))
def test_two_misleading_held_out_crops_cannot_turn_the_answers_round(seed):
    labels = np.arange(20) % 2
    crops = stripes(90 * np.where(np.arange(20) < 6, 1 - labels, labels))
    model = BoostedClassifier("hog", steps=4, random_state=seed).fit(crops, labels)
    assert model.score(crops, labels) >= 0.65


def test_large_crops_are_shrunk():
    crops = stripes(45 * KINDS[:12], side=300)
    model = BoostedClassifier("hog", steps=3).fit(crops, LABELS[:12])
    assert (model.model_.crop_format.window, model.score(crops, LABELS[:12])) == ((96, 96), 1)


def test_every_form_of_crop_and_size_of_batch_gives_the_same_numbers(either, tmp_path):
    expected = numbers_of(either, np.tile(CROPS, (16, 1, 1)))[-90:][:4]
    Image.fromarray(CROPS[0]).save(tmp_path / "0.png")
    mixed = [
        tmp_path / "0.png",
        Image.fromarray(CROPS[1]),
        CROPS[2] / 255,
        np.dstack([CROPS[3]] * 3),
    ]
    np.testing.assert_array_equal(numbers_of(either, mixed), expected)
    np.testing.assert_array_equal(numbers_of(either, CROPS[:1]), expected[:1])
    assert either.predict([]).shape == (0,)


def test_one_seed_gives_one_model_at_any_thread_count(fresh):
    first, second, other = (
        fitted.encode(clone(fresh).set_params(**options).fit(CROPS, KINDS).model_)
        for options in ({"n_threads": 1}, {"n_threads": 3}, {"random_state": 1})
    )
    assert first == second != other


def test_blas_starts_no_threads_during_a_fit(fresh, monkeypatch):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, solve = set(), np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *a: seen.update(blas_threads()) or solve(*a))
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        fresh.fit(CROPS, KINDS)
        assert seen <= {1}
        assert bool(seen) == bool(before)
        assert blas_threads() == before


def test_scikit_learns_tools_work(fresh):
    assert is_classifier(fresh) != is_regressor(fresh)
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows.reshape(-1, 20, 20)), fresh)
    assert cross_val_score(pipeline, CROPS.reshape(90, -1), KINDS, cv=2).min() > 0.8
    search = GridSearchCV(fresh, {"steps": np.arange(1, 3)}, cv=2).fit(list(CROPS), KINDS)
    assert search.best_score_ > 0.8
    for name in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{name}")("estimator", fresh)


def test_a_file_and_a_pickle_restore_the_estimator(either, tmp_path):
    either.save(tmp_path / "model.blm")
    for restored in (type(either).load(tmp_path / "model.blm"), pickle.loads(pickle.dumps(either))):
        assert restored.get_params() == either.get_params()
        np.testing.assert_array_equal(numbers_of(restored, CROPS), numbers_of(either, CROPS))
        np.testing.assert_array_equal(restored.predict(CROPS), either.predict(CROPS))


def test_a_file_of_another_kind_is_named(classifier, tmp_path):
    classifier.save(tmp_path / "model.blm")
    for load in (BoostedRegressor.load, boostlocal.load):
        with pytest.raises(ValueError, match="holds a classifier"):
            load(tmp_path / "model.blm")


def test_a_file_whose_parts_disagree_is_refused(classifier, regressor, tmp_path):
    sorter, gauge = classifier.model_, regressor.model_
    small = type(sorter.crop_format)((20, 20), (6, 6), False)
    for kind, model, message in [
        (BoostedClassifier, replace(sorter, classes=NAMES[:2]), "do not agree"),
        (BoostedClassifier, replace(sorter, crop_format=small), "window"),
        (BoostedRegressor, replace(gauge, slopes=gauge.slopes[:, 1:]), "do not fit"),
    ]:
        (tmp_path / "model.blm").write_bytes(fitted.encode(model))
        with pytest.raises(ValueError, match=message):
            kind.load(tmp_path / "model.blm")


@pytest.mark.parametrize(
    ("crops", "targets", "message"),
    [
        ([*CROPS[:5], CROPS[5, :18]], KINDS[:6], "crop 5 is 20x18, but .* 20x20"),
        (CROPS, np.ones(90), "every (crop|target)"),
        (CROPS, np.where(KINDS, KINDS, np.nan), "30 targets are NaN"),
        (CROPS[:3], [1, None, 0], "or None, the first at 1"),
        (CROPS[:3], ["a", np.nan, "b"], "NaN"),
        (CROPS, KINDS[1:], "90 crops but 89 targets"),
        (CROPS.reshape(90, -1), KINDS, "reshape flat rows"),
        ([], [], "no crops"),
    ],
)
def test_bad_data_is_explained(fresh, crops, targets, message):
    with pytest.raises(ValueError, match=message):
        fresh.fit(crops, targets)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps"),
        ({"shrinkage": 2}, "shrinkage"),
        ({"window": (3, 3)}, "too small"),
        ({"features": "sfit"}, "sfit"),
    ],
)
def test_bad_parameters_are_named(fresh, options, message):
    with pytest.raises(ValueError, match=message):
        fresh.set_params(**options).fit(CROPS, KINDS)


def test_a_failed_fit_keeps_the_earlier_model(fresh):
    before = fresh.fit(CROPS, KINDS).predict(CROPS)
    with pytest.raises(ValueError, match="crop 1"):
        fresh.fit([CROPS[0], CROPS[1, 1:]], [0, 1])
    np.testing.assert_array_equal(fresh.predict(CROPS), before)


def test_predicting_or_saving_before_fit_says_so(fresh, tmp_path):
    with pytest.raises(NotFittedError):
        fresh.predict(CROPS)
    with pytest.raises(NotFittedError):
        fresh.save(tmp_path / "model.blm")


def test_crops_of_another_size_are_refused_at_prediction(either):
    with pytest.raises(ValueError, match="resize them"):
        either.predict(CROPS[:, 2:])


def test_without_scikit_learn_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import boostlocal.estimators"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install scikit-learn" in result.stderr
