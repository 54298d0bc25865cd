import numpy as np
import pytest
from boostlocal_plugins.linear import _intersection
from sample_windows import problem_of
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from boostlocal.plugin import Learner, Response, find

LEARNERS = ["linear", "least-squares", "hik-svm"]


def fitted(name, vectors, problem):
    learner = find(Learner, name)
    state = learner.fit(vectors, Response("vector", vectors.shape[1]), problem)
    return learner.predict(state, vectors)


def noisy_plane(count=600):
    rng = np.random.default_rng(0)
    vectors = (rng.random((count, 5)) * [1, 2, 0.5, 1, 3]).astype(np.float32)
    side = vectors[:, 0] - vectors[:, 2] + rng.normal(0, 0.1, count) > 0.25
    return vectors, np.where(side, 1, -1).astype(np.int8)


@pytest.mark.parametrize("booster", ["real", "logitboost"])
def test_linear_regression_is_weighted_ridge_regression(booster):
    vectors, labels = noisy_plane()
    problem = problem_of(labels, booster, np.random.default_rng(1).normal(0, 0.5, 600), 0.5)
    weights = problem.weights
    variances = np.diag(np.cov(vectors.T, aweights=weights, bias=True))
    scaled = vectors / np.sqrt((variances + variances.mean()) / 2)
    ridge = Ridge(0.1 + 5 * weights @ weights).fit(scaled, problem.values, weights)
    expected = problem.gain * ridge.predict(scaled)
    np.testing.assert_allclose(fitted("linear", vectors, problem), expected, atol=3e-3)


def test_the_table_bends_the_linear_fit_and_lowers_the_loss():
    vectors, labels = noisy_plane()
    plain, tabled = (fitted(name, vectors, problem_of(labels)) for name in LEARNERS[:2])
    assert len(np.unique(tabled)) <= 32
    assert np.exp(-labels * tabled).mean() < np.exp(-labels * plain).mean() - 0.05


def test_the_intersection_svm_learns_what_no_plane_separates():
    vectors, _ = noisy_plane()
    labels = np.where(np.hypot(*(vectors[:, [0, 3]].T - 0.5)) < 0.4, 1, -1).astype(np.int8)
    linear, kernel = (fitted(name, vectors, problem_of(labels)) for name in ("linear", "hik-svm"))
    assert np.mean(linear * labels > 0) < 0.65
    assert np.mean(kernel * labels > 0) > 0.88


def test_the_intersection_svm_agrees_with_a_general_solver():
    vectors, labels = noisy_plane(150)
    levels = (vectors * 10).astype(np.uint8)
    kernel = np.minimum(levels[:, None], levels).sum(axis=2, dtype=float)
    expected = SVC(C=0.05, kernel="precomputed", tol=1e-6).fit(kernel, labels)
    curves, values = np.zeros((5, 32), np.float32), np.empty((1, 150), np.float32)
    _intersection.train(levels, labels.astype(float), np.full(150, 0.05), 200.0, 3000, curves)
    _intersection.evaluate(levels[None], curves[None], values)
    np.testing.assert_allclose(values[0], curves[np.arange(5), levels].sum(axis=1), atol=1e-5)
    assert np.std(values[0] - expected.decision_function(kernel)) < 0.03


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("level", [0, 0.3, 1e4])
def test_constant_vectors_give_outputs_of_next_to_nothing(name, level):
    labels = np.repeat(np.int8([1, -1]), 50)
    outputs = fitted(name, np.full((100, 8), level, np.float32), problem_of(labels))
    assert np.abs(outputs).max() < 0.01


@pytest.mark.parametrize("name", LEARNERS)
def test_one_sample_with_all_the_weight_gives_finite_outputs(name):
    vectors, labels = noisy_plane()
    scores = np.where(np.arange(600), 500.0, -500.0) * labels
    assert np.isfinite(fitted(name, vectors, problem_of(labels, scores=scores))).all()
