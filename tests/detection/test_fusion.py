import numpy as np
import pytest

import boostlocal
from boostlocal.boosting import Method
from boostlocal.detection.fusion import fused_feature_types
from boostlocal.detection.scanner import Scanner
from boostlocal.plugin import Context


def fused_names(features, learners=()):
    method = Method.named(features, learners)
    context = Context((16, 16), (0, 0, 16, 16), np.random.default_rng(0))
    kinds = fused_feature_types(method.feature_types, method.learner_for, method.booster, context)
    return [kind.name for kind in kinds]


@pytest.mark.parametrize(
    ("features", "learner", "fuses"),
    [
        ("blb", "table", True),
        ("blb", "tree", False),
        ("blb-exact", "table", False),
        ("lab-exact", "table", False),
        ("lab-exact", "tree", True),
        ("haar", "table", True),
        ("haar", "stump", True),
        ("haar", "tree", True),
        ("hog", "least-squares", False),
    ],
)
def test_what_the_trainer_is_told_will_run_fused_does(features, learner, fuses):
    rng = np.random.default_rng(0)
    crops, background = (rng.integers(0, 256, s, np.uint8) for s in ((6, 16, 16), (1, 60, 60)))
    tiny = {"steps": 2, "samples": 100, "effort": 0.05, "mining": 0.001, "progress": False}
    model = boostlocal.train(
        list(crops), negatives=list(background), features=features, learners=learner, **tiny
    ).model
    assert fused_names(features, learner) == [features] * fuses
    assert Scanner(model.cascades[0], model.scan).fused.length == 2 * fuses


def test_the_first_stages_keep_to_the_features_of_one_kernel():
    assert fused_names("haar,hog") == ["haar"]
    assert fused_names("haar,blb,hog,lab") == ["blb", "lab"]
