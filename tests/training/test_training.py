import itertools
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import QUICK, signs
from PIL import Image

import boostlocal
from boostlocal.boosting import BoostingRound
from boostlocal.io import model_file
from boostlocal.io.photos import Photo
from boostlocal.shapes import scene
from boostlocal.training import time_budget
from boostlocal.training.held_out import scenes_of
from boostlocal.training.plan import plan_for
from boostlocal.training.selection import held_out_of
from boostlocal.training.settings import Settings
from boostlocal.training.thresholds import PassRateSchedule, RecallSchedule

DATA = signs(range(10))


def trained_bytes(data=DATA, **settings):
    return model_file.encode(boostlocal.train(data, **QUICK | settings).model)


def plan(data, **settings):
    chosen = Settings(**settings)
    return plan_for(data, data.labels, chosen, chosen.method())


def boxes_of_shapes(*shapes):
    photos = [
        Photo(
            np.zeros((200, 200), np.uint8),
            np.array([[0, 0, *shape]], float),
            np.array(["a"]),
            np.zeros(1, bool),
        )
        for shape in shapes
    ]
    return boostlocal.Dataset(tuple(photos))


def test_labelled_photos_give_a_detector_with_a_good_operating_point(sign_detector):
    result = boostlocal.evaluate(sign_detector, signs(range(100, 120)))
    assert result.average_precision > 0.95
    assert result.f1 > result.best_f1 - 0.1


@pytest.mark.parametrize(("steps", "least_ap"), [(60, 0.85), (12, 0.6)])
def test_crops_and_negatives_give_a_detector_with_a_usable_threshold(steps, least_ap):
    crops = [
        p.image[int(t) : int(b), int(a) : int(r)] for p in signs(range(20)) for a, t, r, b in p.xyxy
    ]
    negatives = [scene(seed, signs=0)[0] for seed in range(12)]
    settings = QUICK | {"looks": None, "steps": steps}
    detector = boostlocal.train(crops, label="sign", negatives=negatives, **settings)
    result = boostlocal.evaluate(detector, signs(range(100, 110)))
    assert detector.model.second_stage is None
    assert result.average_precision > least_ap
    assert result.f1 > result.best_f1 - 0.15


def test_one_seed_gives_one_model_at_any_thread_count():
    assert trained_bytes(n_threads=1) == trained_bytes(n_threads=3) != trained_bytes(seed=1)


def test_several_labels_go_into_one_model():
    flipped = [
        replace(p, image=p.image[::-1], xyxy=np.abs(p.xyxy[:, [0, 3, 2, 1]] - (0, 240, 0, 240)))
        for p in signs(range(20, 32))
    ]
    yields = [replace(p, labels=np.full(len(p.labels), "yield")) for p in flipped]
    data = boostlocal.Dataset((*DATA, *yields[:10]))
    detector = boostlocal.train(data, **QUICK | {"steps": 40})
    assert detector.labels == ("sign", "yield")
    assert detector.detect(yields[-1].image).labels[0] == "yield"
    assert detector.detect(scene(40)[0]).labels[0] == "sign"


def test_boxes_of_two_shapes_are_split_into_two_views():
    wide, tall = plan(boxes_of_shapes(*[(90, 30), (40, 100)] * 40)).views[::-1]
    assert (wide.box[2] / wide.box[3], tall.box[2] / tall.box[3]) == pytest.approx((3, 0.4))
    assert len(plan(boxes_of_shapes(*[(90, 80), (80, 90)] * 40)).views) == 1


def test_a_window_is_no_finer_than_small_objects():
    (view,) = plan(boxes_of_shapes(*[(56, 14)] * 9)).views
    assert view.box[3] <= 14
    assert view.min_size < 14


def test_colour_is_used_only_where_objects_and_backgrounds_both_have_it():
    grey = boostlocal.Dataset((Photo(scene(0, signs=0)[0][..., 0]),))
    assert plan(DATA).images.colour
    assert not plan(DATA + grey).images.colour


