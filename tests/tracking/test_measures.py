import numpy as np
import pytest

from boostlocal.evaluation.tracking import evaluate_track

TRUE = (10, 10, 20, 20)


def test_measures_follow_their_definitions():
    found = [TRUE, (10, 10, 20, 10), (15, 10, 20, 20), (22, 26, 20, 20), (99, 99, 5, 5)]
    result = evaluate_track(found, [TRUE] * 5)
    assert np.allclose(result.overlaps, [1, 0.5, 0.6, 32 / 768, 0])
    assert result.success() == 0.4  # Exactly a half is no success.
    assert result.precision() == 0.8  # Exactly 20 pixels is near enough.
    assert result.area_under_curve == pytest.approx((20 + 10 + 12 + 1) / 21 / 5)


def test_unlabelled_frames_are_left_out_and_missing_boxes_are_misses():
    found = np.array([TRUE, TRUE, TRUE, [np.nan] * 4, [20, 20, 0, 0]])
    result = evaluate_track(found, [TRUE, (0, 0, 0, 0), [np.nan] * 4, TRUE, TRUE])
    assert result.success() == result.precision() == 1 / 3
    assert np.isnan(found[3]).all()


@pytest.mark.parametrize(
    ("truth", "message"), [([TRUE] * 2, "each frame"), ([(0, 0, 0, 0)], "no frame is labelled")]
)
def test_truth_that_cannot_be_compared_is_refused(truth, message):
    with pytest.raises(ValueError, match=message):
        evaluate_track([TRUE], truth)
