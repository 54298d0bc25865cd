from dataclasses import replace

import numpy as np
import pytest

from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.plugin import Context, Problem


def round_on_exclusive_or(features):
    """Positives have exactly one of two bright spots, so no single spot tells the classes apart."""
    rng = np.random.default_rng(0)
    spots = rng.random((2, 600)) < [[0.5], [0.3]]
    crops = rng.integers(90, 110, (600, 14, 14), np.uint8)
    for (x, y), shown in zip([(3, 3), (9, 9)], spots, strict=True):
        crops[:, y : y + 2, x : x + 2] = np.where(shown, 250, 0)[:, None, None]
    labels = np.where(spots[0] ^ spots[1], 1, -1).astype(np.int8)
    method = Method.named(features, "tree")
    problem = Problem(labels, method.booster.weigh(np.zeros(600), labels), method.booster, 1e-3)
    return BoostingRound(method, Samples(crops, 1), problem, Context((12, 12), (0, 0, 12, 12), rng))


@pytest.mark.parametrize("features", ["haar", "lab-exact", "haar,lab"])
def test_a_tree_learns_an_exclusive_or(features):
    round_ = round_on_exclusive_or(features)
    weak, outputs, _ = round_.choose()
    weak.learner.validate(weak)
    assert np.mean(np.sign(outputs) == round_.problem.labels) > 0.97
    assert np.array_equal(weak.evaluate(round_.samples), outputs)


@pytest.mark.parametrize("link", [1, 3, -4])
def test_a_link_back_or_out_of_the_tree_is_refused(link):
    weak = round_on_exclusive_or("haar").choose().weak
    state = {
        "links": np.int32([(1, 2), (0, link), (-2, -3)]),
        "leaves": np.zeros(4, np.float32),
        "thresholds": np.zeros(3, np.float32),
    }
    with pytest.raises(ValueError, match=f"node 1 links to {link}"):
        weak.learner.validate(replace(weak, features=weak.features[:1] * 3, state=state))
