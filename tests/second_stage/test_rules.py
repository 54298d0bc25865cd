"""How a second stage treats boxes, with looks whose answers are set by hand."""

from dataclasses import replace

import numpy as np
import pytest
from builders import random_cascade

import boostlocal
from boostlocal import plugin
from boostlocal.core.boxes import centres
from boostlocal.detection import second_stage
from boostlocal.detection.candidates import Candidates, propose
from boostlocal.detection.looks import LookRunner
from boostlocal.detection.second_stage import SecondStageRunner
from boostlocal.model import BOX_OUTPUTS, Look, Model, SecondStage
from boostlocal.training.second_stage.calibration import with_few_false_alarms

# Stripes of 100 pixels. Each one's grey level is its number, by which a look finds its answer.
STRIPES = np.repeat(np.arange(4, dtype=np.uint8), 100)[None, None].repeat(60, axis=1)


class Middle(plugin.FeatureType):
    name = "middle"
    response = plugin.Response("vector", 1)

    def propose(self, context, count):
        raise NotImplementedError

    def validate(self, parameters, window):
        pass

    def respond(self, parameters, windows):
        return np.float32([windows.patches(region=row)[:, 0, :1] for row in parameters]) + 0.5


class Answers(plugin.MultiOutputLearner):
    name = "answers"

    def minimise(self, objective):
        raise NotImplementedError

    def predictor(self, state):
        return lambda inputs: state["rows"][inputs[:, 0]]

    def shape(self, state):
        raise NotImplementedError

    def validate(self, weak):
        pass


def look(log_odds, moves=0.0, logits=(), **fields):
    """It gives each stripe these log-odds and labels' logits, and moves its boxes right."""
    rows = np.zeros((4, BOX_OUTPUTS + len(logits)))
    rows[:, 0], rows[:, 1], rows[:, BOX_OUTPUTS:] = log_odds, moves, np.transpose(logits)
    middle = plugin.Feature(Middle(), np.int32([4, 4, 1, 1]))
    weak = plugin.Weak(Answers(), (), {"rows": rows})
    ranges = np.float32([(0, 256)])
    return Look((8, 8), 1, (middle,), ranges, (2, 4), rows.shape[1], (weak,), (1,), **fields)


def stage_of(*looks, labels=("a",), groups=None):
    weights = (0.0, *[1.0] * len(looks))
    return SecondStage(labels, groups or (0,) * len(labels), looks, weights, 0.0, 0.5, 1.0)


def candidates(lefts, side=16):
    xyxy = np.array([(x, 16, x + side, 16 + side) for x in lefts], float).reshape(-1, 4)
    return Candidates(
        xyxy, np.zeros((len(xyxy), 1)), np.zeros(len(xyxy), int), np.empty((len(xyxy), 0))
    )