def test_held_out_photos_are_never_learnt_from_and_corrections_are_never_held_out():
    corrections = tuple(replace(photo, is_correction=True) for photo in signs(range(10, 40)))
    made = plan(DATA + boostlocal.Dataset(corrections))
    assert made.held_out
    assert not set(made.held_out) & {*made.photos, *corrections}


def test_an_altered_copy_is_held_out_with_its_original_and_left_out_of_the_figures(tmp_path):
    originals = [replace(one, image=tmp_path / f"{n}.png") for n, one in enumerate(DATA)]
    copies = [replace(one, original=own.image) for one, own in zip(DATA, originals, strict=True)]
    for original, copy in zip(originals, copies, strict=True):
        Image.fromarray(copy.image).save(original.image)
    made = plan(boostlocal.Dataset((*originals, *copies)))
    held = [[photo in made.held_out for photo in kind] for kind in (originals, copies)]
    assert held[0] == held[1]
    assert set(scenes_of(made)) == set(made.held_out) - set(copies) != set()
    with pytest.raises(TypeError, match="original is a file's Path, not ndarray"):
        replace(copies[0], original=copies[0].image)


def test_a_photo_with_altered_copies_is_no_likelier_to_be_held_out():
    originals = [replace(DATA[0], image=Path(f"{n}.png")) for n in range(1000)]
    copies = [replace(DATA[0], original=one.image) for one in originals[:500] for _ in range(4)]
    photos = random.Random(0).sample(originals + copies, 3000)
    held = held_out_of(photos, [photos])
    with_copies, without = (len(held.intersection(originals[n : n + 500])) for n in (0, 500))
    assert with_copies + without == 150
    assert abs(with_copies - without) < 25


@pytest.mark.parametrize("looks", [0, 3])
def test_of_roboflows_copies_a_small_share_of_the_sources_is_held_out_whole(tmp_path, looks):
    rng, photos = np.random.default_rng(0), []
    for source, copy in itertools.product(range(60), range(3)):
        path = tmp_path / f"{source}_jpg.rf.{rng.bytes(8).hex()}.png"
        Image.new("L", (64, 64), 4 * source + copy).save(path)
        labels = np.array([f"kind {source % 4}", "common"])
        xyxy = np.array([[2.0, 2, 30, 30], [34, 34, 60, 60]])
        photos.append(Photo(path, xyxy, labels, np.zeros(2, bool)))
    made = plan(boostlocal.Dataset(tuple(photos)), looks=looks, tilt=5)
    learnt, held_out = (
        {photo.image.name.partition("_")[0] for photo in part}
        for part in (made.photos, made.held_out)
    )
    assert not learnt & held_out
    assert 0.12 <= len(held_out) / 60 <= 0.2
    assert len(made.held_out) == 3 * len(held_out)
    assert {label for photo in made.held_out for label in photo.labels} == set(made.labels)


def test_corrections_remove_a_false_alarm(sign_detector):
    image = scene(200)[0][::-1]  # Upside down, the signs are not ours.
    corrections = boostlocal.Dataset.from_arrays([image], [[]])
    before, after = (
        boostlocal.train(DATA, corrections=extra, **QUICK).detect(image, threshold=0).scores
        for extra in (None, corrections)
    )
    assert after.max(initial=0) < before.max()


def test_thresholds_lose_the_allowed_share_of_held_out_positives():
    outputs = np.random.default_rng(0).normal(size=(50, 2000))
    recall = RecallSchedule(2000, photos=10**12, steps=50, loss=0.1)
    thresholds = np.array([recall.advance(row) for row in outputs])
    kept = (outputs.cumsum(axis=0) >= thresholds[:, None]).all(axis=0).mean()
    assert kept == pytest.approx(0.9, abs=0.01)


