import numpy as np
import pytest
from scipy.sparse import csgraph

from boostlocal.evaluation.boundaries import boundary_score, evenly_along
from boostlocal.outlines import _paths, circular_paths
from boostlocal.outlines.orientations import DIRECTIONS, blurred, direction_of
from boostlocal.outlines.tracing import Tracer

BOX = np.array([10.0, 10, 80, 70])


@pytest.mark.parametrize("seed", range(6))
def test_relaxation_gives_the_cheapest_paths(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 12, 2))
    costs = rng.integers(1, 60, (DIRECTIONS, *shape), np.int32)
    starts = rng.integers(0, 9000, shape, np.int32)
    graph = np.zeros(shape * 2)
    for y, x in np.ndindex(shape):
        for across, down, layer, length in circular_paths.MOVES:
            end = (y + down, x + across)
            if 0 <= end[0] < shape[0] and 0 <= end[1] < shape[1]:
                graph[y, x, *end] = length * (costs[layer, y, x] + costs[layer, *end])
    distances = csgraph.dijkstra(graph.reshape(starts.size, -1))

    totals, came_by = starts.copy(), np.full(shape, -1, np.int8)
    _paths.relax(costs, circular_paths.MOVES, totals, came_by)

    np.testing.assert_array_equal(totals.ravel(), (starts.reshape(-1, 1) + distances).min(axis=0))
    np.testing.assert_array_equal(came_by >= 0, totals < starts)
    for y, x in np.argwhere(came_by >= 0):
        before = (y, x) - circular_paths.MOVES[came_by[y, x], 1::-1]
        assert totals[y, x] == totals[*before] + graph[*before, y, x]


def map_of(corners):
    points = evenly_along(corners, 0.2)
    oriented = np.zeros((DIRECTIONS, 90, 100), np.float32)
    x, y = points.astype(int).T
    oriented[direction_of(np.roll(points, -1, axis=0) - points), y, x] = 1
    return blurred(oriented + (np.roll(oriented, 1, 0) + np.roll(oriented, -1, 0)) / 2, 2)


@pytest.mark.parametrize(
    "corners",
    [
        [(10, 10), (35, 10), (35, 55), (90, 55), (90, 80), (10, 80)],
        [(10, 10), (45, 10), (45, 25), (30, 25), (30, 52), (90, 52), (90, 80), (10, 80)],
    ],
    ids=["elbow", "hook"],
)
def test_a_boundary_follows_a_shape_that_folds_back(corners):
    oriented = map_of(np.array(corners, float))
    assert min(boundary_score(Tracer(BOX).trace(oriented, oriented, 0.5), corners)) > 0.93


def test_a_single_dot_still_gives_a_polygon():
    oriented = np.zeros((DIRECTIONS, 90, 100), np.float32)
    oriented[0, 40, 50] = 1
    assert len(Tracer(BOX).trace(oriented, oriented, 0.5)) >= 3
