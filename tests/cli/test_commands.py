import json
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from cli.commands import QUICK, rows_of, run
from PIL import Image

import boostlocal
from boostlocal.cli.train import train
from boostlocal.model import ColourNeeds
from boostlocal.training.settings import Settings


def test_detect_goes_through_folders_and_writes_csv_and_pictures(photos):
    result = run("detect", "face", "in", "--csv", "out.csv", "--draw", "drawn")
    text = (photos.parent / "out.csv").read_text(encoding="utf-8")
    assert (result.exit_code, result.stdout) == (0, "")
    assert text.startswith("image,x,y,width,height,score,label\n")
    assert [row["image"].replace("\\", "/") for row in rows_of(text)] == [
        "in/a é.jpg",
        "in/deep/b.png",
    ]
    assert (photos.parent / "drawn" / "deep" / "b.png").is_file()


def test_one_bad_file_is_named_and_the_others_are_processed(photos):
    (photos / "bad.jpg").write_bytes((photos / "a é.jpg").read_bytes()[:5000])
    result = run("detect", "face", photos, "absent.png")
    assert result.exit_code == 1
    assert "bad.jpg" in result.stderr
    assert "absent.png" in result.stderr
    assert len(rows_of(result.stdout)) == 2


def test_names_and_labels_stay_text_for_a_spreadsheet(photos, face):
    stage = replace(face.model.second_stage, labels=("=SUM(A1)",))
    boostlocal.Detector(replace(face.model, second_stage=stage)).save("m.blm")
    shutil.copy(photos / "a é.jpg", "=1+1.jpg")
    assert run("detect", "m.blm", "=1+1.jpg", "--csv", "out.csv").exit_code == 0
    (row,) = rows_of((photos.parent / "out.csv").read_text())
    assert (row["image"][0], row["label"]) == (".", "'=SUM(A1)")
    assert boostlocal.Dataset.read("out.csv").labels == ("=SUM(A1)",)


def test_detect_numbers_the_frames_of_a_video(photos, portrait):
    pytest.importorskip("av")
    from boostlocal.io.video_encoding import writing_video

    with writing_video("clip.mp4", 10) as add:
        for _ in range(3):
            add(portrait)
    result = run("detect", "face", "clip.mp4", "--draw", "drawn")
    assert [row["frame"] for row in rows_of(result.stdout)] == ["1", "2", "3"]
    assert [row["time"] for row in rows_of(result.stdout)] == ["0.0", "0.1", "0.2"]
    assert len(list(boostlocal.read_frames("drawn/clip.mp4"))) == 3


def test_train_evaluate_and_inspect_work_together(labelled, tmp_path):
    model = tmp_path / "m.blm"
    trained = run("train", labelled, "-o", model, "--steps", 20, "--label", "SIGN", *QUICK)
    assert "window=" in trained.stderr
    assert run("evaluate", model, labelled, "--json", tmp_path / "r.json").exit_code == 0
    figures = json.loads((tmp_path / "r.json").read_text())
    assert 0.5 < figures["f1"] <= figures["best_f1"]
    assert "20 blb" in run("inspect", model, "--draw", tmp_path / "m.png").stdout
    assert Image.open(tmp_path / "m.png").width > 1000
    assert not list(tmp_path.glob("*.checkpoint"))


def test_a_failed_run_leaves_the_old_model(labelled, tmp_path):
    (tmp_path / "m.blm").write_bytes(b"old")
    (labelled / "3.jpg").unlink()
    result = run("train", labelled, "-o", tmp_path / "m.blm", "--overwrite")
    assert result.exit_code == 1
    assert "missing: 3.jpg" in result.stderr
    assert (tmp_path / "m.blm").read_bytes() == b"old"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_goes_on_from_its_checkpoint(labelled, tmp_path, name):
    arguments = [
        "train",
        labelled,
        "-o",
        tmp_path / "m.blm",
        "--steps",
        "20000",
        *QUICK,
        "--effort",
        "8",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "boostlocal", *arguments, "-q"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (tmp_path / "m.blm.checkpoint").exists():
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
    assert process.returncode in (130, -9)
    resumed = run(*arguments, "--time-budget", 1)
    assert "Resuming" in resumed.stderr
    assert boostlocal.load(tmp_path / "m.blm").labels == ("sign",)


def test_plugins_lists_every_feature_of_the_thesis():
    listed = {line.split()[1] for line in run("plugins").stdout.splitlines() if line}
    thesis = "lbp lab blb bbp haar hog lbp-histogram edge-hog cohaar colbp cohog covariance def des"
    assert {
        *thesis.split(),
        "sift",
        "gabor",
        "him",
        "chm",
        "bcm",
        "geb",
        "hierarchical",
        "logitboost",
    } <= listed


def test_inspect_describes_and_draws_a_second_stage(glyph_detector, tmp_path):
    stage = replace(glyph_detector.model.second_stage, groups=(0, 1, 0))
    needs = ColourNeeds(copes_with_grey=False, chroma=(-20.0, 30.0))
    model = replace(glyph_detector.model, second_stage=stage, colour_needs=needs)
    boostlocal.Detector(model).save(tmp_path / "m.blm")
    text = run("inspect", tmp_path / "m.blm", "--draw", tmp_path / "m.svg").stdout
    head, *looks = re.split(r"\nLook \d\n", text)
    assert "Labels: cross, disc, peak\n" in head
    assert "overlap each other: cross, peak | disc\n" in head
    assert re.search("Colour: .*grey images get a warning.*BGR", head)
    assert re.search("Needs feature: blb v.*channels v.*filters v", head)
    assert re.search("Needs learner: .*network v", head)
    assert len(looks) == len(stage.looks)
    assert re.search(
        r"Features: \d+ channels, \d+ filters\n  Weak learners: \d+ network", looks[-1]
    )
    drawn = (tmp_path / "m.svg").read_text()
    assert all(title in drawn for title in ("Proposals", f"Look {len(looks)}", "filters"))


def test_every_setting_of_training_is_an_option():
    assert set(Settings.__struct_fields__) <= {option.name for option in train.params}
