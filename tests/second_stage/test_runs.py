"""A run of training with a second stage: seeds, checkpoints, budgets, plugins and messages."""

import re

import numpy as np
import pytest
from builders import assert_same
from glyphs import THREE, UPRIGHT, each_of, photos, trained

import boostlocal
from boostlocal import plugin
from boostlocal.boosting import BoostingRound
from boostlocal.detection.candidates import propose
from boostlocal.detection.scanner import Scanner
from boostlocal.io import model_file
from boostlocal.plugin import Learner, find
from boostlocal.training import time_budget, two_stages
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.trainer import SecondStageTrainer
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


def test_a_second_round_mines_again_and_runs_with_many_photos_too(monkeypatch):
    pools, choose = [], Sampler.choose

    def noting(sampler, plan, count, both, *others):
        pools.append(both[1])
        return choose(sampler, plan, count, both, *others)

    monkeypatch.setattr(two_stages, "_FEW_PHOTOS", 0)
    monkeypatch.setattr(Sampler, "choose", noting)
    looks = trained(DATA, looks=2, **UPRIGHT).model.second_stage.looks
    assert [len(look.weaks) for look in looks] == [1, 2]
    before, after = pools[-2:]
    np.testing.assert_array_equal(before.xyxy, after.xyxy)
    assert np.ptp(after.scores / before.scores) > 0.5


def test_one_round_gives_each_look_one_network():
    detector = trained(DATA, looks=3, look_rounds=1, **UPRIGHT)
    assert [len(look.weaks) for look in detector.model.second_stage.looks] == [1, 1, 1]
    assert boostlocal.evaluate(detector, UNSEEN).average_precision > 0.8


def test_time_that_runs_short_in_the_second_round_leaves_the_later_looks_as_they_are(monkeypatch):
    extend = SecondStageTrainer.extend

    def late(trainer, *arguments):
        trainer.seconds_left = lambda: 1e-3
        return extend(trainer, *arguments)

    monkeypatch.setattr(SecondStageTrainer, "extend", late)
    looks = trained(DATA, looks=3, **UPRIGHT).model.second_stage.looks
    assert [len(look.weaks) for look in looks] == [1, 2, 1]


@pytest.mark.filterwarnings("ignore::boostlocal.training.selection.TrainingWarning")
def test_a_run_with_no_proposal_learns_from_the_labelled_boxes(monkeypatch):
    scanned = two_stages.training_proposals
    monkeypatch.setattr(two_stages, "training_proposals", lambda *given: scanned(*given).best(0))
    assert boostlocal.evaluate(trained(DATA, looks=2), UNSEEN).best_f1 > 0.5


@pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::boostlocal.training.selection.TrainingWarning"
)
def test_proposals_scales_the_boxes_that_reach_the_looks():
    images = [ImageCache(True).read(photo)[0] for photo in UNSEEN]

    def proposed(factor):
        data = boostlocal.Dataset(DATA.photos[:8])
        model = trained(data, looks=1, proposals=factor, **UPRIGHT).model
        scanners = [Scanner(model_file.decode(model_file.encode(model)).cascades[0], model.scan)]
        return np.mean([len(propose(scanners, one, [(None, None)])[1].xyxy) for one in images])

    assert proposed(0.001) < 2 < proposed(0.1) < 12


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


def boxes_on_noise(count, side, each=1, span=6):
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, (span - 1) * side, (count, each, 2))
    images = rng.integers(0, 256, (count, span * side, span * side), np.uint8)
    return boostlocal.Dataset.from_arrays(images, np.dstack([corners, corners + side]), "ghost")


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        # In a hurry only two photos are held out, so they need too many boxes for luck.
        (boxes_on_noise(12, 16, each=8, span=16), {"time_budget": 1e-6}, "time budget"),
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
        ({"proposals": 0}, "proposals"),
        ({"size_slack": 0.5}, "size_slack"),
        ({"look_effort": 0}, "look_effort"),
        ({"strictness": 5}, "strictness"),
        ({"false_alarms": 0}, "false_alarms"),
        ({"false_alarms": 1, "looks": 0}, "needs a second stage"),
        ({"false_alarms": 1, "threshold": 2}, "give one"),
    ],
    ids=range(13),
)
def test_settings_that_cannot_work_are_refused_with_their_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        trained(DATA, **settings)


def test_crops_alone_are_refused_a_second_stage():
    crops = [photo.image[:24, :24] for photo in DATA]
    with pytest.raises(ValueError, match="whole photos"):
        trained(crops, negatives=[photo.image for photo in UNSEEN], looks=2)
