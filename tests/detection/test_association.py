import pickle
from itertools import count, islice

import numpy as np
import pytest
from PIL import Image

import boostlocal
from boostlocal.core.pairs import assign_greedily
from boostlocal.detection.association import MultiTracker
from boostlocal.io.video import read_frames

FRAME = (640, 480)
SIZE = 40


def detections(xyxy, scores=3.0, labels="a"):
    xyxy = np.array(xyxy, float).reshape(-1, 4)
    scores, labels, zeros = (np.resize(value, len(xyxy)) for value in (scores, labels, 0))
    return boostlocal.Detections(xyxy, scores, labels, zeros, zeros, class_names=("a", "b"))


def box(x, y=100):
    return [x, y, x + SIZE, y + SIZE]


def ids_in(frames, **options):
    tracker = MultiTracker(1.0, **options)
    return [tracker.update(found, FRAME).ids.tolist() for found in frames]


def simulated_belt(seed, speed, passing=False, hidden=False, stopping=0, sides=(40, 40)):
    """Noisy detections of 100 objects, with misses and flickers. A score names its object.

    With `stopping`, the belt halts every 25 frames, and takes so many frames to change speed.
    """
    rng = np.random.default_rng(seed)
    corners = np.empty((0, 2))
    while len(corners) < 100:
        corner = rng.uniform((-1000, 0), (-sides[0], FRAME[1] - sides[1]))
        if (np.abs(corners - corner) > sides).any(axis=1).all():
            corners = np.vstack([corners, corner])
    directions = np.where(passing & (np.arange(100) % 2 == 1), -1, 1)
    corners[directions < 0, 0] = FRAME[0] - sides[0] - corners[directions < 0, 0]
    travelled = 0
    for number in count():
        step = (
            speed
            * max(sides)
            * (np.clip((abs(number % 25 - 12) - 3) / stopping, 0, 1) if stopping else 1)
        )
        corners[:, 0] += directions * step
        if (travelled := travelled + step) > 1000 + FRAME[0]:
            return
        xyxy = np.hstack([corners, corners + sides]) + rng.normal(0, 0.05, (100, 4)) * (sides * 2)
        middles = corners[:, 0] + sides[0] / 2
        seen = (np.abs(middles - 320) < 320 - sides[0] / 4) & (rng.random(100) > 0.1)
        seen &= ~(hidden & (np.abs(middles - 320) < 5 * speed * max(sides)))
        flicker = box(*rng.uniform(0, 400, 2))
        boxes = np.vstack([xyxy[seen], flicker]).clip(0, FRAME * 2)
        yield detections(boxes, [*(10.0 + np.flatnonzero(seen)), 2])


BELTS = {
    "slow": {"speed": 0.1},
    "fast": {"speed": 0.5},
    "fast and long": {"speed": 0.5, "sides": (60, 20)},
    "fast and sideways": {"speed": 0.5, "sides": (20, 60)},
    "passing": {"speed": 0.2, "passing": True},
    "hidden": {"speed": 0.2, "hidden": True},
    "stopping and hidden": {"speed": 0.3, "stopping": 3, "hidden": True},
    "stopping at once": {"speed": 0.5, "stopping": 1},
    "fast, passing and hidden": {"speed": 0.5, "passing": True, "hidden": True},
}


@pytest.mark.parametrize("name", BELTS)
def test_objects_on_a_belt_are_counted_within_five_percent_and_keep_their_ids(name):
    tracker = MultiTracker(1.0)
    results = [tracker.update(found, FRAME) for found in simulated_belt(0, **BELTS[name])]
    joined = boostlocal.Detections.joined(results)
    assert 95 <= len(set(joined.ids)) <= 105
    on_own_object = sum(
        np.bincount(joined.scores[joined.ids == n].astype(int)).max() for n in set(joined.ids)
    )
    assert on_own_object > 0.95 * len(joined)


