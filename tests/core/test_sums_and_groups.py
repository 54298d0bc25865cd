import numpy as np
import pytest
import references

from boostlocal.core import _simd
from boostlocal.core.boxes import non_maximum_suppression
from boostlocal.plugin import Booster, Problem, find, project


@pytest.mark.parametrize("count", [1, 6, 1003])
def test_masses_are_weighted_histograms(count):
    rng = np.random.default_rng(count)
    labels, booster = rng.choice([-1, 1], count), find(Booster, "real")
    problem = Problem(labels, booster.weigh(rng.normal(size=count), labels), booster, 0.0)
    bins = rng.integers(0, 200, (3, count), np.uint8)
    for side, label in enumerate((1, -1)):
        expected = [np.bincount(row, problem.weights * (labels == label), 200) for row in bins]
        np.testing.assert_allclose(problem.masses(bins, 200)[..., side], expected, atol=1e-7)


@pytest.mark.parametrize("size", [1, 4, 37])
def test_projection_is_a_dot_product(size):
    rng = np.random.default_rng(size)
    vectors, weights = rng.normal(size=(3, 9, size)), rng.normal(size=(3, size))
    expected = np.einsum("fnd,fd->fn", vectors, weights)
    np.testing.assert_allclose(project(vectors, weights), expected, atol=1e-4)


@pytest.mark.parametrize("containment", [0.6, 2.0])
def test_grouping_equals_the_quadratic_reference(containment):
    rng = np.random.default_rng(0)
    for count in (1, 2, 40, 300):
        corners = rng.uniform(-50, 400, (count, 2))
        boxes = np.hstack([corners, corners + np.exp(rng.uniform(1, 5, (count, 2)))])
        expected = references.leaders(boxes, 0.3, containment)
        kept, numbers = non_maximum_suppression(boxes, 0.3, containment)
        assert kept[numbers].tolist() == expected
        assert kept.tolist() == sorted(set(expected))


def test_long_thin_boxes_that_outgrow_the_first_workspace_are_all_kept():
    rows = np.array([(0, y, 400, y + 1) for y in range(400)], float)
    boxes = np.vstack([rows, rows[:, [1, 0, 3, 2]], rows])
    kept, numbers = non_maximum_suppression(boxes, 0.3)
    assert kept.tolist() == list(range(800))
    assert numbers.tolist() == [*range(800), *range(400)]


def test_an_instruction_set_that_the_cpu_lacks_is_an_error():
    lacking = "avx2" if "neon" in _simd.supported() else "neon"
    with pytest.raises(ValueError, match=f"cannot run.*{lacking}.*portable"):
        _simd.use(lacking)
