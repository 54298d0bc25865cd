import gc
import math
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from tracking.scenes import Scene, overlap

from boostlocal import Tracker
from boostlocal.core import _simd
from boostlocal.evaluation.tracking import evaluate_track
from boostlocal.io.video import read_frames

BOX = (60, 50, 40, 36)
PATH = [(60 + 3 * t, 50 + round(20 * math.sin(t / 5)), 40, 36) for t in range(25)]
both_presets = pytest.mark.parametrize("preset", ["default", "thesis"])
grey_and_colour = pytest.mark.parametrize("grey", [False, True])


def follow(scene, boxes, **settings):
    tracker = Tracker(scene.frame(boxes[0]), boxes[0], **settings)
    return [tracker.update(scene.frame(box)) for box in boxes[1:]]


def assert_followed(sightings, boxes, least=0.75):
    assert evaluate_track([seen.xywh for seen in sightings], boxes[1:]).overlaps.min() > least
    assert not any(seen.lost for seen in sightings)


@grey_and_colour
def test_a_moving_object_is_followed(grey):
    sightings = follow(Scene(grey=grey), PATH)
    assert_followed(sightings, PATH, 0.85)
    assert all(0.6 < seen.score <= 1 for seen in sightings)


@pytest.mark.parametrize("features", ["bbp", "bbp-4", "haar", "lab,lbp-16-2"])
def test_the_thesis_preset_follows_with_any_feature_type_and_keeps_its_size(features):
    sightings = follow(Scene(), PATH[:6], preset="thesis", features=features)
    assert_followed(sightings, PATH[:6], 0.5)
    assert sightings[-1].xywh[2:] == pytest.approx(BOX[2:])


@pytest.mark.parametrize(
    "plugins",
    [
        {"features": "blb,lab"},
        {"booster": "logitboost"},
        {"booster": "discrete"},
        {"criterion": "z"},
    ],
    ids=str,
)
def test_plugins_are_chosen_by_name(plugins):
    sightings = follow(Scene(), PATH, **plugins)
    assert_followed(sightings, PATH)
    assert sightings != follow(Scene(), PATH)