def evidence_by_stripe(*looks, **options):
    found = SecondStageRunner(stage_of(*looks)).examine(
        [STRIPES], candidates([40, 140, 240, 340]), **options
    )
    stripes = (centres(found.xyxy)[:, 0] // 100).tolist()
    return dict(zip(stripes, found.evidence[:, 1:].tolist(), strict=True))


@pytest.mark.parametrize("in_place", [False, True])
def test_the_first_look_drops_unlikely_boxes_and_later_ones_let_them_leave(in_place):
    first, second = look([-4, 3, 2, 1], threshold=-3), look([9, -6, -2, 4], threshold=-1)
    found = evidence_by_stripe(first, second, look(7), in_place=in_place)
    assert found == {2: [2, -2, -2], 3: [1, 4, 7]}


@pytest.mark.parametrize("earlier", [0, 1])
def test_the_last_look_drops_only_hopeless_boxes(earlier):
    found = evidence_by_stripe(*[look(0)] * earlier, look([-6, -4, 0, 2], threshold=-1))
    assert {stripe: row[-1] for stripe, row in found.items()} == {1: -4, 2: 0, 3: 2}


def test_boxes_are_kept_when_all_leave_before_the_last_look():
    found = evidence_by_stripe(look(0), look(-2, threshold=-1), look(7), look(7))
    assert list(found.values()) == [[0, -2, -2, -2]] * 4


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("lefts", [[], [40]], ids=["none proposed", "all rejected"])
def test_no_candidate_gives_no_detection(count, lefts):
    looks = [look(-9, logits=np.zeros((2, 4)), threshold=-3)] * count
    runner = SecondStageRunner(stage_of(*looks, labels=("a", "b")))
    assert not len(runner.decide(runner.examine([STRIPES], candidates(lefts))))
    assert not len(runner.judge([STRIPES], candidates(lefts)))


@pytest.mark.parametrize(
    ("log_odds", "move", "repeats", "expected"),
    [(1, 2.5, True, 5), (1, 2.5, False, 1), (1, 0.5, True, 1), (-3, 2.5, True, -3)],
    ids=["far", "switched off", "near", "unlikely"],
)
def test_a_look_repeats_only_for_a_likely_box_that_it_moved_far(log_odds, move, repeats, expected):
    runner = LookRunner(look([log_odds, 5, 0, 0], [move, 0, 0, 0], repeats=repeats))
    xyxy, outputs = runner.run([STRIPES], candidates([72], side=48).xyxy - (3, 9, 3, 9))
    assert outputs[0, 0] == expected
    assert xyxy[0, 0] > 69


def scores_of_a_pair(shift, groups=(0, 0)):
    """Of a sure box of one label, and a less sure one of another, `shift` of a side away."""
    stage = stage_of(look(0), labels=("a", "b"), groups=groups)
    pair = candidates([0, 100 * shift], side=100)._replace(
        evidence=np.array([[0, 6.0], [0, 2.0]]), label_logits=30 * np.eye(2)
    )
    return SecondStageRunner(stage).decide(pair).scores


def test_a_box_scores_lower_as_it_nears_the_overlap_limit_and_is_dropped_beyond_it():
    apart, touching, near, nearer, beyond = map(scores_of_a_pair, (2, 0.7, 0.45, 0.35, 0.3))
    assert apart[1] == touching[1] > near[1] > nearer[1] > 0
    assert apart[0] == near[0] == nearer[0]
    assert len(beyond) == 1


def test_labels_of_different_groups_do_not_lower_each_other():
    assert scores_of_a_pair(0.1, (0, 1)) == pytest.approx(scores_of_a_pair(2, (0, 1)))


def detector_of(stage, views=1):
    """Its cascades pass every window."""
    cascade = random_cascade(np.random.default_rng(0), kinds=["blb"], threshold=-1000.0)
    cascades = (cascade, replace(cascade, min_size=20))[:views]
    return boostlocal.Detector(Model(cascades, second_stage=stage))


TWO_LABELS = stage_of(
    look([-4, 1, 2, 3], moves=2, threshold=-3),
    look([0, 1, 1, 1], moves=2, logits=[(0, 5, 0, 5), (0, 0, 5, 0)], repeats=True),
    labels=("a", "b"),
)


@pytest.mark.parametrize("views", [1, 2])
def test_single_windows_stay_in_place_and_get_the_looks_log_odds_and_labels(views):
    found = detector_of(TWO_LABELS, views).detect(STRIPES[0], merge=False, max_size=24)
    passing = detector_of(None, views).detect(STRIPES[0], merge=False, max_size=24)
    assert {*map(tuple, found.xyxy.tolist())} < {*map(tuple, passing.xyxy.tolist())}
    assert set(found.views.tolist()) == set(range(views))
    stripes, places = np.divmod(centres(found.xyxy)[:, 0], 100)
    inner = (places > 10) & (places < 90)
    seen = zip(stripes[inner], found.scores[inner], found.labels[inner], strict=True)
    assert set(seen) == {(1, 2, "a"), (2, 3, "b"), (3, 4, "a")}


@pytest.mark.parametrize("views", [1, 2])
def test_crops_are_scored_as_single_windows_are(views):
    scores = detector_of(TWO_LABELS, views).score_crops(np.hsplit(STRIPES[0], 4))
    assert scores.tolist() == [-np.inf, 2, 3, 4]


def test_the_curve_of_windows_counts_only_those_of_the_measured_label():
    data = boostlocal.Dataset.from_arrays([STRIPES[0]], [[(240, 20, 258, 34)]], "b")
    windows = detector_of(TWO_LABELS).detect(STRIPES[0], merge=False, max_size=16)
    assert windows.scores.max() == 4  # Of "a", which the data lacks.
    curve = boostlocal.evaluate(detector_of(TWO_LABELS), data, max_size=16).window_curve
    assert curve.recall[0] == 1


@pytest.mark.parametrize(("slack", "wanted"), [(1, 50), (2.5, 20), (100, 14)])
def test_the_scan_starts_size_slack_times_below_min_size(slack, wanted, monkeypatch):
    detector, starts = detector_of(replace(TWO_LABELS, size_slack=slack)), []

    def noting(scanners, channels, sizes, threads):
        starts.append(sizes[0][0] or scanners[0].cascade.min_size)
        return propose(scanners, channels, sizes, threads)

    monkeypatch.setattr(second_stage, "propose", noting)
    detector.detect(STRIPES[0], min_size=50)
    assert wanted / detector.model.scan.scale_factor < starts[0] <= wanted


@pytest.mark.parametrize(("most", "reported"), [(0, 1), (1, 2), (2, 3), (9, 3)])
def test_a_limit_on_false_alarms_only_ever_lowers_the_scores(most, reported):
    stage = stage_of(look([9, 4, 2, -3]))
    found = SecondStageRunner(stage).examine([STRIPES], candidates([40, 140, 240, 340]))
    (photo,) = boostlocal.Dataset.from_arrays([STRIPES[0]], [found.xyxy[:1]], "a")
    limited = with_few_false_alarms(stage, [found], [photo], most)
    assert np.count_nonzero(SecondStageRunner(limited).decide(found).scores >= 1) == reported
