"""The compiled parts of DEF and DES, each against a plain reference."""

import itertools

import numpy as np
import pytest
from boostlocal_plugins.contours import shapes, templates
from boostlocal_plugins.contours.edge_costs import EDGE_COSTS, NO_EDGE
from scipy import ndimage

from boostlocal.plugin import Context, FeatureType, Images, Windows, find

HALO = EDGE_COSTS.halo


def blobs(seed, count, height, width):
    noise = np.random.default_rng(seed).normal(128, 250, (count, height, width))
    return ndimage.gaussian_filter(noise, (0, 1.5, 1.5)).clip(0, 255).astype(np.uint8)


def discs(radii):
    y, x = np.ogrid[-25.5:26, -25.5:26]
    crops = np.array([(radius - np.hypot(x, y)).clip(0, 1) * 150 + 50 for radius in radii])
    return Windows.of_crops(crops.astype(np.uint8), HALO)


def context_for(positives):
    return Context(
        positives.size, (0, 0, *positives.size), np.random.default_rng(0), False, positives
    )


def reference_costs(grey):
    dx, dy = (ndimage.sobel(grey.astype(int), axis) for axis in (1, 0))
    strength = np.sqrt(dx**2 + dy**2).astype(int)
    around = ndimage.correlate(strength, np.ones((7, 7), int)) + 16 * 49
    rows, columns = np.indices(grey.shape)
    costs = np.full((*grey.shape, 8), NO_EDGE)
    for y, x in np.argwhere(strength[1:-1, 1:-1] > 12) + 1:
        right, down = dx[y, x], dy[y, x]
        across = 0 if 12 * abs(right) < 5 * abs(down) else 1
        along = 0 if 12 * abs(down) < 5 * abs(right) else 1
        across *= -1 if across and along and right * down < 0 else 1
        if strength[y - along, x - across] <= strength[y, x] > strength[y + along, x + across]:
            turns = np.abs(round(np.arctan2(right, -down) * 16 / np.pi) % 16 - 2 * np.arange(8))
            own = max(48 - 48 * 49 * strength[y, x] // (2 * around[y, x]), 0)
            distances = np.rint(16 * np.hypot(rows - y, columns - x))[..., None]
            costs = np.minimum(costs, own + 8 * np.minimum(turns, 16 - turns) + distances)
    return costs


def reference_cost(row, costs, pose):
    """Eq. 4.8 for one pose, in the kernel's units."""
    mean = shapes.values_of(row[None])[0, : len(pose), 0]
    x, y, direction = (pose // 16).T
    height, width, _ = costs.shape
    total = costs[y.clip(0, height - 1), x.clip(0, width - 1), direction % 8].sum(dtype=int)
    short, long = np.sort(np.abs(pose - mean)[:, :2]).T
    distances = (long + 3 * short // 8).reshape(-1, shapes.POINTS).sum(axis=1)
    return total + 5 * np.abs(np.diff(distances)).sum() // 4


def reference_match(row, costs):
    pose, *modes = np.moveaxis(shapes.values_of(row[None])[0, : row[0] * shapes.POINTS], 1, 0)
    for mode, levels in zip(modes, (15, 10, 6), strict=True):
        shares = (16384 * np.arange(1 - levels, levels, 2) / (levels - 1)).astype(int)
        trials = [pose + mode * share // 16384 for share in shares]
        pose = min(trials, key=lambda trial: reference_cost(row, costs, trial))
    return np.float32(reference_cost(row, costs, pose)) / np.float32(80), pose[:, :2] / 16


def wild_rows(rng, most_edges, window):
    """Anything that `validate` accepts, up to its limits."""
    rows = np.zeros((12, shapes.row_length(most_edges)), np.int32)
    rows[:, 0] = np.arange(12) % most_edges + 1
    values = shapes.values_of(rows)
    values[:, :, 0] = rng.integers(0, 16 * np.array([*window, 8]) + 1, values[:, :, 0].shape)
    values[:, :, 1:] = rng.integers(-40, 41, values[:, :, 1:].shape)
    values[::3, :, 1:] = rng.choice([-1024, 1024], values[::3, :, 1:].shape)
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_edge_costs_are_the_least_over_all_edge_pixels(seed):
    grey = blobs(seed, 2, 27, 30 + seed)
    inner = np.s_[HALO:-HALO, HALO:-HALO]
    costs = Images(grey[:, None]).plane(EDGE_COSTS)[1][inner]
    assert costs.min() < 16
    np.testing.assert_array_equal(costs, reference_costs(grey[1])[inner])


@pytest.mark.parametrize("shape", [(1, 1), (12, 40), (13, 13), (30, 30)])
def test_a_flat_image_of_any_size_has_no_edges(shape):
    assert (Images(np.full((2, 1, *shape), 90, np.uint8)).plane(EDGE_COSTS) == NO_EDGE).all()


@pytest.mark.parametrize("name", ["def", "des"])
def test_costs_and_poses_match_the_reference_for_any_valid_parameters(name):
    kind, windows = find(FeatureType, name), Windows.of_crops(blobs(5, 3, 36, 44), HALO)
    rows = wild_rows(np.random.default_rng(0), kind.most_edges, windows.size)
    kind.validate(rows, windows.size)
    responses, contours = windows.responses(kind, rows), kind.contours(rows, windows)
    for (i, row), (n, costs) in itertools.product(
        enumerate(rows), enumerate(windows.patches(EDGE_COSTS))
    ):
        cost, points = reference_match(row, costs)
        assert responses[i, n] == cost
        np.testing.assert_array_equal(contours[i].points[n], points)


def test_a_template_finds_the_best_of_all_paths():
    costs = Windows.of_crops(blobs(1, 2, 32, 32), HALO).patches(EDGE_COSTS)
    lines = templates.straight_templates((20, 20))[::17]
    shifts, misfits = templates.match_templates(costs, lines)
    paths = np.array(list(itertools.product(range(-2, 3), repeat=5)))
    paths = paths[np.abs(np.diff(paths)).max(axis=1) <= 2]
    for line, found, misfit in zip(lines, shifts[:, 1], misfits[:, 1], strict=True):
        step = line[1] - line[0]
        normal = np.array([-step[1], step[0]]) / np.hypot(*step)
        x, y = np.moveaxis((line + paths[..., None] * normal).astype(int).clip(0, 19), -1, 0)
        turns = np.arctan(np.diff(paths) / np.hypot(*step))
        angles = np.arctan2(step[1], step[0]) + turns[:, [0, 0, 1, 2, 3]]
        edges = costs[1, y, x, np.rint(angles * 8 / np.pi).astype(int) % 8].sum(axis=1)
        strays = np.rint(3.2 * np.abs(np.hstack([paths, turns * 8 / np.pi]))).sum(axis=1)
        (chosen,) = np.flatnonzero((paths == found).all(axis=1))
        assert (edges + strays)[chosen] == (edges + strays).min()
        assert misfit == pytest.approx(edges[chosen] / 80)


@pytest.fixture(scope="module")
def on_discs():
    return context_for(discs(np.linspace(11, 15, 30)))


@pytest.mark.parametrize("name", ["def", "des"])
def test_edges_learnt_from_discs_follow_a_disc_of_a_new_size(name, on_discs):
    kind, positives = find(FeatureType, name), on_discs.positives
    rows = kind.propose(on_discs, 5000)
    best = rows[np.argsort(positives.responses(kind, rows).mean(axis=1) / rows[:, 0])[:20]]
    for contour in kind.contours(best, discs([11.7, 14.4])):
        radii = np.hypot(*np.moveaxis(contour.points - 20, -1, 0)).mean(axis=1)
        np.testing.assert_allclose(radii, [11.2, 13.9], atol=0.8)
        assert contour.support.mean() > 0.6


def test_chains_grow_edge_by_edge_within_the_limits_of_eq_4_7(on_discs):
    rows = find(FeatureType, "des").propose(on_discs, 5000)
    assert 8 <= rows[:, 0].max() <= shapes.MOST_EDGES
    for row in rows:
        links = shapes.mean_points(row).reshape(-1, shapes.POINTS, 2)
        lengths = np.hypot(*(links[:, -1] - links[:, 0]).T)
        assert (np.hypot(*(links[1:, 0] - links[:-1, -1]).T) <= 6.1).all()
        assert (
            np.hypot(*(links[1:, -1] - links[:-1, 0]).T) >= (lengths[1:] + lengths[:-1]) / 4
        ).all()


@pytest.mark.parametrize("name", ["def", "des"])
def test_positives_without_edges_still_give_valid_features(name):
    kind, positives = (
        find(FeatureType, name),
        Windows.of_crops(np.zeros((1, 26, 26), np.uint8), HALO),
    )
    kind.validate(kind.propose(context_for(positives), 50), positives.size)


def test_proposing_without_positives_says_so():
    context = Context((20, 20), (0, 0, 20, 20), np.random.default_rng(0))
    with pytest.raises(ValueError, match="learns its edges from positive examples"):
        find(FeatureType, "des").propose(context, 4)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, 13, "1 to 12"), (0, 0, "1 to 12"), (1, 400, "leaves"), (4, -(2**31), "deforms")],
)
def test_damaged_parameters_are_refused(column, value, message):
    rows = wild_rows(np.random.default_rng(0), 12, (20, 20))
    rows[0, column] = value
    with pytest.raises(ValueError, match=message):
        find(FeatureType, "des").validate(rows, (20, 20))
