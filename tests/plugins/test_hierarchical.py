from dataclasses import replace

import numpy as np
import pytest
from boostlocal_plugins.hierarchical.levels import confidence_thresholds
from sample_windows import MARGIN, problem_of, rings

from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.plugin import Context, Windows, evaluator_of

FEATURES = "covariance,cohog,hog,lbp-histogram"
CROPS, LABELS = rings(400)


def chosen(learner, features=FEATURES, threads=1, seed=0):
    context = Context((24, 24), (0, 0, 24, 24), np.random.default_rng(seed))
    method, samples = Method.named(features, learner), Samples(CROPS, MARGIN)
    return BoostingRound(method, samples, problem_of(LABELS), context, threads=threads).choose()


@pytest.mark.parametrize("learner", ["hierarchical", "hierarchical-sum", "concatenated", "mixed"])
def test_each_form_learns_and_scans_as_it_was_trained(learner):
    first, second = chosen(learner, threads=2), chosen(learner, seed=1)
    assert np.exp(-LABELS * first.outputs).mean() < 0.9
    np.testing.assert_array_equal(first.outputs, chosen(learner).outputs)
    for part in first.weak.walk():
        part.learner.validate(part)
    evaluate = evaluator_of([first.weak, second.weak])
    for rows in (slice(None), slice(7, 8)):
        scanned = evaluate(Windows.of_crops(CROPS[rows], MARGIN))
        np.testing.assert_array_equal(scanned, [first.outputs[rows], second.outputs[rows]])
    assert len(first.weak.all_features()) == (1 if learner == "mixed" else 4)


def test_the_first_sure_level_decides_and_later_ones_see_only_the_rest(monkeypatch):
    weak, outputs, _ = chosen("hierarchical")
    windows = Windows.of_crops(CROPS, MARGIN)
    levels = evaluator_of(weak.parts)(windows)
    expected, unsure, asked = levels[0].copy(), np.ones(400, bool), [400]
    for level, threshold in enumerate(weak.state["thresholds"]):
        unsure &= np.abs(levels[level]) <= threshold
        expected[unsure] = levels[level + 1, unsure]
        asked.append(unsure.sum())
    np.testing.assert_array_equal(outputs, expected)

    seen, respond = [], Windows.responses
    monkeypatch.setattr(Windows, "responses", lambda w, *a: seen.append(len(w)) or respond(w, *a))
    weak.evaluate(windows)
    assert seen == [count for count in asked if count]
    assert 0 < asked[1] < 200
    costs = [feature.cost for feature in weak.all_features()]
    assert costs == sorted(costs)


def test_a_level_keeps_as_much_weight_as_it_is_the_best_level_for():
    first = np.arange(1, 11) * np.array([-1, -1, -1, 1, 1, 1, 1, 1, 1, 1])
    outputs = np.array([first, np.ones(10)], np.float32)
    assert confidence_thresholds(outputs, np.ones(10), np.full(10, 0.1)) == [3]


def test_the_summed_form_adds_its_levels():
    weak, outputs, _ = chosen("hierarchical-sum")
    levels = evaluator_of(weak.parts)(Windows.of_crops(CROPS, MARGIN))
    np.testing.assert_allclose(outputs, weak.state["scale"] * levels.sum(axis=0), atol=1e-5)


def test_levels_may_be_codes_and_use_the_learners_that_are_named():
    weak = chosen("hierarchical,mixed,linear", "blb,hog").weak
    assert [part.learner.name for part in weak.parts] == ["table", "linear"]


def test_one_feature_type_gives_a_plain_weak_classifier_that_can_be_fused():
    weak = chosen("hierarchical", "blb").weak
    assert weak.learner.table(weak) is not None


@pytest.mark.parametrize("learner", ["hierarchical", "hierarchical-sum", "concatenated"])
def test_a_damaged_weak_classifier_is_refused(learner):
    weak = chosen(learner).weak
    for damaged in (replace(weak, state={}), replace(weak, parts=(), features=weak.features[1:])):
        with pytest.raises(ValueError, match=r"state|levels"):
            weak.learner.validate(damaged)
