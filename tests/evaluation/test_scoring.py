import contextlib
import io
import subprocess
import sys

import numpy as np
import pytest

from boostlocal import Detections
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import FALSE_ALARM, IGNORED, match
from boostlocal.evaluation.scoring import score_labels
from boostlocal.io.photos import Photo


def random_boxes(rng, count):
    corners = rng.uniform(20, 90, (count, 2))
    return np.hstack([corners, corners + rng.uniform(20, 70, (count, 2))])


def detections(xyxy, scores, labels):
    zeros = np.zeros(len(scores), int)
    return Detections(np.array(xyxy, float), np.array(scores), np.array(labels), zeros * 1.0, zeros)


def plain_overlap(box, other, of_first):
    common = np.maximum(np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2]), 0).prod()
    area, other_area = ((b[2:] - b[:2]).prod() for b in (box, other))
    return common / (area if of_first else area + other_area - common)


@pytest.mark.parametrize("of_first", [False, True])
@pytest.mark.parametrize("counts", [(0, 5), (5, 0), (40, 30)])
def test_overlapping_pairs_are_those_that_comparing_all_gives(counts, of_first):
    rng = np.random.default_rng(0)
    first, second = (random_boxes(rng, n) * rng.uniform(0.3, 2, (n, 1)) for n in counts)
    every = {ij: plain_overlap(first[ij[0]], second[ij[1]], of_first) for ij in np.ndindex(counts)}
    pairs = overlapping_pairs(first, second, 0.05, of_first=of_first)
    found = {(i, j): overlap for i, j, overlap in zip(*pairs, strict=True)}
    assert found == pytest.approx({ij: value for ij, value in every.items() if value >= 0.05})


def pycocotools_precision(results):
    """Its table of precision by IoU, recall and label."""
    truth, found = [], []

    def record(image, label, box):
        return {
            "image_id": image,
            "category_id": int(label),
            "bbox": [*box[:2], *box[2:] - box[:2]],
        }

    for image, (some, photo) in enumerate(results):
        for box, label, crowd in zip(photo.xyxy, photo.labels, photo.crowd, strict=True):
            extras = {"id": len(truth) + 1, "iscrowd": int(crowd), "area": 1}
            truth.append(record(image, label, box) | extras)
        for box, label, score in zip(some.xyxy, some.labels, some.scores, strict=True):
            found.append(record(image, label, box) | {"score": score})
    coco = pytest.importorskip("pycocotools.coco").COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(results))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": truth,
    }
    with contextlib.redirect_stdout(io.StringIO()):
        coco.createIndex()
        peer = pytest.importorskip("pycocotools.cocoeval").COCOeval(
            coco, coco.loadRes(found), "bbox"
        )
        peer.evaluate()
        peer.accumulate()
    return peer.eval["precision"][:, :, :, 0, -1]


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_equals_pycocotools_at_every_iou_with_crowds_and_duplicates(seed):
    rng = np.random.default_rng(seed)
    results = []
    for count in rng.integers(0, 14, 9):
        xyxy, labels = random_boxes(rng, count), rng.choice(["0", "1"], count)
        crowd = rng.random(count) < 0.15
        errors = rng.uniform(-1, 1, (2 * count, 4)) * rng.uniform(0, 9, (2 * count, 1))
        found = detections(
            np.tile(xyxy, (2, 1)) + errors, rng.random(2 * count), np.tile(labels, 2)
        )
        results.append((found, Photo(np.zeros((1, 1)), xyxy, labels, crowd, crowd=crowd)))
    theirs = pycocotools_precision(results)
    for column, figures in enumerate(score_labels(results, ["0", "1"]).values()):
        ours = [curve.average_precision(points=101) for curve in figures.curves]
        assert ours == pytest.approx(theirs[:, :, column].mean(axis=1))
        assert figures.average_precision_50_95 == pytest.approx(theirs[:, :, column].mean())


def test_a_difficult_box_excuses_only_what_fits_it_but_a_crowd_all_that_is_inside():
    large, none = np.array([[0.0, 0, 100, 100]]), np.empty((0, 4))
    found = np.array([[0.0, 0, 90, 90], [0, 0, 95, 95], [10, 10, 30, 30]])
    assert match(found, none, difficult=large).tolist() == [IGNORED, IGNORED, FALSE_ALARM]
    assert match(found, none, crowds=large).tolist() == [IGNORED] * 3


def test_a_detection_between_an_object_and_a_difficult_box_goes_to_the_better_fit():
    plain, difficult = np.array([[0.0, 0, 100, 100]]), np.array([[20.0, 0, 120, 100]])
    found = np.array([[18.0, 0, 118, 100], [2, 0, 102, 100], [3, 0, 103, 100]])
    assert match(found, plain, difficult=difficult).tolist() == [IGNORED, 0, FALSE_ALARM]


def test_errors_of_counts_do_not_cancel_between_images():
    boxes = np.array([[0.0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9]])
    photo = Photo(np.zeros((1, 1)), boxes[:2], np.array(["a", "a"]), np.zeros(2, bool))
    results = [(detections(boxes, scores, ["a"] * 3), photo) for scores in ([2, 2, 2], [0, 0, 0])]
    figures, absent = score_labels(results, ["a", "b"]).values()
    assert figures.count_errors.tolist() == [1, -2]
    assert (figures.count_error, figures.count_bias) == (1.5, -0.5)
    assert (absent.objects, absent.average_precision, absent.f1) == (0, 0, 0)


def test_scoring_does_not_import_matplotlib():
    code = "import sys, boostlocal.evaluation.scoring; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_curves_on_a_case_worked_by_hand():
    curve = Curve.of(np.array([9.0, 7, 3]), np.array([8.0, 3, 1]), objects=4, chances=10)
    assert curve.average_precision() == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert curve.counts_at(7) == (2, 1)
    assert curve.miss_rate_at(np.array([0, 0.1, 5])).tolist() == [0.75, 0.5, 0.25]
    assert curve.log_average_miss_rate() == pytest.approx((0.75**4 * 0.5**2 * 0.25**3) ** (1 / 9))
