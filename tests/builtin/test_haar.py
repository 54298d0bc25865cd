import numpy as np
import pytest

from boostlocal.builtin.features.haar.feature import Haar
from boostlocal.plugin import Context, Windows

WINDOW = (19, 14)


def context(region=(0, 0, *WINDOW)):
    return Context(WINDOW, region, np.random.default_rng(0))


def covered(tilted, x, y, width, height):
    """The pixels of a rectangle, from its definition."""
    down, across = np.mgrid[: WINDOW[1], : WINDOW[0]]
    if not tilted:
        return (x <= across) & (across < x + width) & (y <= down) & (down < y + height)

    def triangle(x, y):
        return (np.abs(across - x + 1) <= y - 1 - down).astype(int)

    return (
        triangle(x, y)
        - triangle(x - height, y + height)
        - triangle(x + width, y + width)
        + triangle(x + width - height, y + width + height)
    )


def template(row):
    return sum(weight * covered(row[0], *place) for *place, weight in row[1:].reshape(3, 5))


def test_a_response_is_the_weighted_sum_over_area_times_deviation():
    crops = np.random.default_rng(1).integers(0, 256, (9, *WINDOW[::-1]), np.uint8)
    rows = Haar().propose(context(), 300)
    assert 20 < rows[:, 0].sum() < 280
    inner = crops[:, 1:-1, 1:-1]
    expected = np.einsum("fyx,nyx->fn", [template(row) for row in rows], crops.astype(float))
    expected /= inner[0].size * inner.std(axis=(1, 2))
    np.testing.assert_allclose(Windows.of_crops(crops).responses(Haar(), rows), expected, 1e-6)


def test_brightness_and_contrast_do_not_change_a_response():
    crops = np.random.default_rng(2).integers(0, 100, (5, *WINDOW[::-1]), np.uint8)
    rows = Haar().propose(context(), 100)
    plain, vivid = (Windows.of_crops(c).responses(Haar(), rows) for c in (crops, 2 * crops + 40))
    assert np.array_equal(plain, vivid)


def test_a_uniform_window_responds_with_zero():
    windows = Windows.of_crops(np.full((1, *WINDOW[::-1]), 255, np.uint8))
    assert not windows.responses(Haar(), Haar().propose(context(), 50)).any()


def test_proposals_and_their_neighbours_are_balanced_and_stay_in_the_region():
    within = context((5, 2, 11, 10))
    rows = Haar().propose(within, 40)
    near = np.concatenate([Haar().neighbours(row, within, 12) for row in rows])
    assert near[:, 0].any()
    for row in [*rows, *near]:
        weights = template(row)
        assert weights.sum() == 0
        assert np.abs(weights[2:12, 5:16]).sum() == np.abs(weights).sum() > 0


@pytest.mark.parametrize(
    "start", [(0, 18, 0, 2, 2), (0, 3, 3, -1, 2), (1, 2, 0, 2, 3), (1, 9, 7, 4, 4)]
)
def test_a_rectangle_outside_the_window_is_refused(start):
    row = np.zeros((1, 16), np.float32)
    row[0, :5] = start
    with pytest.raises(ValueError, match="outside the 19x14 window"):
        Haar().validate(row, WINDOW)
