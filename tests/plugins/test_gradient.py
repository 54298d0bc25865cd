import numpy as np
import pytest
from boostlocal_plugins._shared.orientations import votes
from sample_windows import MARGIN, cut, differences, orientation_votes, sampled

from boostlocal.plugin import Context, FeatureType, Images, Windows, find


def histograms(image, cells):
    dx, dy = differences(image)
    each = votes()[dy + 255, dx + 255].astype(float)
    sums = np.concatenate([cut(each, *cell).sum(axis=(0, 1)) for cell in cells])
    return sums / (sums.sum() + 2 * sum(width * height for _, _, width, height in cells))


def structure(image, cells):
    magnitudes = np.floor(np.hypot(*differences(image)) + 0.5)
    distances = []
    for cell in cells:
        mass = cut(magnitudes, *cell)
        y, x = np.indices(mass.shape) - (np.array(mass.shape)[:, None, None] - 1) / 2
        steep = np.abs(y) >= np.abs(x)
        sectors = 4 * (y > 0) + np.where(x < 0, steep, 3 - steep)
        for sector in range(8):
            own = mass * (sectors == sector)
            distances.append(np.hypot((own * x).sum(), (own * y).sum()) / max(own.sum(), 1))
    return np.array(distances) / (sum(distances) or 1)


def cells_of(row):
    return [(x, y, *row[:2]) for x, y in row[2:].reshape(4, 2)]


def test_a_gradient_votes_for_its_two_neighbouring_orientations():
    dy, dx = np.mgrid[-255:256, -255:256]
    assert np.abs(votes() - orientation_votes(dx, dy)).max() < 0.51


@pytest.mark.parametrize("size", [(6, 6), (31, 20), (120, 150)])
def test_hog_equals_its_definition(size):
    rows, crops, responses = sampled("hog", size, 30)
    for (x, y, width, height), found in zip(rows, responses, strict=True):
        w, h = width // 2, height // 2
        cells = [(x + i * w, y + j * h, w, h) for j in (0, 1) for i in (0, 1)]
        np.testing.assert_allclose(found, [histograms(crop, cells) for crop in crops], atol=1e-6)


def test_hog_stays_exact_where_a_cell_outgrows_16_bits():
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (260, 65))
    windows = Windows.of_crops(stripes[None], MARGIN)
    found = windows.responses(find(FeatureType, "hog"), np.int32([[0, 0, 256, 256]]))
    np.testing.assert_allclose(found[0, 0, ::8], 255 / 257 / 4, rtol=1e-6)


@pytest.mark.parametrize("size", [(12, 12), (46, 18), (100, 130)])
def test_edge_hog_equals_its_definition(size):
    rows, crops, responses = sampled("edge-hog", size, 20)
    for cells, found in zip(map(cells_of, rows), responses, strict=True):
        expected = [[*histograms(crop, cells), *structure(crop, cells)] for crop in crops]
        np.testing.assert_allclose(found, expected, atol=1e-6)
    np.testing.assert_array_equal(sampled("edge-hog-cells", size, 20)[2], responses[..., :32])


def test_edge_hog_lays_its_cells_on_lines_and_arcs_at_the_allowed_distances():
    context = Context((64, 128), (0, 0, 64, 128), np.random.default_rng(0))
    rows = find(FeatureType, "edge-hog").propose(context, 500)
    steps = np.diff(rows[:, 2:].reshape(-1, 4, 2) @ [1, 1j])
    assert (0.75 * rows[:, :2].max(axis=1) < np.abs(steps).T).all()
    assert (2 * rows[:, :2].min(axis=1) > np.abs(steps).T).all()
    turns = np.angle(steps[:, 1:] / steps[:, :-1])
    assert np.median(np.abs(turns[:, 0] - turns[:, 1])) < 0.2
    assert 0.2 < np.mean(np.abs(turns.mean(axis=1)) < 0.1) < 0.8


def test_the_structure_vector_tells_apart_edges_that_the_histograms_confuse():
    crops = np.zeros((2, 44, 16), np.uint8)
    crops[0, :, 4:], crops[1, :, 7:] = 200, 200
    row = np.int32([[10, 10, 0, 0, 0, 10, 0, 20, 0, 30]])
    near, far = Windows.of_crops(crops, MARGIN).responses(find(FeatureType, "edge-hog"), row)[0]
    np.testing.assert_array_equal(near[:32], far[:32])
    assert np.abs(near[32:] - far[32:]).sum() > 0.5


@pytest.mark.parametrize("name", ["edge-hog", "lbp-histogram", "cohog"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (2, 2), (3, 3)])
def test_planes_can_be_computed_on_the_tiniest_images(name, shape):
    images = Images(np.ones((2, 1, *shape), np.uint8))
    assert all(len(images.plane(plane)) == 2 for plane in find(FeatureType, name).fixed_planes)
