import numpy as np
import pytest

from boostlocal.boosting import binary_problem, boost
from boostlocal.plugin import Booster, find


def test_scores_with_several_outputs_approach_their_targets():
    targets, start = np.arange(6.0).reshape(3, 2), np.zeros((3, 2))
    rounds = boost(
        "abc", start, lambda _, scores: targets - scores, lambda step, rest: (step, rest / 2)
    )
    weaks, scores = zip(*rounds, strict=True)
    assert weaks == ("a", "b", "c")
    np.testing.assert_array_equal(scores, [targets * share for share in (0.5, 0.75, 0.875)])
    assert not start.any()


def test_priors_scale_the_weights():
    labels, priors = np.int8([1, -1, -1]), np.array([2.0, 1.0, 1.0])
    problem = binary_problem(find(Booster, "real"), np.zeros(3), labels, 6, 1, priors)
    assert problem.weights == pytest.approx([0.5, 0.25, 0.25])
