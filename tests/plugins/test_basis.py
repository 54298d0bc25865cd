import numpy as np
import pytest
from sample_windows import problem_of

from boostlocal.boosting import Method
from boostlocal.plugin import Mapping, PluginError, Response, find

EQUATIONS = {
    "him": min,
    "chm": lambda x, b: (x - b) ** 2 / (x + b) if x + b else 0.0,
    "bcm": lambda x, b: (x * b) ** 0.5,
}


@pytest.mark.parametrize("name", EQUATIONS)
def test_each_mapping_equals_its_equation(name):
    values = np.random.default_rng(0).uniform(-0.5, 1, (3, 21, 8)).clip(0).astype(np.float32)
    responses, bases = values[:, 1:], values[:, 0]
    expected = np.vectorize(EQUATIONS[name], [float])(responses, bases[:, None])
    mapping = find(Mapping, name)
    np.testing.assert_allclose(mapping.apply_all(responses, bases), expected, atol=1e-6)
    np.testing.assert_allclose(mapping.apply(responses[1], bases[1]), expected[1], atol=1e-6)


def test_hard_bases_are_among_the_heaviest_fifth_and_random_ones_are_not():
    problem = problem_of(np.ones(200, np.int8), scores=np.linspace(0, 3, 200))
    ranks = np.arange(200, dtype=np.float32)[:, None]
    hard, random = (
        find(Mapping, name).bases(ranks, problem, np.random.default_rng(0))
        for name in ("him", "him-random")
    )
    assert len(np.unique(hard)) == len(hard) == len(random) > 1
    assert hard.max() < 40 < random.max()


def test_a_stored_basis_that_would_give_nan_is_refused():
    with pytest.raises(ValueError, match="basis must lie between"):
        find(Mapping, "bcm").validate(np.float32([1, -1]), Response("vector", 2, True))


def test_a_mapping_that_breaks_its_contract_is_named():
    class Broken(Mapping):
        name = "broken"

        def apply(self, responses, basis):
            return responses * np.nan if basis[0] else responses[:, :1]

    for basis, fault in ((0, "shape"), (1, "NaN")):
        with pytest.raises(PluginError, match=f"mapping 'broken' gave .*{fault}"):
            Broken().checked(np.ones((1, 3, 2)), np.full((1, 2), basis), Response("vector", 2))


@pytest.mark.parametrize(
    ("choice", "advice"),
    [
        ({"features": "covariance", "mapping": "chm"}, "non-negative.*works with:.* hog"),
        ({"features": "hog,covariance", "mapping": "bcm"}, "'covariance' does not give"),
        ({"features": "blb", "mapping": "him"}, "works with:.* covariance"),
        ({"features": "hog", "learners": "table"}, "these learners can:.* least-squares"),
        ({"features": "blb", "learners": "hik-svm"}, "these learners can:.* table"),
    ],
)
def test_a_combination_that_cannot_work_is_refused_with_what_would(choice, advice):
    with pytest.raises(ValueError, match=advice):
        Method.named(**choice)


def test_a_window_too_small_for_a_feature_is_refused_with_the_least_size():
    with pytest.raises(ValueError, match="at least 12x12"):
        Method.named("edge-hog").check_window((10, 30))
