"""What the looks learn from: photos, crops beside them, and grey and turned copies."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from glyphs import UPRIGHT, each_of, photos, trained

import boostlocal
from boostlocal.training import augment, crop_weights, look_photos
from boostlocal.training.held_out import scenes_of
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.look_photos import photos_to_learn_from
from boostlocal.training.plan import plan_for
from boostlocal.training.positives import Positives
from boostlocal.training.second_stage.overlaps import suppression_for
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.schedule import schedule_for
from boostlocal.training.selection import has_only_crops
from boostlocal.training.settings import Settings

CROSSES, EMPTY = photos(range(12), each_of("cross")), photos(range(20, 28), each_of())


def plan(data, **settings):
    chosen = Settings(**{"looks": 1, "tilt": 5, "colour": False} | settings)
    return plan_for(data, data.labels, chosen, chosen.method())


def blank_crops(count, label, side=24):
    return boostlocal.Dataset.from_crops([np.zeros((side, side), np.uint8)] * count, label)


def test_a_label_that_only_crops_have_is_found_in_photos():
    peaks = photos(range(40, 70), each_of("peak"))
    cut = [
        p.image[int(y) : int(v) + 1, int(x) : int(u) + 1] for p in peaks for x, y, u, v in p.xyxy
    ]
    data = photos(range(24), each_of("cross")) + boostlocal.Dataset.from_crops(cut, "peak")
    detector = trained(data, looks=2, size_slack=1.5, **UPRIGHT)
    result = boostlocal.evaluate(detector, photos(range(100, 116), each_of("cross", "peak")))
    assert min(result.by_label[name].average_precision for name in ("cross", "peak")) > 0.8
    stage = detector.model.second_stage
    assert stage.size_slack == 1.5
    assert detector.model.training["use_size"] is False
    assert all(max(look.log_sizes) < 0 for look in stage.looks)  # Every box is above that range.


def test_only_crops_alone_lose_the_second_stage():
    assert Settings.chosen("balanced", {}).looks
    assert not Settings.chosen("balanced", {}, only_crops=True).looks


def test_many_crops_together_count_as_much_as_the_objects_in_photos(monkeypatch):
    monkeypatch.setattr(crop_weights, "_CROPS_THAT_COUNT_IN_FULL", 2)
    whole, rng = plan(CROSSES + blank_crops(300, "cross")), np.random.default_rng(0)
    sampler = Sampler(whole.photos, whole.labels, whole.images, 1)
    in_crops = np.array([whole.photos[place].is_crop for place in sampler.objects.photos])
    assert np.average(in_crops, weights=sampler.objects.scores) == pytest.approx(0.5)
    positives = Positives(whole.photos, whole.views[0], 0, whole.images, 1)
    plain = replace(whole.augmentation, strength=0, recolours=False)
    windows = np.concatenate([positives.augmented(50, plain, None, rng) for _ in range(20)])
    assert 0.35 < np.mean(windows[:, 0].std(axis=(1, 2)) < 1) < 0.65


def test_a_grey_copy_of_a_turned_background_stays_turned():
    images, photo = ImageCache(colour=True), EMPTY.photos[0]
    grey = images.read(images.grey_copy(images.turned_copy(photo, 1)))[0]
    assert np.array_equal(grey[0], np.rot90(images.read(photo)[0][0]))
    assert (grey[1:] == 128).all()


def test_strictness_raises_the_thresholds_of_the_looks_before_the_last():
    usual, strict = (np.array([one.threshold for one in schedule_for(3, [], s)]) for s in (0, 1))
    assert (strict - usual).tolist() == pytest.approx([1, 0.5, 0])
    assert schedule_for(1, [], 1) == schedule_for(1, [])


@pytest.mark.parametrize(("looks", "changed"), [(1, 0), (3, 1)])
def test_look_context_widens_one_look_and_keeps_its_detail(looks, changed):
    expected = schedule_for(looks, [])
    expected[changed] = expected[changed]._replace(side=40, context=1.75)
    assert schedule_for(looks, [], context=1.25) == expected


def test_the_limit_on_crops_leaves_out_neither_photos_nor_a_rare_label(monkeypatch):
    monkeypatch.setattr(look_photos, "_MOST_CROPS", 12)
    whole = plan(CROSSES + blank_crops(300, "cross") + blank_crops(6, "peak"))
    learnt = photos_to_learn_from(whole, 1)
    assert {p for p in learnt if not p.is_crop} == {p for p in whole.photos if not p.is_crop}
    assert Counter(p.labels[0] for p in learnt if p.is_crop) == {"cross": 7, "peak": 5}


@pytest.mark.parametrize("seed", range(4))
def test_a_whole_photo_is_held_out_among_many_crops(seed):
    few = boostlocal.Dataset(CROSSES.photos[:2])
    held_out = plan(few + EMPTY + blank_crops(100, "cross"), seed=seed).held_out
    assert sum(len(photo.xyxy) for photo in held_out if not photo.is_crop) == 1


def test_many_large_crops_do_not_hide_the_small_objects_of_photos():
    alone, mixed = plan(CROSSES), plan(CROSSES + blank_crops(800, "cross", side=200))
    assert mixed.images.octave == alone.images.octave
    assert mixed.views[0].min_size == pytest.approx(alone.views[0].min_size)


def test_the_limit_on_photos_grows_with_the_samples_and_keeps_objects_first(monkeypatch):
    monkeypatch.setattr(look_photos, "_MOST_PHOTOS", 8)
    whole = plan(CROSSES + EMPTY)
    for growth, objects, backgrounds in ((1, 8, 0), (2, 10, 6)):
        counts = Counter(len(photo.xyxy) for photo in photos_to_learn_from(whole, growth))
        assert (counts[1], counts[0]) == (objects, backgrounds)


@pytest.mark.parametrize(("growth", "turns"), [(1, [0]), (1.5, range(4))])
def test_a_large_run_also_learns_from_turned_backgrounds(growth, turns):
    whole = plan(CROSSES + EMPTY)
    seen = [whole.images.read(photo)[0].tobytes() for photo in photos_to_learn_from(whole, growth)]
    expected = [
        np.rot90(whole.images.read(photo)[0], turn, (1, 2)).tobytes()
        for photo in whole.photos
        for turn in ([0] if len(photo.xyxy) else turns)
    ]
    assert sorted(seen) == sorted(expected)


@pytest.mark.parametrize(("greys", "share"), [(0, augment.WRONG_COLOUR_SHARE), (8, 0.4)])
def test_objects_are_made_grey_as_often_as_photos_are(greys, share):
    grey = tuple(replace(photo, image=photo.image[..., 1].copy()) for photo in EMPTY.photos[:greys])
    augmentation = plan(CROSSES + boostlocal.Dataset(grey), colour=True).augmentation
    crops = np.broadcast_to(np.uint8([[90, 90], [100, 160], [160, 100]])[:, None], (6000, 3, 1, 2))
    is_object = np.arange(len(crops)) % 2 == 0
    changed = augment.recoloured(crops, is_object, augmentation, np.random.default_rng(0))
    is_grey = (changed[:, 1:, :, 0] == changed[:, 1:, :, 1]).all(axis=(1, 2))
    assert is_grey[is_object].mean() == pytest.approx(share, abs=0.03)
    assert is_grey[~is_object].mean() == pytest.approx(augment.WRONG_COLOUR_SHARE, abs=0.03)


@pytest.mark.parametrize(
    ("helmet", "groups"), [((8, 2, 18, 10), (0, 1)), ((40, 2, 50, 10), (0, 0))]
)
def test_a_label_that_lies_within_another_gets_a_group_of_its_own(helmet, groups):
    images, labels = [np.zeros((60, 60), np.uint8)] * 5, ("helmet", "rider")
    data = boostlocal.Dataset.from_arrays(images, [[helmet, (0, 0, 30, 50)]] * 5, [labels] * 5)
    assert suppression_for(data.photos, labels)[0] == groups


def test_a_lone_labelled_photo_beside_crops_helps_to_set_the_threshold():
    chosen = plan(photos([0], each_of("cross")) + EMPTY + blank_crops(20, "cross"))
    assert not any(len(photo.xyxy) for photo in chosen.held_out if not photo.is_crop)
    assert sum(len(photo.xyxy) > 0 for photo in scenes_of(chosen)) == 1


def test_photos_of_a_label_too_rare_to_train_leave_crops_alone():
    crops, labels = blank_crops(20, "peak"), ("cross", "peak")
    assert has_only_crops((photos([0], each_of("cross")) + crops).photos, labels)
    assert not has_only_crops((CROSSES + crops).photos, labels)
