"""SIFT and Gabor against their textbook forms."""

import numpy as np
import pytest

from boostlocal.plugin import Context, FeatureType, Windows, find


def noise_and_rows(kind, seed):
    rng = np.random.default_rng(seed)
    windows = Windows.of_crops(rng.integers(0, 256, (2, 102, 110), np.uint8), 1)
    return windows, kind.propose(Context(windows.size, (0, 0, *windows.size), rng), 30)


def reference_sift(grey, x, y, width, height):
    patch = grey[y : y + height + 2, x : x + width + 2].astype(float)
    dx, dy = patch[1:-1, 2:] - patch[1:-1, :-2], patch[2:, 1:-1] - patch[:-2, 1:-1]
    eighth = np.pi / 4
    off = np.abs(
        (np.arctan2(dy, dx)[..., None] - eighth * np.arange(8) + np.pi) % (2 * np.pi) - np.pi
    )
    votes = np.hypot(dx, dy)[..., None] * np.sin(np.maximum(eighth - off, 0))

    def shares(length):
        places = (np.arange(length) + 0.5) * 4 / length
        nearness = np.maximum(1 - np.abs(places - np.arange(0.5, 4)[:, None]), 0)
        return nearness * np.exp(-((places - 2) ** 2) / 8)

    vector = np.einsum(
        "ay,bx,yxd->abd", shares(height), shares(width), votes, optimize=True
    ).ravel()
    vector = np.minimum(vector, 0.2 * np.linalg.norm(vector))
    return vector / (np.linalg.norm(vector) + width * height / 16)


def reference_gabor(means, x, y, width, height, step):
    down, across = np.mgrid[-3.5:4, -3.5:4]
    angles = np.arange(8)[:, None, None] * np.pi / 8
    envelope = np.exp(-(across**2 + down**2) / 8)
    waves = np.exp(0.5j * np.pi * (across * np.cos(angles) + down * np.sin(angles)))
    filters = envelope * (waves - (envelope * waves).sum((1, 2), keepdims=True) / envelope.sum())
    tops, lefts = ((side - 8 * step) * np.arange(3) // 2 for side in (height, width))
    patches = [means[y + top :: step, x + left :: step][:8, :8] for top in tops for left in lefts]
    magnitudes = np.abs(np.einsum("pyx,oyx->po", patches, filters)).ravel()
    return magnitudes / (magnitudes + 2).sum()


@pytest.mark.parametrize("seed", range(2))
def test_sift_matches_its_reference(seed):
    kind = find(FeatureType, "sift")
    windows, rows = noise_and_rows(kind, seed)
    for row, responses in zip(rows, windows.responses(kind, rows), strict=True):
        expected = reference_sift(windows.images.pixels[1, 0], *row)
        np.testing.assert_allclose(responses[1], expected, atol=0.003)


@pytest.mark.parametrize("seed", range(2))
def test_gabor_matches_its_reference(seed):
    kind = find(FeatureType, "gabor")
    windows, rows = noise_and_rows(kind, seed)
    assert rows[:, 4].max() >= 3
    for row, responses in zip(rows, windows.responses(kind, rows), strict=True):
        expected = reference_gabor(windows.patches(kind.planes(row)[0])[1], *row)
        np.testing.assert_allclose(responses[1] ** 2, expected, atol=0.0003)


@pytest.mark.parametrize("name", ["sift", "gabor"])
def test_brightness_changes_nothing_and_a_flat_region_gives_zeros(name):
    kind = find(FeatureType, name)
    windows, rows = noise_and_rows(kind, 0)
    dim = windows.images.pixels[0] // 2
    crops = Windows.of_crops(np.array([dim, dim + 100, np.full_like(dim, 77)]), 1)
    plain, brighter, flat = np.moveaxis(crops.responses(kind, rows), 1, 0)
    np.testing.assert_array_equal(plain, brighter)
    assert not flat.any()


@pytest.mark.parametrize(
    ("name", "row"),
    [("sift", [0, 0, 65, 20]), ("gabor", [0, 0, 23, 40, 3]), ("gabor", [0, 0, 20, 20, 0])],
)
def test_a_region_that_the_kernel_cannot_serve_is_refused(name, row):
    with pytest.raises(ValueError, match="side"):
        find(FeatureType, name).validate(np.array([row], np.int32), (100, 100))
