import json
import pickle
import re
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from builders import signs
from click.testing import CliRunner
from PIL import Image

import boostlocal
from boostlocal.cli import main
from boostlocal.io.photos import Photo

NASTY = "<img src=x onerror=alert(1)>&$x_$"


def test_a_detector_that_finds_nothing_scores_zero(face, tmp_path):
    blank = boostlocal.Dataset.from_arrays([np.zeros((60, 60), np.uint8)], [[[5, 5, 50, 50]]])
    result = boostlocal.evaluate(face, blank)
    assert (result.average_precision, result.f1, result.best_f1) == (0, 0, 0)
    result.save_json(tmp_path / "r.json")
    result.save_report(tmp_path / "r.html")
    assert json.loads((tmp_path / "r.json").read_text())["log_average_miss_rate"] == 1


def test_photos_are_scanned_again_only_for_the_curve_by_window(sign_detector, monkeypatch):
    merges, detect = [], boostlocal.Detector.detect

    def noting(self, image, merge=True, **options):
        merges.append(merge)
        return detect(self, image, merge=merge, **options)

    monkeypatch.setattr(boostlocal.Detector, "detect", noting)
    result = boostlocal.evaluate(sign_detector, signs([1, 2]))
    copy = pickle.loads(pickle.dumps(result))
    assert result.summary()["recall"] > 0
    assert merges.count(False) == 0
    assert result.window_curve is result.window_curve
    assert merges.count(False) == 2
    assert copy.window_curve.thresholds.tolist() == result.window_curve.thresholds.tolist() != []


def test_the_curve_by_window_is_never_made_from_other_images(face, tmp_path):
    Image.new("L", (60, 60)).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.8 0.8")
    early, late = (boostlocal.evaluate(face, tmp_path) for _ in range(2))
    windows = early.window_curve.chances
    Image.new("L", (60, 60), 9).save(tmp_path / "a.png")
    assert early.window_curve.chances == windows > 0
    with pytest.raises(ValueError, match=r"a\.png has changed since it was evaluated"):
        late.save_json(tmp_path / "r.json")


def test_an_unknown_label_lists_the_known_ones(sign_detector):
    with pytest.raises(ValueError, match="known: sign"):
        boostlocal.evaluate(sign_detector, signs([1]), label="cat")


def test_a_model_is_not_measured_on_another_label(sign_detector):
    dogs = boostlocal.Dataset.from_arrays(
        [np.zeros((60, 60, 3), np.uint8)], [[[5, 5, 50, 50]]], "dog"
    )
    with pytest.raises(ValueError, match=r"detects sign, but .* dog"):
        boostlocal.evaluate(sign_detector, dogs)


class Scripted(boostlocal.Detector):
    """Gives the same detections in every image."""

    def __init__(self, model, rows):
        super().__init__(model)
        boxes, scores, labels = map(np.array, zip(*rows, strict=True))
        zeros = np.zeros(len(rows), int)
        self.found = boostlocal.Detections(boxes * 1.0, scores * 1.0, labels, zeros * 1.0, zeros)

    @property
    def labels(self):
        return tuple(sorted(set(self.found.labels.tolist())))

    def detect(self, image, **options):
        return self.found


def square(place):
    return [20 * place, 0, 20 * place + 10, 10]


@pytest.fixture
def pets(face):
    """Three cats and two dogs. One cat is taken for a dog, and one dog for a fox."""
    labels = ["cat", "cat", "cat", "dog", "dog"]
    data = boostlocal.Dataset.from_arrays(
        [np.zeros((20, 200), np.uint8)], [[square(i) for i in range(5)]], [labels]
    )
    found = [(0, 9, "cat"), (1, 5, "dog"), (3, 4, "dog"), (4, 3, "fox"), (7, 2, "cat")]
    found += [(8, 1.5, "cat"), (2, 0.5, "cat")]
    rows = [(square(place), score, label) for place, score, label in found]
    return Scripted(replace(face.model, threshold=1.0), rows), data


