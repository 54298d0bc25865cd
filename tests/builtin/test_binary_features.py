import itertools

import numpy as np
import pytest
import references

import boostlocal
from boostlocal.boosting import Samples
from boostlocal.builtin.features.binary.lbp import uniform_bins
from boostlocal.plugin import Channel, Context, FeatureType, Windows, find

RING = (
    [(1, 2), (2, 3), (8, 0), (0, 4), (7, 6), (6, 5)],
    [(1, 8), (8, 7), (2, 0), (0, 6), (3, 4), (4, 5)],
)


def context(window=(26, 19), seed=0):
    return Context(window, (0, 0, *window), np.random.default_rng(seed), colour=True)


@pytest.mark.parametrize("name", ["lbp", "lab", "lab-exact", "blb", "blb-exact"])
def test_codes_equal_the_reference_in_training_and_in_the_tail(name, instruction_set):
    kind = find(FeatureType, name)
    rows = kind.propose(context(), 12)
    crops = np.random.default_rng(1).integers(0, 8, (70, 3, 21, 28), np.uint8) * np.uint8(36)
    expected = [[references.codes(crop, row, 1, 1, kind.exact) for crop in crops] for row in rows]
    np.testing.assert_array_equal(Samples(crops, 1).responses(kind, rows), expected)
    np.testing.assert_array_equal(Windows.of_crops(crops, 1).responses(kind, rows), expected)


@pytest.mark.parametrize("name", ["blb", "blb-exact"])
def test_proposals_and_their_neighbours_obey_the_geometric_constraints(name):
    kind = find(FeatureType, name)
    proposed = kind.propose(context(), 150)
    near = np.concatenate([kind.neighbours(row, context(), 10) for row in proposed[:20]])
    assert len(near) > 50
    assert {0, 1, 2} <= set(proposed[:, 0])
    for row in np.concatenate([proposed, near]):
        sides, corners = row[1:3], row[3:].reshape(9, 2)
        assert all((abs(a - b) >= sides).any() for a, b in itertools.combinations(corners, 2))
        for axis, pairs in enumerate(RING):
            for before, after in pairs:
                move = corners[after] - corners[before]
                assert move[axis] >= sides[axis]
                assert abs(move[1 - axis]) <= sides[1 - axis] / 2


def test_a_tight_grid_of_squares_has_the_diversity_of_equation_3_3():
    kind = find(FeatureType, "lbp")
    assert kind.diversity(kind.propose(context(), 1)) == pytest.approx((1 + 2**0.5) / 2)


@pytest.mark.parametrize("radius", [1, 2])
def test_sixteen_neighbours_fall_in_243_uniform_bins(radius):
    kind, image = (
        find(FeatureType, f"lbp-16-{radius}"),
        boostlocal.load("face").model.cascades[0].portrait[0],
    )
    rows = kind.propose(context(image.shape), 40)
    expected = uniform_bins()[boostlocal.lbp_codes(image, 16, radius)]
    found = Windows.of_crops(image[None]).responses(kind, rows)[:, 0]
    np.testing.assert_array_equal(found, expected[rows[:, 1] - radius, rows[:, 0] - radius])
    assert np.bincount(uniform_bins()).tolist() == [1] * 242 + [65536 - 242]


@pytest.mark.parametrize("channel", [Channel.GRADIENT_X, Channel.RED_CHROMA])
def test_samples_refuse_to_read_a_margin_or_a_colour_that_they_lack(channel):
    samples = Samples(np.zeros((5, 8, 8), np.uint8), margin=0)
    with pytest.raises(ValueError, match="do not have"):
        samples.responses(find(FeatureType, "blb"), np.int32([[channel, 1, 1, *[0] * 18]]))
