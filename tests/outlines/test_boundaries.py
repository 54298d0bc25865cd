import numpy as np
import pytest

from boostlocal.evaluation.boundaries import boundary_score

BOX = np.array([[0, 0], [400, 0], [400, 300], [0, 300]])  # Its tolerance is 20 pixels.


@pytest.mark.parametrize(("growth", "score"), [(0, 1), (14, 1), (21, 0)])
def test_points_match_within_four_percent_of_the_diagonal(growth, score):
    assert boundary_score(BOX + growth * np.sign(BOX - 1), BOX) == (score, score)


def test_one_side_is_precise_but_covers_only_its_share():
    side = np.column_stack([np.arange(401), np.zeros(401)])
    assert boundary_score(side, BOX, closed=False) == pytest.approx((440 / 1400, 1), abs=0.003)


def test_sides_count_by_length_and_not_by_corners():
    crowded = np.vstack([np.linspace(BOX[0], BOX[1], 500), BOX[2:]])
    triangle = BOX[:3]
    assert boundary_score(triangle, crowded) == pytest.approx(boundary_score(triangle, BOX))
    assert boundary_score(triangle, BOX).precision == pytest.approx(
        (700 + 200 / 3) / 1200, abs=0.003
    )


def test_an_empty_outline_scores_nothing():
    assert boundary_score([], BOX) == (0, 0)


@pytest.mark.parametrize(
    ("found", "truth", "options", "message"),
    [
        (BOX.T, BOX, {}, "rows of"),
        (BOX * np.nan, BOX, {}, "NaN"),
        (BOX, [[3, 3], [3, 3]], {}, "two different points"),
        (BOX, BOX, {"tolerance": 4}, "share of the diagonal"),
    ],
)
def test_bad_input_is_explained(found, truth, options, message):
    with pytest.raises(ValueError, match=message):
        boundary_score(found, truth, **options)
