import contextlib
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from builders import signs
from PIL import Image

import boostlocal
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import FALSE_ALARM, match

NASTY = "<img src=x onerror=alert(1)>&$x_$"


def corners(rows):
    boxes = np.array([row["bbox"] for row in rows], float).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def assert_agrees_with_pycocotools(truth, found):
    coco = pytest.importorskip("pycocotools.coco").COCO()
    with contextlib.redirect_stdout(io.StringIO()):
        coco.dataset = truth | {"info": {}}
        coco.createIndex()
        peer = pytest.importorskip("pycocotools.cocoeval").COCOeval(
            coco, coco.loadRes(found), "bbox"
        )
        peer.evaluate()
        peer.accumulate()
    for column, category in enumerate(peer.params.catIds):
        hits, false, objects = [], [], 0
        for image in truth["images"]:
            here = (image["id"], category)
            own = [a for a in truth["annotations"] if (a["image_id"], a["category_id"]) == here]
            rows = sorted(
                (d for d in found if (d["image_id"], d["category_id"]) == here),
                key=lambda d: -d["score"],
            )
            plain, crowds = (corners([a for a in own if a["iscrowd"] == flag]) for flag in (0, 1))
            verdicts, scores = (
                match(corners(rows), plain, crowds),
                np.array([d["score"] for d in rows]),
            )
            hits, false = (
                [*hits, *scores[verdicts >= 0]],
                [*false, *scores[verdicts == FALSE_ALARM]],
            )
            objects += len(plain)
        ours = Curve.of(np.array(hits), np.array(false), objects, 1).average_precision(points=101)
        assert ours == pytest.approx(peer.eval["precision"][0, :, column, 0, -1].mean())


def test_average_precision_equals_pycocotools_with_crowds_and_duplicates():
    rng = np.random.default_rng(0)
    annotations = [
        {
            "id": i,
            "image_id": i % 9,
            "category_id": 1,
            "iscrowd": int(i % 7 == 0),
            "area": 1,
            "bbox": rng.uniform(20, 70, 4).tolist(),
        }
        for i in range(1, 60)
    ]
    found = [
        {
            "image_id": a["image_id"],
            "category_id": 1,
            "score": rng.random(),
            "bbox": (a["bbox"] + rng.normal(0, 6, 4)).tolist(),
        }
        for a in annotations * 2
    ]
    images = [{"id": i} for i in range(9)]
    assert_agrees_with_pycocotools(
        {"images": images, "annotations": annotations, "categories": [{"id": 1}]}, found
    )


def test_curves_on_a_case_worked_by_hand():
    curve = Curve.of(np.array([9.0, 7, 3]), np.array([8.0, 3, 1]), objects=4, chances=10)
    assert curve.average_precision() == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert curve.counts_at(7) == (2, 1)
    assert curve.miss_rate_at(np.array([0, 0.1, 5])).tolist() == [0.75, 0.5, 0.25]
    assert curve.log_average_miss_rate() == pytest.approx((0.75**4 * 0.5**2 * 0.25**3) ** (1 / 9))


def test_a_detector_that_finds_nothing_scores_zero(face, tmp_path):
    blank = boostlocal.Dataset.from_arrays([np.zeros((60, 60), np.uint8)], [[[5, 5, 50, 50]]])
    result = boostlocal.evaluate(face, blank)
    assert (result.average_precision, result.f1, result.best_f1) == (0, 0, 0)
    result.save_json(tmp_path / "r.json")
    result.save_report(tmp_path / "r.html")
    assert json.loads((tmp_path / "r.json").read_text())["log_average_miss_rate"] == 1


def test_an_unknown_label_lists_the_known_ones(sign_detector):
    with pytest.raises(ValueError, match="known: sign"):
        boostlocal.evaluate(sign_detector, signs([1]), label="cat")


def test_a_model_is_not_measured_on_another_label(sign_detector):
    dogs = boostlocal.Dataset.from_arrays(
        [np.zeros((60, 60, 3), np.uint8)], [[[5, 5, 50, 50]]], "dog"
    )
    with pytest.raises(ValueError, match=r"detects sign, but .* dog"):
        boostlocal.evaluate(sign_detector, dogs)


@pytest.fixture
def report(sign_detector, tmp_path):
    """Each photo's first box is moved, which makes a miss and a false alarm."""
    photos = []
    for i, photo in enumerate(signs(range(100, 104))):
        path = tmp_path / f"{i}&amp;'.png"
        Image.fromarray(photo.image).save(path)
        xyxy = np.vstack([[0, 0, 30, 30], photo.xyxy[1:]])
        photos.append(replace(photo, image=path, xyxy=xyxy, labels=np.full(len(xyxy), NASTY)))
    cascades = tuple(replace(c, label=NASTY) for c in sign_detector.model.cascades)
    detector = boostlocal.Detector(replace(sign_detector.model, cascades=cascades))
    result = boostlocal.evaluate(detector, boostlocal.Dataset(tuple(photos)))
    assert min(len(result.misses), len(result.false_alarms)) >= 3
    result.save_report(tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_report_is_self_contained_and_keeps_text_as_text(report):
    page = report.read_text()
    assert NASTY not in page
    assert "0&amp;amp;&#x27;.png" in page
    assert {source[:11] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_reports_pictures(report, tmp_path):
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1200,1600"]
    shot = tmp_path / "shot.png"
    subprocess.run(
        ["chromium", *options, f"--screenshot={shot}", report.as_uri()],
        check=True,
        capture_output=True,
        timeout=180,
    )
    red, green, blue = np.moveaxis(np.array(Image.open(shot).convert("RGB")), 2, 0)
    assert ((red > 180) & (green < 70) & (blue < 70)).sum() > 500
    assert ((green > 200) & (red < 70) & (blue < 70)).sum() > 500
