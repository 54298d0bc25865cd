from itertools import combinations

import numpy as np
import pytest

from boostlocal.builtin.features.bbp.patterns import PATTERNS
from boostlocal.plugin import (
    Booster,
    Context,
    Criterion,
    Evidence,
    FeatureType,
    Problem,
    Windows,
    find,
)


def adjacent_pairs(size):
    """From the counts in the thesis: spokes, and for 6 and 8 blocks the ring."""
    spokes = [(0, block) for block in range(1, size + 1, 2 if size == 8 else 1)]
    return spokes + [(block, block % size + 1) for block in range(1, size + 1) if size > 4]


def proposed(name, count=300, window=(40, 30)):
    context = Context(window, (0, 0, *window), np.random.default_rng(0))
    kind = find(FeatureType, name)
    rows = kind.propose(context, count)
    return np.concatenate([rows, *(kind.neighbours(row, context, 8) for row in rows[:30])])


def test_the_patterns_have_the_thesis_s_adjacent_pairs():
    for pattern, count in zip(PATTERNS, (4, 12, 12), strict=True):
        pairs = [frozenset(pair) for pair in np.hstack(pattern.pairs).T.tolist()]
        assert len(pairs) == count
        assert set(pairs) == set(map(frozenset, adjacent_pairs(pattern.size)))


@pytest.mark.parametrize(("size", "overlap"), [(4, 0.5), (6, 0.25), (8, 0.5)])
def test_blocks_never_overlap_and_adjacent_ones_face_each_other(size, overlap):
    rows = proposed(f"bbp-{size}")
    sides, corners = rows[:, 1:3], rows[:, 3:].reshape(-1, 9, 2)

    def shared(first, second):
        return 1 - np.abs(corners[:, first] - corners[:, second]) / sides

    assert all((shared(*pair).min(axis=1) <= 0).all() for pair in combinations(range(size + 1), 2))
    least = min(shared(*pair).max(axis=1).min() for pair in adjacent_pairs(size))
    assert least == overlap
    assert (corners[:, size + 1 :] == corners[:, :1]).all()
    assert (corners[:, 1, 1] < corners[:, 0, 1]).all()  # The first is on top,
    assert (corners[:, 2, 0] > corners[:, 0, 0]).all()  # and the order is clockwise.
    assert sides.min() == 2
    assert (3 * sides <= (40, 30)).all()


def test_bbp_mixes_all_three_patterns_on_intensity_and_gradients():
    rows = proposed("bbp")
    corners = rows[:, 3:].reshape(-1, 9, 2)
    assert set((corners != corners[:, :1]).any(axis=2).sum(axis=1)) == {4, 6, 8}
    assert set(rows[:, 0]) == {0, 1, 2}


def test_bit_i_says_whether_block_i_is_at_least_the_centre():
    crop = np.kron([[0, 9, 0], [1, 5, 1], [0, 5, 0]], np.ones((2, 2))).astype(np.uint8)
    row = next(row for row in proposed("bbp-4", 20, (6, 6)) if row[0] == 0)
    windows = Windows.of_crops(np.pad(crop, 1)[None], 1)
    assert windows.responses(find(FeatureType, "bbp-4"), row[None]).item() == 0b1111_0101


def evidence(bins, diversity):
    labels, booster = np.int8([1, 1, 1, -1, -1, -1]), find(Booster, "real")
    problem = Problem(labels, booster.weigh(np.zeros(6), labels), booster, 0.01)
    return Evidence(problem, np.uint8(bins), 2, np.array(diversity), np.ones(len(bins)), 1.0)


def test_the_margin_criterion_is_z_less_the_margin_over_k():
    margin = find(Criterion, "margin")
    ranks = margin.rank([evidence([[1, 1, 0, 1, 0, 0]] * 4, [1.0, 3.0, 4.0, 1e6])])
    k = np.array([1, 1, 1.5 - 1 / (1 + np.e), 1.5])
    assert np.allclose(ranks, 4 * np.sqrt(2 / 36) - margin.alpha * (1 / 3) / k)


def test_the_margin_criterion_sums_the_last_three_frames():
    perfect, useless = [1, 1, 1, 0, 0, 0], [0] * 6
    first, second = evidence([perfect, useless], [1, 1]), evidence([useless, perfect], [1, 1])
    margin = find(Criterion, "margin")
    assert margin.rank([first, first, second]).argmin() == 0
    assert margin.rank([first, first, first, second, second]).argmin() == 1
