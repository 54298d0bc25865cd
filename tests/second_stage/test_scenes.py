"""Kinds of data that users bring, each trained with what the trainer chooses for it."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from glyphs import THREE, UPRIGHT, each_of, photos, trained
from PIL import Image

import boostlocal
from boostlocal.training.selection import TrainingWarning

SEEN, UNSEEN = range(30), range(100, 116)


def trained_and_tried(fill, picture=None, **settings):
    """A detector with one look, unless more are asked for, and its results on new photos."""
    seen, unseen = (photos(seeds, fill, **picture or {}) for seeds in (SEEN, UNSEEN))
    detector = trained(seen, **{"looks": 1} | settings)
    return detector, boostlocal.evaluate(detector, unseen)


def worst_f1(result):
    return min(figures.f1 for figures in result.by_label.values())


def test_an_object_within_another_is_found_with_it():
    def riders(sketch):
        for _ in range(2):
            box = sketch.scatter("peak", ["rider"], sides=(40, 50))
            if box is not None:
                helmet = np.tile(box[:2], 2) + (box[2] - box[0]) * np.array([0.3, 0.5, 0.7, 0.9])
                sketch.draw("disc", helmet, ["helmet"], colour=sketch.colour(0, 60))

    _, result = trained_and_tried(riders, looks=2, **UPRIGHT)
    assert set(result.by_label) == {"rider", "helmet"}
    assert worst_f1(result) > 0.85


def test_a_box_that_has_two_labels_in_training_gets_both():
    def tagged(sketch):
        sketch.scatter("cross", ["cross", "urgent"])
        sketch.scatter("disc")

    _, result = trained_and_tried(tagged, **UPRIGHT)
    assert len(result.by_label) == 3
    assert worst_f1(result) > 0.85


def test_touching_objects_stay_apart():
    def rows(sketch):
        side = sketch.rng.uniform(22, 30)
        x, y, *_ = sketch.free_box(np.array([3 * side, side]))
        for left in x + 0.9 * side * np.arange(3):
            sketch.draw("disc", np.array([left, y, left + side, y + side]), ["disc"])

    _, result = trained_and_tried(rows, looks=2, **UPRIGHT)
    assert result.f1 > 0.95


def test_long_thin_objects_are_found_lying_and_standing():
    def bars(sketch):
        for order in sketch.rng.permutation([1, -1]):
            box = sketch.free_box(sketch.rng.uniform((70, 8), (100, 10))[::order])
            if box is not None:
                sketch.draw("bar", box, ["bar"])

    _, result = trained_and_tried(bars, {"size": (150, 150)}, looks=2)
    assert result.objects == sum(len(p.xyxy) for p in photos(UNSEEN, bars, size=(150, 150)))
    assert result.average_precision > 0.8


def test_symmetric_upright_objects_are_mirrored_but_not_turned(glyph_detector):
    assert glyph_detector.model.training["mirror"]
    assert glyph_detector.model.training["tilt"] < 45


def test_left_and_right_arrows_switch_mirroring_off():
    detector, result = trained_and_tried(each_of("left", "right"))
    assert detector.model.training["mirror"] is False
    assert worst_f1(result) > 0.9


def test_unlabelled_mirror_images_switch_mirroring_off():
    def arrows(sketch):
        sketch.scatter("left")
        sketch.scatter("right", labels=[])

    detector, result = trained_and_tried(arrows)
    assert detector.model.training["mirror"] is False
    assert result.f1 > 0.9


def test_arrows_in_four_directions_switch_turning_off():
    detector, result = trained_and_tried(each_of("left", "right", "up", "down"))
    assert detector.model.training["tilt"] < 45
    assert worst_f1(result) > 0.85


def test_objects_at_any_angle_switch_turning_on():
    def strewn(sketch):
        for degrees in sketch.rng.uniform(0, 360, 3):
            sketch.scatter("right", sides=(24, 30), degrees=degrees)

    detector, result = trained_and_tried(strewn)
    assert detector.model.training["tilt"] == 180
    assert result.average_precision > 0.9


def fruit(sketch):
    """Discs of one brightness, which differ only in hue."""
    sketch.scatter("disc", ["ripe"], colour=(240, 110, 60))
    sketch.scatter("disc", ["raw"], colour=(60, 168, 240))


@pytest.fixture(scope="module", params=[1, 0], ids=["augmented", "not augmented"])
def by_colour(request):
    """A detector of fruit on reddish ground, and new photos."""
    reddish = {"tint": (1, 0.6, 0.3)}
    detector, result = trained_and_tried(fruit, reddish, augmentation=request.param, **UPRIGHT)
    assert worst_f1(result) > 0.9
    return detector, photos(UNSEEN, fruit, **reddish)


def test_a_grey_image_gets_a_warning_where_colour_decides(by_colour):
    detector, unseen = by_colour
    grey = Image.fromarray(unseen.photos[0].image).convert("L")
    for form in (grey, grey.convert("RGB")):
        with pytest.warns(UserWarning, match="grey") as caught:
            detector.detect(form)
        assert caught[0].filename == __file__


def test_bgr_images_are_either_handled_or_warned_about(by_colour):
    detector, unseen = by_colour
    swapped = boostlocal.Dataset(tuple(replace(p, image=p.image[..., ::-1]) for p in unseen))
    with warnings.catch_warnings(record=True, action="always") as caught:
        f1 = boostlocal.evaluate(detector, swapped).f1
    is_warned = any("red and blue swapped" in str(warning.message) for warning in caught)
    assert is_warned or f1 > 0.8
    # Without augmentation it has never seen a swapped photo.
    assert is_warned or detector.model.training["augmentation"]


def test_true_colours_and_blank_frames_get_no_warning(by_colour):
    detector, unseen = by_colour
    with warnings.catch_warnings(action="error"):
        assert all(len(detector.detect(photo.image)) for photo in unseen)
        assert not len(detector.detect(np.zeros((90, 90, 3), np.uint8)))


def test_red_and_blue_objects_are_told_apart_though_a_swap_turns_one_into_the_other():
    def teams(sketch):
        sketch.scatter("disc", ["red"], colour=(240, 90, 60))
        sketch.scatter("disc", ["blue"], colour=(60, 90, 240))

    assert worst_f1(trained_and_tried(teams, **UPRIGHT)[1]) > 0.9


def test_a_rare_label_is_named_and_the_others_are_trained():
    data = photos(SEEN, each_of("cross", "disc")) + photos(range(40, 42), THREE)
    with pytest.warns(TrainingWarning, match=r"'peak' has only \d usable"):
        detector = trained(data, looks=1, **UPRIGHT)
    assert detector.labels == ("cross", "disc")
    assert worst_f1(boostlocal.evaluate(detector, photos(UNSEEN, each_of("cross", "disc")))) > 0.9


def test_one_label_merges_the_chosen_labels_and_leaves_the_others_as_background():
    detector = trained(
        photos(SEEN, THREE), label=["cross", "peak"], one_label="part", looks=1, **UPRIGHT
    )
    assert detector.labels == ("part",)
    parts = photos(UNSEEN, THREE).with_only(["cross", "peak"]).with_one_label("part")
    assert boostlocal.evaluate(detector, parts).f1 > 0.9


def test_grey_photos_give_a_grey_model():
    def in_grey(seeds):
        return boostlocal.Dataset(
            tuple(replace(p, image=p.image[..., 1].copy()) for p in photos(seeds, THREE))
        )

    detector = trained(in_grey(SEEN), looks=1, **UPRIGHT)
    assert not detector.model.colour
    assert worst_f1(boostlocal.evaluate(detector, in_grey(UNSEEN))) > 0.9
