import numpy as np
import pytest

from boostlocal.boosting import Method
from boostlocal.plugin import Context, FeatureType, find
from boostlocal.training.schedule import REAL_VALUED_STAGES, head_types_of, schedule_for


def schedule(names, fused):
    kinds, fused = ([find(FeatureType, n) for n in some.split()] for some in (names, fused))
    return schedule_for(kinds, fused, head_steps=2, steps=5)


@pytest.mark.parametrize(
    ("names", "fused", "expected"),
    [
        ("blb", "blb", ["blb"] * 5),
        ("hog sift", "", ["hog sift"] * 5),
        ("blb hog", "blb", ["blb", "blb", "hog", "hog", "hog"]),
        ("blb hog des", "blb", ["blb", "blb", "hog des", "des", "hog des"]),
        ("blb blb-exact hog", "blb", ["blb", "blb", "blb-exact hog", "hog", "blb-exact hog"]),
    ],
)
def test_the_head_is_fused_and_the_tail_takes_turns(names, fused, expected):
    steps = schedule(names, fused)
    assert [" ".join(kind.name for kind in step.feature_types) for step in steps] == expected


def test_only_steps_without_tables_ignore_the_scores_of_tables():
    columns = [step.score_column for step in schedule("blb blb-exact hog", "blb")]
    assert [column == REAL_VALUED_STAGES for column in columns] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("features", "learners", "expected"),
    [
        ("haar,hog", "", ["haar"]),
        ("hog,haar,blb", "", ["blb"]),
        ("hog,haar,blb", "tree", ["haar"]),
        ("blb,hog", "tree", ["blb"]),
        ("blb,hog", "hierarchical", ["blb"]),
        ("hog,sift", "", []),
    ],
)
def test_the_head_takes_what_runs_fused_or_else_what_is_cheap(features, learners, expected):
    context = Context((24, 24), (0, 0, 24, 24), np.random.default_rng(0))
    kinds = head_types_of(Method.named(features, learners), context)
    assert [kind.name for kind in kinds] == expected