def behind_a_bar(speed, bar, width, noise=0.0):
    """One object crosses the frame. Any part of a quarter or more is detected."""
    rng = np.random.default_rng(0)
    for left in np.arange(-width, FRAME[0], speed):
        sides = np.clip([left, left + width], [[0], [260 + bar]], [[260], [FRAME[0]]])
        xyxy = np.array([[a, 100, b, 160] for a, b in sides if b - a >= width / 4]).reshape(-1, 4)
        yield detections(xyxy + rng.normal(0, noise, xyxy.shape))


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("speed", "bar", "width"),
    [(2, 60, 40), (3, 130, 100), (8, 180, 100), (8, 120, 40), (20, 220, 50), (6, 15, 120)],
)
def test_an_object_whose_box_is_cut_by_a_bar_or_the_frame_has_one_id(speed, bar, width, backwards):
    frames = list(behind_a_bar(speed, bar, width, noise=1))
    assert set().union(*ids_in(frames[::-1] if backwards else frames)) == {1}


def test_an_object_that_is_first_seen_as_it_leaves_gets_no_id():
    frames = [detections([[x, 100, 640, 160]]) for x in range(590, 630, 5)]
    assert not any(ids_in(frames))


@pytest.mark.parametrize("step", [1, -1])
def test_an_object_that_comes_nearer_or_goes_away_keeps_its_id(step):
    halves = 10 * 1.04 ** np.arange(60)[::step]
    frames = [detections([[300 - h, 200 - h, 300 + h, 200 + h]]) for h in halves]
    assert ids_in(frames)[2:] == [[1]] * 58


def test_an_object_gets_its_id_in_its_third_frame_and_a_flicker_gets_none():
    frames = [detections([box(0), box(300)])] * 2 + [detections([box(0)])] * 3
    assert ids_in(frames * 3) == [[], []] + [[1]] * 13


def test_detections_that_only_just_reach_the_threshold_need_five_frames():
    assert ids_in([detections([box(50)], 1.1)] * 5) == [[]] * 4 + [[1]]


def test_weak_detections_continue_a_track_and_start_none():
    frames = [detections([box(50), box(300)], [3 if n < 3 else 0.5, 0.9]) for n in range(60)]
    assert ids_in(frames, patience=2)[2:] == [[1]] * 58


def test_weak_detections_nearby_do_not_lead_a_lost_track_away():
    clutter = [detections([box(120 + n)], 0.5) for n in range(25)]
    seen = [detections([box(100)])] * 5
    assert ids_in(seen + clutter + seen)[5:] == [[]] * 25 + [[1]] * 5


@pytest.mark.parametrize(
    ("seen", "gap", "patience", "last_id"),
    [(5, 30, None, 1), (5, 31, None, 2), (90, 80, None, 1), (90, 6, 5, 2), (5, 99, 99, 1)],
)
def test_an_id_waits_for_its_object_as_long_as_patience_says(seen, gap, patience, last_id):
    here, gone = [detections([box(100)])], [detections([])]
    assert ids_in(here * seen + gone * gap + here * 3, patience=patience)[-1] == [last_id]


def test_an_object_that_enters_where_another_left_gets_a_new_id():
    places = range(500, 610, 10)
    out, back = ([detections([box(x)]) for x in xs] for xs in (places, places[::-1]))
    ids = ids_in([*out, detections([]), detections([]), *back])
    assert (ids[len(out) - 1], ids[-1]) == ([1], [2])


def test_an_object_that_enters_beside_one_that_is_leaving_gets_a_new_id():
    places = range(504, 601, 6)
    out = [detections([box(x)]) for x in places]
    ids = ids_in(out + [detections([box(x, 112)]) for x in places[::-1]])
    assert (ids[len(out) - 1], ids[-1]) == ([1], [2])


