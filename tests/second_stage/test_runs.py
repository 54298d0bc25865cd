"""A run of training with a second stage: seeds, checkpoints, budgets, plugins and messages."""

import re

import numpy as np
import pytest
from builders import assert_same
from glyphs import THREE, UPRIGHT, each_of, photos, trained

import boostlocal
from boostlocal import plugin
from boostlocal.boosting import BoostingRound
from boostlocal.io import model_file
from boostlocal.plugin import Learner, find
from boostlocal.training import time_budget
from boostlocal.training.selection import TrainingWarning

DATA, UNSEEN = photos(range(24), THREE), photos(range(100, 110), THREE)
NETWORK = type(find(Learner, "network"))


def trained_bytes(**settings):
    return model_file.encode(trained(DATA, looks=2, **settings).model)


@pytest.fixture(scope="module")
def undisturbed():
    return trained_bytes(n_threads=1)


def test_one_seed_gives_one_model_at_any_thread_count(undisturbed):
    assert trained_bytes(n_threads=3) == undisturbed


def test_a_run_stopped_in_either_stage_resumes_to_the_same_model(
    undisturbed, tmp_path, monkeypatch
):
    path, rounds, choose = tmp_path / "run.checkpoint", [], BoostingRound.choose

    def stopping_once(*arguments):
        rounds.append(len(rounds))
        if len(rounds) == 7:
            raise KeyboardInterrupt
        return choose(*arguments)

    def stopping(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(BoostingRound, "choose", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        trained_bytes(checkpoint=path)
    with monkeypatch.context() as patch:
        patch.setattr(NETWORK, "minimise", stopping)
        with pytest.raises(KeyboardInterrupt):
            trained_bytes(checkpoint=path)
    assert trained_bytes(checkpoint=path) == undisturbed
    assert len(rounds) == len(model_file.decode(undisturbed).cascades[0].stages) + 1
    assert not path.exists()


@pytest.mark.filterwarnings("ignore::boostlocal.training.selection.TrainingWarning")
def test_a_time_budget_cuts_both_stages_short_and_leaves_a_working_model(monkeypatch):
    now, samples = [0.0], []
    choose, minimise = BoostingRound.choose, NETWORK.minimise

    def slow_round(*arguments):
        now[0] += 0.02
        return choose(*arguments)

    def counting(learner, objective):
        samples.append(len(objective.inputs))
        return minimise(learner, objective)

    monkeypatch.setattr(time_budget, "monotonic", lambda: now[0])
    monkeypatch.setattr(BoostingRound, "choose", slow_round)
    monkeypatch.setattr(NETWORK, "minimise", counting)
    detector = trained(DATA, time_budget=1, steps=500, samples=2000, looks=1, **UPRIGHT)
    assert 3 < len(detector.model.cascades[0].stages) < 50
    assert sum(samples) < 2 * 2000
    assert boostlocal.evaluate(detector, UNSEEN).average_precision > 0.8


def test_a_run_says_what_it_chose_and_ends_with_the_figures_of_each_label(capsys):
    trained(DATA, looks=1, progress=True)
    text = capsys.readouterr().err
    assert all(f"{name}=" in text for name in ("colour", "mirror", "tilt", "views", "min_size"))
    assert "\r" not in text  # A log gets whole lines, and no bar.
    assert re.search(r"^Trained: 100%, \d\d:\d\d so far", text, re.MULTILINE)
    heading, *rows = text.splitlines()[-4:]
    assert heading.split()[-3:] == ["AP", "precision", "recall"]
    assert [row.split()[0] for row in rows] == ["cross", "disc", "peak"]
    assert all(re.fullmatch(r"\w+ +\d+( +[01]\.\d\d){3}", row) for row in rows)


def boxes_on_noise(count, side):
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 5 * side, (count, 1, 2))
    images = rng.integers(0, 256, (count, 6 * side, 6 * side), np.uint8)
    return boostlocal.Dataset.from_arrays(images, np.dstack([corners, corners + side]), "ghost")


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (boxes_on_noise(28, 16), {"time_budget": 1e-6}, "time budget"),
        (boxes_on_noise(28, 8), {}, "too small, at about 8 pixels"),
        (boxes_on_noise(28, 16), {}, "too few examples.*`--preset pretrained`"),
    ],
    ids=["time", "size", "examples"],
)
def test_a_poor_model_gets_a_warning_with_its_likely_cause(data, settings, cause):
    with pytest.warns(TrainingWarning, match=f"'ghost' is under .*{cause}"):
        trained(data, looks=1, **UPRIGHT | settings)


class Spread(plugin.FeatureType):
    """A third party's feature: the mean and the range of a region's grey levels."""

    name = "spread"
    response = plugin.Response("vector", 2)

    def propose(self, context, count):
        return plugin.random_regions(context, count)

    def validate(self, parameters, window):
        plugin.check_rows(parameters, 4)
        plugin.check_regions(parameters, window)

    def respond(self, parameters, windows):
        patches = (windows.patches(region=row) for row in parameters)
        return np.array([np.c_[p.mean(axis=(1, 2)), np.ptp(p, axis=(1, 2))] for p in patches])


@pytest.mark.parametrize("name", ["hog", "covariance", "blb", "spread"])
def test_any_feature_type_serves_in_a_look(name, registered, tmp_path):
    registered(Spread())
    detector = trained(DATA, looks=1, look_features=name, output=tmp_path / "m.blm", **UPRIGHT)
    assert {feature.type.name for feature in detector.model.look_features} == {name}
    assert boostlocal.evaluate(detector, UNSEEN).average_precision > 0.85
    image = UNSEEN.photos[0].image
    assert_same(boostlocal.load(tmp_path / "m.blm").detect(image), detector.detect(image))


def test_corrections_lower_the_score_of_a_look_alike():
    data, doubles = photos(range(24), each_of("right")), photos(range(30, 36), each_of("cross"))
    corrections = boostlocal.Dataset.from_arrays([p.image for p in doubles[:3]], [[]] * 3)

    def best_false_score(extra):
        detector = trained(data, corrections=extra, looks=1, **UPRIGHT)
        return max(detector.detect(p.image, threshold=0).scores.max(initial=0) for p in doubles[3:])

    assert best_false_score(corrections) < best_false_score(None) / 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"looks": 9}, "looks"),
        ({"looks": 2, "refine": False}, "refine=False"),
        ({"look_features": "blob"}, "'blob' is installed"),
        ({"look_features": ()}, "at least one"),
        ({"look_learner": "tree"}, "one output.*network"),
        ({"learners": "network"}, "network"),
    ],
    ids=range(6),
)
def test_settings_that_cannot_work_are_refused_with_their_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        trained(DATA, **settings)


def test_crops_are_refused_a_second_stage():
    crops = [photo.image[:24, :24] for photo in DATA]
    with pytest.raises(ValueError, match="whole photos"):
        trained(crops, negatives=[photo.image for photo in UNSEEN], looks=2)
