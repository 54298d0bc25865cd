import numpy as np
import pytest
from boostlocal_plugins.geb import Balance
from sample_windows import problem_of

from boostlocal.plugin import Criterion, Evidence, find

RNG = np.random.default_rng(0)
LABELS = RNG.choice(np.int8([1, -1]), 400)
SCORES = RNG.normal(0, 1, 400)
BINS = (RNG.integers(0, 3, (3, 400)) + (LABELS > 0)).astype(np.uint8)


def test_logitboost_weighs_as_its_equations_say():
    problem = problem_of(LABELS, "logitboost", SCORES)
    p = np.exp(SCORES) / (np.exp(SCORES) + np.exp(-SCORES))
    np.testing.assert_allclose(problem.weights, p * (1 - p) / (p * (1 - p)).sum())
    np.testing.assert_allclose(problem.values, (((LABELS > 0) - p) / (p * (1 - p))).clip(-4, 4))


def test_a_logitboost_table_holds_half_of_each_bins_weighted_mean_response():
    problem = problem_of(LABELS, "logitboost", SCORES)
    means = np.bincount(BINS[0], problem.weights * problem.values)
    means /= np.bincount(BINS[0], problem.weights)
    outputs = problem.booster.outputs(problem.masses(BINS[0], 4), 0)
    np.testing.assert_allclose(outputs, means / 2, atol=1e-5)


@pytest.mark.parametrize(("alpha", "beta"), [(0.3, 0.02), (0.3, 0), (0, 0.02)])
def test_geb_equals_its_equation_with_each_term_on_or_off(alpha, beta):
    problem = problem_of(LABELS, scores=SCORES)
    offsets, costs, expected = np.array([2.0, 4.0, 7.0]), np.array([1.0, 8.0, 90.0]), []
    for bins, offset, cost in zip(BINS, offsets, costs, strict=True):
        up, down = (np.bincount(bins, problem.weights * (y == LABELS), 4) for y in (1, -1))
        h = np.log((up + problem.smoothing) / (down + problem.smoothing))
        margin = np.mean(LABELS * h[bins]) / np.abs(h).max()
        s = 1 if offset <= 4 else 1.5 - 1 / (1 + np.exp(offset - 4))
        expected.append(2 * np.sqrt(up * down).sum() - alpha * margin / s + beta * 0.3 * cost)
    ranks = Balance("geb", alpha, beta).rank([Evidence(problem, BINS, 4, offsets, costs, 0.3)])
    np.testing.assert_allclose(ranks, expected, atol=1e-6)


def test_geb_is_z_plus_the_terms_that_its_two_variants_keep():
    evidence = Evidence(problem_of(LABELS), BINS, 4, np.ones(3), np.array([1.0, 8.0, 90.0]), 0.3)
    both, reward, penalty = (
        find(Criterion, name).rank([evidence]) - evidence.loss
        for name in ("geb", "geb-generalisation", "geb-efficiency")
    )
    assert (reward < 0).all()
    assert (np.diff(penalty) > 0).all()
    np.testing.assert_allclose(both, reward + penalty)


def test_geb_takes_the_cheap_feature_early_and_the_strong_one_late():
    bins, costs = np.array([BINS[0], LABELS > 0], np.uint8), np.array([1.0, 100.0])
    choices = [
        find(Criterion, "geb")
        .rank([Evidence(problem_of(LABELS), bins, 4, np.zeros(2), costs, rate)])
        .argmin()
        for rate in (1.0, 1e-3)
    ]
    assert choices == [0, 1]