@pytest.mark.parametrize("step", [3, 12])
def test_an_object_that_bounces_off_the_edges_keeps_its_id(step):
    travelled = step * np.arange(1500 // step)
    corners = np.column_stack([abs(travelled % 1200 - 600), abs(0.6 * travelled % 880 - 440)])
    assert ids_in(detections([box(*corner)]) for corner in corners)[-1] == [1]


def test_an_object_keeps_its_id_and_its_usual_label_when_it_is_mistaken():
    tracker = MultiTracker(1.0)
    results = [tracker.update(detections([box(9)], labels=name), FRAME) for name in "baaaabab"]
    joined = boostlocal.Detections.joined(results)
    assert (set(joined.ids), set(joined.labels)) == ({1}, {"a"})


def test_two_labels_in_one_place_are_two_objects():
    tracker = MultiTracker(1.0)
    for labels in (["a", "b"], ["b", "a"]) * 4:
        found = tracker.update(detections([box(9), box(9)], labels=labels), FRAME)
    assert dict(zip(found.labels, found.ids, strict=True)) == {"a": 1, "b": 2}


def test_nothing_is_kept_of_objects_that_have_gone():
    tracker = MultiTracker(1.0)
    sizes = []
    for number in range(1200):
        found = tracker.update(detections([box(20 * (number % 30))]), FRAME)
        sizes.append(len(pickle.dumps(tracker)))
    assert found.ids == [40]
    assert max(sizes[600:]) <= max(sizes[:600])


def test_greedy_assignment_equals_a_plain_loop():
    first, second = np.random.default_rng(0).integers(0, 30, (2, 80))
    kept = {}
    for one, other in zip(first, second, strict=True):
        if one not in kept and other not in kept.values():
            kept[one] = other
    assert dict(zip(*assign_greedily(first, second), strict=True)) == kept


@pytest.fixture(scope="module")
def small_portrait(portrait):
    return np.array(Image.fromarray(portrait).reduce(2))


def test_track_reads_no_frame_ahead_and_gives_the_detectors_boxes(face, small_portrait):
    taken = []

    def endless():
        for number in count():
            taken.append(np.roll(small_portrait, 5 * number, axis=1))
            yield taken[-1]

    for number, found in enumerate(islice(face.track(endless()), 5), 1):
        assert len(taken) == number
        assert found.ids.tolist() == [1] * (number >= 3)
    assert np.array_equal(found.xyxy, face.detect(taken[-1]).xyxy)


def test_a_threshold_decides_what_starts_a_track(face, small_portrait):
    score = face.detect(small_portrait).scores[0]
    counts = [
        len(list(face.track([small_portrait] * 5, threshold=t))[-1]) for t in (score, score + 1)
    ]
    assert counts == [1, 0]


@pytest.mark.parametrize(
    "options", [{"patience": -1}, {"patience": 1.5}, {"merge": False}, {"threshold": np.nan}]
)
def test_bad_options_are_refused_before_a_frame_is_read(face, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        face.track(iter(()), **options)


def test_a_path_in_place_of_frames_is_told_how_to_read_them(face):
    with pytest.raises(TypeError, match="read_frames"):
        face.track("belt.mp4")


def test_a_far_smaller_box_does_not_take_a_missed_objects_id():
    seen, speck = detections(box(100)), detections([126, 126, 140, 140])
    assert ids_in([seen] * 5 + [speck, seen])[-2:] == [[], [1]]


def test_a_flicker_does_not_lead_a_long_lost_object_away():
    seen, flicker = detections(box(100)), detections(box(100 + 0.45 * SIZE))
    frames = [seen] * 100 + [detections([])] * 50 + [flicker, seen]
    assert ids_in(frames)[-2:] == [[], [1]]


def test_two_real_face_clips_side_by_side_keep_two_ids(face, data):
    pytest.importorskip("av")
    clips = [read_frames(data / "tracking" / name / "video.mp4") for name in ("David", "FaceOcc2")]
    sides = set()
    for found in face.track(map(np.hstack, zip(*clips, strict=False))):
        sides |= set(zip(found.ids, found.xyxy[:, 0] > 320, strict=True))
    assert len(sides) == len(dict(sides)) == 2
