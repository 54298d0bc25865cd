import numpy as np
import pytest
from sample_windows import MARGIN, cut, differences, sampled

from boostlocal.plugin import Context, FeatureType, Windows, find

UPPER = np.triu_indices(7)


def tangent_vector(image, row):
    x, y, width, height = row[:4].astype(int)
    seconds = [np.roll(image, 1, axis) + np.roll(image, -1, axis) - 2 * image for axis in (1, 0)]
    planes = [*np.indices(image.shape)[::-1], image, *np.abs([*differences(image), *seconds])]
    points = [cut(plane, x + 1, y + 1, width - 2, height - 2).ravel() for plane in planes]
    whitening = np.zeros((7, 7))
    whitening[UPPER] = whitening.T[UPPER] = row[4:]
    values, vectors = np.linalg.eigh(
        whitening @ (np.cov(points, bias=True) + np.eye(7)) @ whitening
    )
    logarithm = vectors * np.log(values) @ vectors.T
    return (logarithm * np.where(np.eye(7), 1, np.sqrt(2)))[UPPER]


@pytest.mark.parametrize("size", [(6, 6), (30, 21), (70, 90)])
def test_covariance_equals_its_definition(size):
    rows, crops, responses = sampled("covariance", size, windows=19)
    expected = [[tangent_vector(crop, row) for crop in crops] for row in rows]
    np.testing.assert_allclose(responses, expected, atol=5e-3)


def test_the_tangent_space_touches_at_the_mean_of_the_positives():
    _, _, responses = sampled("covariance", (24, 24), windows=1)
    assert np.abs(responses).max() < 1e-2


def test_flat_patches_and_singular_covariances_give_finite_responses():
    kind, ramp = find(FeatureType, "covariance"), np.arange(0, 240, 12, dtype=np.uint8)
    stripes = np.tile(np.uint8([0, 255]), 10)
    crops = np.array([np.tile(line, (20, 1)) for line in (0 * ramp, ramp, stripes)])
    windows = Windows.of_crops(crops, MARGIN)
    rows = kind.propose(
        Context((16, 16), (0, 0, 16, 16), np.random.default_rng(0), False, windows), 9
    )
    rows[0, 4:], rows[1, 4:] = 0, 100
    kind.validate(rows, (16, 16))
    assert np.isfinite(kind.respond(rows, windows)).all()
