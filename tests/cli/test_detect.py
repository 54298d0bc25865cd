"""Pages, standard input, tracking and COCO results."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.commands import rows_of, run
from PIL import Image

from boostlocal.io.video_encoding import writing_video


def test_each_page_of_a_tiff_is_a_frame(photos, portrait):
    blank = Image.new("L", (60, 40))
    blank.save("in/pages.tif", save_all=True, append_images=[Image.fromarray(portrait)])
    result = run("detect", "face", "in", "--draw", "drawn")
    assert [row["frame"] for row in rows_of(result.stdout)] == ["", "", "2"]
    assert Image.open("drawn/pages-1.png").size == (60, 40)
    assert Image.open("drawn/pages-2.png").size == portrait.shape[1::-1]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_photo_on_standard_input_gives_the_boxes_of_its_file(photos, portrait, name):
    Image.fromarray(portrait).save(name)
    (piped,) = rows_of(run("detect", "face", "-", stdin=Path(name).read_bytes()).stdout)
    (named,) = rows_of(run("detect", "face", name).stdout)
    assert piped["image"] == "stdin"
    assert (piped["x"], piped["score"]) == (named["x"], named["score"])


@pytest.fixture
def two_faces(portrait):
    return [np.hstack([portrait[:200, 140 + t : 300 + t]] * 2) for t in range(0, 16, 2)]


def test_tracking_gives_ids_draws_them_and_counts(photos, two_faces):
    with writing_video("clip.mp4", 10) as add:
        for frame in two_faces:
            add(frame)
    result = run("detect", "face", "clip.mp4", "--track", "--csv", "out.csv", "--draw", "drawn")
    rows = rows_of(Path("out.csv").read_text())
    assert (result.exit_code, result.stdout) == (0, "face: 2\n")
    assert len({(row["id"], float(row["x"]) < 160) for row in rows}) == 2
    assert [row["time"] for row in rows[-2:]] == ["0.7", "0.7"]
    assert os.listdir("drawn") == ["clip.mp4"]


def test_each_folder_is_a_sequence_with_ids_of_its_own(photos, two_faces):
    for folder in ("belt/a", "belt/b"):
        os.makedirs(folder)
        for number, frame in enumerate(two_faces, 5):
            Image.fromarray(frame).save(f"{folder}/{number}.jpg")
    result = run("detect", "face", "belt", "--track")
    rows = rows_of(result.stdout)
    assert result.stderr == "face: 4\n"
    assert {row["id"] for row in rows} == {"1", "2", "3", "4"}
    assert (Path(rows[-1]["image"]), rows[-1]["frame"]) == (Path("belt/b/12.jpg"), "8")


def test_pycocotools_scores_the_json(photos):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    box = {"category_id": 7, "bbox": [175, 65, 105, 120], "area": 12600, "iscrowd": 0}
    truth = {
        "info": {},
        "images": [{"id": 42, "file_name": "deep/b.png"}, {"id": 9, "file_name": "x/a é.jpg"}],
        "categories": [{"id": 7, "name": "Face"}],
        "annotations": [box | {"id": 1, "image_id": 42}, box | {"id": 2, "image_id": 9}],
    }
    Path("truth.json").write_text(json.dumps(truth))
    assert (
        run("detect", "face", "in", "--json", "out.json", "--coco-ids", "truth.json").exit_code == 0
    )
    coco = COCO("truth.json")
    scoring = COCOeval(coco, coco.loadRes("out.json"), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[1] == pytest.approx(1)
    stranger = run("detect", "face", "c.png", "--json", "out.json", "--coco-ids", "truth.json")
    assert "c.png does not match" in stranger.stderr


def test_images_are_numbered_by_their_names_or_else_in_order(photos):
    def ids(*inputs):
        run("detect", "face", *inputs, "--json", "out.json")
        results = json.loads(Path("out.json").read_text())
        return [(one["image_id"], one["category_id"]) for one in results]

    assert ids("in") == [(1, 1), (2, 1)]
    os.rename("in/deep/b.png", "000139.png")
    assert ids("000139.png") == [(139, 1)]


def test_one_photo_is_searched_without_the_slow_imports(tmp_path, portrait):
    Image.fromarray(portrait).save(tmp_path / "a.jpg")
    command = [sys.executable, "-X", "importtime", "-m", "boostlocal", "detect", "face", "a.jpg"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"importlib.metadata", "PIL.ImageFont", "joblib", "matplotlib", "tqdm"}