def test_the_pass_rate_schedule_passes_ever_fewer_background_windows_unless_no_loss_is_allowed():
    outputs = np.random.default_rng(0).normal(size=(600, 4000))

    def pass_rates(loss):
        schedule = PassRateSchedule(4000, loss)
        thresholds = np.array([schedule.advance(row) for row in outputs])
        return (outputs.cumsum(axis=0) >= thresholds[:, None]).mean(axis=1)

    usual = pass_rates(0.1)
    assert (np.diff(usual) <= 0).all()
    assert usual[0] > 0.5
    assert 0 < usual[-1] < 0.02
    assert (pass_rates(0.3)[:50] < usual[:50]).all()
    assert (pass_rates(0) == 1).all()


def test_a_cascade_rejects_most_windows_even_if_its_objects_look_like_background():
    noise = np.random.default_rng(0).integers(0, 256, (12, 90, 90), np.uint8)
    data = boostlocal.Dataset.from_arrays(noise, [[(30, 30, 60, 60)]] * 12)
    detector = boostlocal.train(data, **QUICK | {"steps": 40})
    assert detector.model.cascades[0].survival[-1, 1] < 0.15


def test_a_rich_tail_is_boosted_from_zero(monkeypatch):
    weights, choose = [], BoostingRound.choose

    def recording(round_, kinds):
        weights.append(round_.problem.weights[round_.problem.labels < 0])
        return choose(round_, kinds)

    monkeypatch.setattr(BoostingRound, "choose", recording)
    boostlocal.train(DATA, **QUICK | {"features": "blb,hog", "steps": 5, "head_steps": 3})
    assert [np.ptp(step) == 0 for step in weights] == [True, False, False, True, False]


def interrupt_after(rounds, monkeypatch):
    calls, choose = itertools.count(), BoostingRound.choose

    def counting(*arguments):
        if next(calls) == rounds:
            raise KeyboardInterrupt
        return choose(*arguments)

    monkeypatch.setattr(BoostingRound, "choose", counting)
    return calls


@pytest.mark.parametrize("rounds", [8, 15])
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, rounds):
    expected, path = trained_bytes(), tmp_path / "run.checkpoint"
    calls = interrupt_after(rounds, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        trained_bytes(checkpoint=path)
    assert trained_bytes(checkpoint=path) == expected
    assert next(calls) == QUICK["steps"] + 1
    assert not path.exists()


def test_a_checkpoint_from_other_data_or_settings_is_refused_and_kept(tmp_path, monkeypatch):
    path = tmp_path / "run.checkpoint"
    interrupt_after(2, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        trained_bytes(checkpoint=path)
    with pytest.raises(ValueError, match="other seed"):
        trained_bytes(checkpoint=path, seed=5)
    with pytest.raises(ValueError, match="other data"):
        trained_bytes(DATA[1:], checkpoint=path)
    assert path.exists()


def test_a_time_budget_gives_a_shorter_but_working_model(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time_budget, "monotonic", lambda: next(ticks))
    detector = boostlocal.train(DATA, time_budget=40, **QUICK | {"steps": 500})
    assert 5 < len(detector.model.cascades[0].stages) < 40
    assert len(detector.detect(scene(30)[0]))


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (DATA, {"label": "cat"}, "known: sign"),
        (DATA[:1], {}, "usable examples"),
        ([np.zeros((20, 20), np.uint8)] * 9, {}, "need negatives"),
        ([np.zeros((20, 20), np.uint8)] * 9, {"negatives": np.zeros((4, 4), np.uint8)}, "larger"),
        (DATA, {"features": "blob"}, "'blob' is installed; there are: .*blb"),
        (DATA, {"learners": "stump"}, "these learners can: .*table"),
        (DATA, {"steps": 0}, "steps"),
        (DATA, {"stepz": 3}, "no setting 'stepz'"),
        (DATA, {"time_budget": -1}, "time_budget"),
        (None, {}, "NoneType"),
    ],
    ids=range(10),
)
def test_what_cannot_work_is_refused_with_its_cause(data, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        boostlocal.train(data, **QUICK | settings)
