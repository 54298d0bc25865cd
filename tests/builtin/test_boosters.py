import numpy as np
import pytest

from boostlocal.plugin import Booster, Criterion, Evidence, Learner, Problem, Response, find

LABELS = np.array([1, 1, 1, -1, 1, -1, -1, -1, -1, -1])
BINS = np.array([[0, 0, 0, 0, 1, 1, 1, 1, 1, 1]], np.uint8)


def problem(booster="real", smoothing=0.0):
    found = find(Booster, booster)
    return Problem(LABELS, found.weigh(np.zeros(10), LABELS), found, smoothing)


def test_misclassified_samples_gain_weight():
    weights = find(Booster, "real").weigh(np.array([1.0, -1.0]), np.array([1, 1])).weights
    assert weights[1] / weights[0] == pytest.approx(np.e**2)


def test_real_adaboost_gives_half_the_log_odds_and_discrete_one_vote():
    real, discrete = problem("real"), problem("discrete")
    assert real.outputs(real.masses(BINS[0], 2)) == pytest.approx(np.log([3, 1 / 5]) / 2)
    assert discrete.outputs(discrete.masses(BINS[0], 2)) == pytest.approx(np.log([4, 1 / 4]) / 2)


def test_the_structure_penalty_on_z_grows_with_spread_and_with_the_false_positive_rate():
    z = 2 * (np.sqrt(0.3 * 0.1) + np.sqrt(0.1 * 0.5))

    def penalty(name, diversity, rate):
        evidence = Evidence(problem(), BINS, 2, np.array([diversity]), np.ones(1), rate)
        return find(Criterion, name).rank([evidence]).item() - z

    unit = penalty("structure", 1.0, 1.0)
    assert unit > 0.01
    assert penalty("structure", 3.0, 0.2) == pytest.approx(unit * 3 * 0.2, abs=1e-6)
    assert penalty("z", 3.0, 0.2) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("name", ["stump", "table"])
def test_a_number_that_separates_the_classes_is_classified_without_error(name):
    numbers = np.float32(LABELS * 2 + np.linspace(-1, 1, 10))
    learner = find(Learner, name)
    state = learner.fit(numbers, Response("number"), problem(smoothing=0.01))
    np.testing.assert_array_equal(np.sign(learner.predict(state, numbers)), LABELS)