@pytest.mark.parametrize("rate", [1.02, 0.98])
def test_the_box_grows_and_shrinks_with_the_object(rate):
    sides = [round(50 * rate**t) for t in range(40)]
    boxes = [(120 - side // 2, 90 - side // 2, side, side) for side in sides]
    assert_followed(follow(Scene(), boxes), boxes)


def test_a_turning_object_is_followed():
    scene, box = Scene(), (90, 60, 50, 50)
    tracker = Tracker(scene.frame(box), box)
    sightings = [tracker.update(scene.frame(box, angle=2 * t)) for t in range(1, 46)]
    assert_followed(sightings, [box] * 46)


@pytest.mark.parametrize("noise", [0, 6])
@pytest.mark.parametrize("paint", [(250, 250, 250), (200, 30, 30)])
def test_a_plain_square_on_a_plain_ground_is_followed_lost_and_found(noise, paint):
    rng = np.random.default_rng(0)

    def frame(x, y, width, height):
        pixels = np.full((180, 240, 3), 60.0)
        pixels[y : y + height, x : x + width] = paint
        return (pixels + rng.normal(0, noise, (180, 240, 1))).clip(0, 255).astype(np.uint8)

    tracker, back = Tracker(frame(*BOX), BOX), (20, 130, 40, 36)
    assert_followed([tracker.update(frame(*box)) for box in PATH[1:]], PATH)
    assert all(tracker.update(frame(0, 0, 0, 0)).lost for _ in range(20))
    assert_followed([tracker.update(frame(*back)) for _ in range(6)][3:], [back] * 4)


@pytest.mark.parametrize("box", [(100, 80, 12, 10), (20, 80, 160, 14), (200, 100, 700, 500)])
def test_small_thin_and_huge_objects_are_followed(box):
    scene = Scene(size=(1280, 720) if box[2] > 200 else (240, 180))
    boxes = [(box[0] + t * box[2] // 20, box[1] + t * box[3] // 20, *box[2:]) for t in range(6)]
    assert_followed(follow(scene, boxes), boxes, 0.7)


@grey_and_colour
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("back", [(480, 350, 40, 36), (500, 40, 50, 45)])
def test_a_hidden_object_is_reported_lost_and_found_elsewhere(grey, seed, back):
    scene = Scene(seed, (640, 480), grey)
    tracker = Tracker(scene.frame(BOX), BOX, seed=seed)
    for box in PATH[1:12]:
        assert not tracker.update(scene.frame(box)).lost
    empty, again = scene.frame(), scene.frame(back)
    hidden = [tracker.update(empty) for _ in range(20)]
    assert all(seen.lost and seen.score < 0.45 for seen in hidden)
    seen = [tracker.update(again) for _ in range(15)][-1]
    assert not seen.lost
    assert overlap(seen.xywh, back) > 0.7


@grey_and_colour
def test_an_object_that_jumps_and_turns_a_little_is_found_at_once(grey):
    scene, there = Scene(grey=grey), (170, 90, 40, 36)
    tracker = Tracker(scene.frame(BOX), BOX)
    assert_followed([tracker.update(scene.frame(there, angle=10))], [BOX, there], 0.7)


def test_a_twin_that_was_always_in_view_is_not_taken_for_the_hidden_object():
    scene, twin = Scene(), (160, 100, 40, 36)

    def frame(*boxes):
        pixels = scene.frame(twin, *boxes)
        pixels[100:112, 160:200] = 90  # The twin differs a little.
        return pixels

    tracker = Tracker(frame(BOX), BOX)
    assert not any(tracker.update(frame(BOX)).lost for _ in range(8))
    assert all(tracker.update(frame()).lost for _ in range(10))
    assert_followed([tracker.update(frame(BOX)) for _ in range(4)][2:], [BOX] * 3)


def test_a_twin_is_known_even_if_the_object_is_hidden_from_the_second_frame_on():
    scene = Scene()

    def frame(x, y, *boxes):
        pixels = scene.frame((x, y, 40, 36), *boxes)
        pixels[y : y + 12, x : x + 40] = 90  # The twin differs a little.
        return pixels

    tracker = Tracker(frame(160, 100, BOX), BOX)
    assert all(tracker.update(frame(x, 10)).lost for x in range(170, 190, 2))
    assert_followed([tracker.update(frame(190, 10, BOX)) for _ in range(4)][2:], [BOX] * 3)


@grey_and_colour
def test_an_object_that_leaves_the_frame_is_lost_until_it_returns(grey):
    scene = Scene(grey=grey)
    lefts = [*range(160, 300, 4), *range(300, 150, -4)]
    sightings = follow(scene, [(x, 70, 40, 36) for x in lefts])
    assert all(seen.lost for x, seen in zip(lefts[1:], sightings, strict=True) if x >= 250)
    assert not sightings[-1].lost
    assert overlap(sightings[-1].xywh, (lefts[-1], 70, 40, 36)) > 0.7


@grey_and_colour
def test_an_object_that_slides_behind_a_wall_is_lost_until_it_emerges(grey):
    scene, wall = Scene(grey=grey), Scene(7, grey=grey).frame()
    tracker = Tracker(scene.frame((10, 70, 40, 36)), (10, 70, 40, 36))
    for x in range(13, 195, 3):
        frame = scene.frame((x, 70, 40, 36))
        frame[:, 70:170] = wall[:, 70:170]
        seen = tracker.update(frame)
        assert seen.lost or not 85 <= x <= 130
    assert not seen.lost
    assert overlap(seen.xywh, (x, 70, 40, 36)) > 0.7


@both_presets
def test_the_seed_alone_decides_the_boxes(preset):
    first, again, other = (follow(Scene(), PATH[:5], preset=preset, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_boxes_do_not_depend_on_the_instruction_set(instruction_set):
    boxes = [*PATH[:10], *[(-99, -99, 40, 36)] * 3, *PATH[:3]]
    sightings = follow(Scene(), boxes)
    _simd.use("portable")
    assert follow(Scene(), boxes) == sightings


def test_memory_does_not_grow_with_the_video():
    scene = Scene()
    frames = [scene.frame(box) for box in PATH + PATH[::-1]] + [scene.frame()] * 10
    tracker, sizes = Tracker(frames[0], BOX), []
    tracemalloc.start()
    try:
        for _ in range(6):
            for frame in frames:
                tracker.update(frame)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(sizes[4:]) < max(sizes[:4]) + 20_000


@both_presets
@pytest.mark.parametrize("box", [(-15, -10, 50, 46), (215, 150, 50, 46)])
def test_a_box_partly_outside_the_frame_keeps_its_extent(preset, box):
    assert_followed(follow(Scene(), [box] * 3, preset=preset), [box] * 3)


@both_presets
@pytest.mark.parametrize("shape", [(4, 4), (5, 300), (300, 5, 3), (60, 60, 3)])
def test_tiny_flat_and_noisy_frames_give_finite_boxes(preset, shape):
    rng = np.random.default_rng(0)
    for first in (np.zeros(shape, np.uint8), rng.integers(0, 256, shape, np.uint8)):
        tracker = Tracker(first, (0, 0, shape[1], shape[0]), preset=preset)
        for time in range(12 if preset == "default" else 3):
            seen = tracker.update(rng.integers(0, 256, shape, np.uint8) * np.uint8(time % 3 > 0))
            assert np.isfinite([*seen.xywh, seen.score]).all()
            assert min(seen.xywh[2:]) > 0


@grey_and_colour
def test_frames_may_be_grey_or_colour_and_of_any_kind(grey, tmp_path):
    frame = Scene().frame(BOX)
    Image.fromarray(frame).save(tmp_path / "frame.png")
    tracker = Tracker(Scene(grey=grey).frame(BOX), np.array(BOX))
    kinds = (Image.fromarray(frame), tmp_path / "frame.png", np.asfortranarray(frame), frame / 255)
    for one in (*kinds, Scene(grey=True).frame(BOX)):
        assert overlap(tracker.update(one).xywh, BOX) > 0.8


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((10, 10, 0, 20), "empty"),
        ((10, 10, 20, -5), "empty"),
        ((10, 10, 3, 30), "too small"),
        ((238, 10, 30, 30), "too small"),
        ((240, 10, 30, 30), "outside the 240x180 frame"),
        ((-50, -50, 30, 30), "outside"),
        ((10, 10, math.nan, 30), "finite"),
        ((10, 10, 30), "four numbers"),
        ("10,10,30,30", "four numbers"),
    ],
)
def test_a_bad_box_is_refused(box, message):
    with pytest.raises(ValueError, match=message):
        Tracker(Scene().frame(), box)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "best"}, "default, thesis"),
        ({"features": "haar"}, "preset 'thesis'"),
        ({"features": "lab-exact"}, "preset 'thesis'"),
        ({"criterion": "luck"}, "margin"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Tracker(Scene().frame(), BOX, **settings)


def test_a_frame_of_another_size_is_refused_and_changes_nothing():
    scene = Scene()
    tracker = Tracker(scene.frame(BOX), BOX)
    with pytest.raises(ValueError, match="180x240, but the first was 240x180"):
        tracker.update(scene.frame(BOX).swapaxes(0, 1))
    assert tracker.update(scene.frame(PATH[1])) == follow(scene, PATH[:2])[0] == tracker.latest


def test_a_real_face_is_followed_through_changes_of_light_and_size(data):
    truth = np.loadtxt(data / "tracking/David/groundtruth_rect.txt", delimiter=",")
    frames = read_frames(data / "tracking/David/video.mp4")
    tracker = Tracker(next(frames), truth[0])
    assert evaluate_track([tracker.update(f).xywh for f in frames], truth[1:]).success() > 0.9


@both_presets
def test_a_correction_moves_the_tracker_to_a_box_that_it_could_not_have_found(preset):
    scene = Scene()
    tracker = Tracker(scene.frame(BOX), BOX, preset=preset)
    path = [(150 + 2 * step, 100, 60, 54) for step in range(6)]
    assert tracker.correct(scene.frame(path[0]), path[0]).xywh == path[0]
    assert_followed([tracker.update(scene.frame(box)) for box in path[1:]], path, 0.7)


def test_a_correction_ends_a_loss_and_keeps_what_was_learnt_before():
    scene, other_side = Scene(), Scene()
    other_side.thing = Scene(seed=5).thing
    tracker = Tracker(scene.frame(BOX), BOX)
    for _ in range(5):
        tracker.update(scene.frame())
    assert tracker.latest.lost
    elsewhere = (150, 100, 40, 36)
    tracker.correct(other_side.frame(elsewhere), elsewhere)
    started_anew = Tracker(other_side.frame(elsewhere), elsewhere)
    assert not tracker.update(other_side.frame(elsewhere)).lost
    first_look = tracker.update(scene.frame(elsewhere))
    assert not first_look.lost
    assert overlap(first_look.xywh, elsewhere) > 0.8
    assert started_anew.update(scene.frame(elsewhere)).lost


def test_a_bad_correction_is_refused_and_changes_nothing():
    scene = Scene()
    tracker, untouched = (Tracker(scene.frame(BOX), BOX) for _ in range(2))
    with pytest.raises(ValueError, match="outside"):
        tracker.correct(scene.frame(BOX), (900, 0, 40, 40))
    with pytest.raises(ValueError, match="but the first was"):
        tracker.correct(scene.frame(BOX)[:100], BOX)
    assert tracker.update(scene.frame(PATH[1])) == untouched.update(scene.frame(PATH[1]))
