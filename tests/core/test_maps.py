import numpy as np
import pytest
import references

import boostlocal
from boostlocal.core.maps import GRID

IMAGE = np.random.default_rng(0).integers(0, 6, (23, 31), np.uint8) * np.uint8(51)


def test_the_integral_image_is_exact_past_32_bits():
    assert boostlocal.integral_image(np.full((4200, 4200), 255, np.uint8))[-1, -1] == 255 * 4200**2
    table = boostlocal.integral_image(np.asfortranarray(IMAGE))
    np.testing.assert_array_equal(table, np.pad(IMAGE.astype(int).cumsum(0).cumsum(1), (1, 0)))


def test_lbp_bits_run_clockwise_from_the_top_left_and_ties_give_one():
    patch = np.array([[5, 9, 0], [0, 5, 0], [9, 0, 0]], np.uint8)
    assert boostlocal.lbp_codes(patch).tolist() == [[0b01000011]]


@pytest.mark.parametrize("radius", [1, 2])
def test_sixteen_neighbours_are_sampled_at_half_pixels_on_the_circle(radius):
    ndimage = pytest.importorskip("scipy.ndimage")
    y, x = np.mgrid[radius : 23 - radius, radius : 31 - radius]
    expected = 0
    for bit in range(16):
        angle = np.radians(225 + 22.5 * bit)
        dx, dy = (round(2 * radius * along(angle)) / 2 for along in (np.cos, np.sin))
        neighbour = ndimage.map_coordinates(IMAGE / 1.0, (y + dy, x + dx), order=1)
        expected += (neighbour >= IMAGE[y, x]) * (1 << bit)
    np.testing.assert_array_equal(boostlocal.lbp_codes(IMAGE, 16, radius), expected)


@pytest.mark.parametrize(
    ("number", "channel"), list(enumerate(["intensity", "gradient_x", "gradient_y"]))
)
def test_blb_maps_compare_exact_sums(number, channel):
    corners = (GRID + 1) * (4, 3)
    found = boostlocal.blb_codes(IMAGE, (3, 2), corners, channel)
    y, x = np.mgrid[:16, :21]
    row = np.array([number, 3, 2, *corners.ravel()])
    np.testing.assert_array_equal(found, references.codes(IMAGE[None], row, x, y, exact=True))


@pytest.mark.parametrize("block", [(1, 1), (257, 1), (129, 2), (12, 15), (12, 22)])
def test_maps_of_wide_bright_images_stay_exact_on_either_side_of_16_bit_sums(block):
    image = np.random.default_rng(1).integers(254, 256, (67, 1900), np.uint8)
    image[:, :900] = 255
    found = boostlocal.lab_codes(image, block)
    y, x = np.mgrid[: 68 - 3 * block[1], : 1901 - 3 * block[0]]
    row = np.array([0, *block, *((GRID + 1) * block).ravel()])
    np.testing.assert_array_equal(found, references.codes(image[None], row, x, y, exact=True))


def test_lab_is_blb_on_a_tight_grid_and_is_empty_where_it_does_not_fit():
    tight = boostlocal.blb_codes(IMAGE, (3, 2), (GRID + 1) * (3, 2))
    np.testing.assert_array_equal(boostlocal.lab_codes(IMAGE, (3, 2)), tight)
    assert boostlocal.lab_codes(IMAGE, (11, 2)).size == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: boostlocal.integral_image(IMAGE / 255),
        lambda: boostlocal.lbp_codes(IMAGE, 12, 1),
        lambda: boostlocal.lab_codes(IMAGE, (0, 2)),
        lambda: boostlocal.blb_codes(IMAGE, (1, 1), GRID),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(ValueError, match=r"got|one of|negative"):
        call()
