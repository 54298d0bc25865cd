"""Wide integers and transparency."""

import numpy as np
import pytest
from PIL import Image

import boostlocal
from boostlocal.io.bit_depth import SteadyRange
from boostlocal.io.images import read_pixels


@pytest.fixture
def grey(portrait):
    return portrait[:256, 100:356, 1].copy()


@pytest.mark.parametrize("hot", [2047, 4095, 65535])
@pytest.mark.parametrize(
    "where",
    [np.s_[5, 7], np.s_[::17, ::23], np.s_[:, 40], np.s_[0, :], np.s_[70:74, 70:74]],
    ids=["pixel", "scattered", "column", "row", "cluster"],
)
def test_hot_pixels_change_nothing_else(grey, tmp_path, hot, where):
    frame = grey.astype(np.uint16) << 2
    frame[where], grey[where] = hot, 255
    Image.fromarray(frame).save(tmp_path / "a.png")
    for image in (frame, tmp_path / "a.png"):
        np.testing.assert_array_equal(read_pixels(image), grey)


@pytest.mark.parametrize(("offset", "gain"), [(1000, 1), (7000, 4), (29000, 4), (50000, 16)])
def test_a_thermal_cameras_offset_is_taken_off(grey, offset, gain):
    grey[0, :2] = 0, 255
    frame = grey.astype(np.uint16) * gain + offset
    frame[9, 9], frame[20, 20] = 0, 65535
    grey[9, 9], grey[20, 20] = 0, 255
    np.testing.assert_array_equal(read_pixels(frame), grey)


def test_images_with_enough_contrast_are_read_by_their_bit_depth(grey):
    dim = grey.astype(np.uint16) * 6 + 500
    beads = np.random.default_rng(0).integers(90, 110, (512, 512)).astype(np.uint16)
    beads[100:111, 200:211] = 60000
    drawing = np.zeros((256, 256), np.uint16)
    drawing[100] = 4095
    widened_fog = (grey // 16 + 120).astype(np.uint16) * 257
    flat = np.full((40, 40), 40000, np.uint16)
    for image, shift in ((dim, 4), (beads, 8), (drawing, 4), (widened_fog, 8), (flat, 8)):
        np.testing.assert_array_equal(read_pixels(image), image >> shift)


def test_a_sequence_keeps_its_range_when_the_light_dips_or_the_sensor_drifts(grey):
    wide, steady = grey.astype(np.uint16), SteadyRange()
    np.testing.assert_array_equal(steady.to_bytes(wide << 2), grey)
    np.testing.assert_array_equal(steady.to_bytes(wide), grey >> 2)
    thermal = SteadyRange()
    first = thermal.to_bytes(wide * 4 + 29000)
    warmer = wide * 4 + 29000
    warmer[:20, :20] = 30100
    np.testing.assert_array_equal(thermal.to_bytes(warmer)[20:], first[20:])


def test_a_sequence_that_starts_black_gets_a_new_range(grey):
    steady = SteadyRange()
    steady.to_bytes(np.zeros(grey.shape, np.uint16))
    np.testing.assert_array_equal(steady.to_bytes(grey.astype(np.uint16) << 4), grey)


def test_a_lamp_elsewhere_in_the_frame_does_not_disturb_a_track(grey):
    frames = [np.roll(grey, 2 * step, axis=1) for step in range(6)]
    wide = [frame.astype(np.uint16) << 2 for frame in frames]
    for step in (2, 4):
        wide[step][-30:, :30], frames[step][-30:, :30] = 65535, 255
    trackers = [boostlocal.Tracker(clip[0], (80, 70, 90, 100)) for clip in (frames, wide)]
    for frame, wide_frame in zip(frames[1:], wide[1:], strict=True):
        assert trackers[0].update(frame) == trackers[1].update(wide_frame)


def ink(grey, level=0):
    return np.dstack([np.full((*grey.shape, 3), level, np.uint8), 255 - grey])


def test_black_ink_on_a_clear_ground_is_read_on_white(grey, tmp_path):
    palette = Image.fromarray(grey).convert("P")
    palette.putpalette([0] * 768)
    palette.save(tmp_path / "palette.png", transparency=bytes(range(255, -1, -1)))
    Image.fromarray(ink(grey)).save(tmp_path / "rgba.png")
    Image.fromarray(ink(grey)[..., 2:]).save(tmp_path / "la.png")
    arrays = ink(grey), ink(grey)[..., 2:], ink(grey) / 255, ink(grey).astype(np.uint16) * 257
    for image in (*arrays, Image.fromarray(ink(grey)).convert("RGBa"), *tmp_path.iterdir()):
        np.testing.assert_array_equal(np.atleast_3d(read_pixels(image))[..., 0], grey)


@pytest.mark.parametrize(("name", "mode"), [("a.gif", "P"), ("a.png", "L"), ("a.png", "RGB")])
def test_a_transparent_colour_is_read_as_white(tmp_path, name, mode):
    picture = Image.fromarray(np.uint8([[0, 50]])).convert(mode)
    picture.save(tmp_path / name, transparency=(0, 0, 0) if mode == "RGB" else 0)
    assert np.atleast_3d(read_pixels(tmp_path / name))[0, :, 0].tolist() == [255, 50]


def test_white_ink_is_read_on_black(grey):
    grey[0, 0] = 255
    np.testing.assert_array_equal(read_pixels(ink(grey, 255))[..., 0], 255 - grey)


def test_an_alpha_of_zero_everywhere_means_none(portrait):
    unset = np.dstack([portrait, np.zeros(portrait.shape[:2], np.uint8)])
    for image in (unset, Image.fromarray(unset)):
        np.testing.assert_array_equal(read_pixels(image), portrait)