def test_each_label_has_its_own_figures_and_the_matrix_shows_the_confusions(pets, tmp_path):
    result = boostlocal.evaluate(*pets)
    cat, dog = result.by_label.values()
    assert (cat.precision, cat.recall, cat.average_precision) == (1 / 3, 1 / 3, 0.5)
    assert (dog.precision, dog.recall, dog.average_precision) == (0.5, 0.5, 0.25)
    assert (result.precision, result.recall, result.average_precision) == (0.4, 0.4, 0.375)
    assert result.confusion.labels == ("cat", "dog", "fox")
    counts = [[1, 1, 0, 1], [0, 1, 1, 0], [0, 0, 0, 0], [2, 0, 0, 0]]
    assert result.confusion.counts.tolist() == counts
    assert result.confusion.commonest() == [("cat", "dog", 1), ("dog", "fox", 1)]
    result.save_json(tmp_path / "r.json")
    saved = json.loads((tmp_path / "r.json").read_text())
    assert saved["confusion"]["counts"] == counts
    assert saved["labels"]["dog"]["recall"] == 0.5


def test_a_threshold_moves_the_operating_point_and_not_the_average_precision(pets):
    result = boostlocal.evaluate(*pets, threshold=4.5)
    assert (result.threshold, result.precision, result.recall) == (4.5, 0.5, 0.2)
    assert (result.count_error, result.count_bias, len(result.misses)) == (3, -3, 4)
    assert result.average_precision == 0.375


def test_with_one_label_only_finding_the_objects_counts(pets):
    result = boostlocal.evaluate(*pets, one_label="pet")
    assert list(result.by_label) == ["pet"]
    assert (result.precision, result.recall, result.count_bias) == (4 / 6, 4 / 5, 1)
    assert boostlocal.evaluate(*pets, one_label="pet", label="dog").objects == 2


def test_each_operating_point_is_drawn_on_its_own_curve(pets):
    from boostlocal.evaluation.charts import charts_of

    lines = charts_of(boostlocal.evaluate(*pets)).axes[0].lines
    assert len(lines) == 4
    for curve, dot in zip(lines[::2], lines[1::2], strict=True):
        assert dot.get_color() == curve.get_color()
        assert dot.get_xydata()[0].tolist() in curve.get_xydata().tolist()


def test_a_long_thin_box_counts_like_any_other(face):
    boxes = [square(0), square(1), square(2), [0, 15, 200, 17]]
    data = boostlocal.Dataset.from_arrays([np.zeros((20, 200), np.uint8)], [boxes], "crack")
    detector = Scripted(face.model, [(box, 99, "crack") for box in boxes[:3]])
    assert boostlocal.evaluate(detector, data).recall == 0.75


def test_memory_grows_with_the_objects_alone(face):
    def peak(count):
        corners = 20.0 * np.column_stack(np.divmod(np.arange(count), 50))
        xyxy = np.hstack([corners, corners + 18])
        photo = Photo(np.zeros((9, 9), np.uint8), xyxy, np.full(count, "a"), np.zeros(count, bool))
        detector = Scripted(face.model, [(box + 1, 99, "a") for box in xyxy])
        tracemalloc.start()
        assert boostlocal.evaluate(detector, boostlocal.Dataset((photo,))).f1 == 1
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) < 20 * peak(300)  # A table of all pairs would take 100 times as much.


def test_the_command_takes_angles_a_threshold_and_one_label(face, portrait, tmp_path):
    turned = np.rot90(portrait, -1)
    Image.fromarray(turned).save(tmp_path / "a.png")
    box = ",".join(map(str, face.detect(turned, angles=[90]).xyxy[0]))
    (tmp_path / "labels.csv").write_text(f"image,label,xmin,ymin,xmax,ymax\na.png,head,{box}\n")

    def recall(*options):
        command = ["evaluate", "face", str(tmp_path), "--one-label", "x", *options]
        return float(re.search(r"recall +(\S+)", CliRunner().invoke(main, command).output)[1])

    assert recall() == 0
    assert recall("--angles", "0,90") == 1
    assert recall("--angles", "0,90", "--threshold", "1e9") == 0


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
    options += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1200,2600"]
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
