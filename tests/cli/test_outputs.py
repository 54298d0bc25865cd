"""An output replaces only an earlier output of its kind, and never an input."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli.commands import rows_of, run
from PIL import Image

import boostlocal
from boostlocal.cli.demo import _check_folder, _write_scenes
from boostlocal.io.video_encoding import writing_video

COMMANDS = {
    "out.csv": "detect face in --csv out.csv",
    "out.json": "detect face in --json out.json",
    "drawn/a é.jpg": "detect face in --draw drawn",
    "drawn/deep/b.png": "detect face in --draw drawn",
    "drawn/clip.mp4": "detect face clip.mp4 --draw drawn",
    "track.csv": "track clip.mp4 --box 9,9,30,30 --csv track.csv",
    "track.mkv": "track clip.mp4 --box 9,9,30,30 --draw track.mkv",
    "figures.json": "evaluate face faces.csv --json figures.json",
    "report.html": "evaluate face faces.csv --report report.html",
    "face.png": "inspect face --draw face.png",
}


@pytest.fixture
def project(photos, portrait):
    Path("faces.csv").write_text(
        "image,label,xmin,ymin,xmax,ymax\nin/deep/b.png,face,170,70,280,180\n"
    )
    _write_scenes(Path("signs"), range(2))
    with writing_video("clip.mp4", 10) as add:
        add(portrait[:200, 150:300])


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(command, reason):
    before = contents()
    result = run(*command.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert reason in result.stderr
    assert contents() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_a_foreign_file_needs_overwrite_and_an_earlier_output_does_not(project, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("my work")
    assert_refused(COMMANDS[name], "--overwrite")
    assert run(*COMMANDS[name].split(), "--overwrite").exit_code == 0
    assert Path(name).read_bytes() != b"my work"
    assert run(*COMMANDS[name].split()).exit_code == 0


def test_an_output_of_another_kind_is_not_replaced(project):
    run(*COMMANDS["track.csv"].split())
    run(*COMMANDS["figures.json"].split())
    assert_refused("detect face in --csv track.csv", "--overwrite")
    assert_refused("detect face in --json figures.json", "--overwrite")


def test_another_list_of_files_in_json_is_not_taken_for_results(photos):
    Path("mine.json").write_text('[\n{"file_name":"a.jpg","annotations":[{"bbox":[1,2,3,4]}]}\n]\n')
    assert_refused("detect face in --json mine.json", "--overwrite")
    for _ in range(2):
        assert run("detect", "face", "in", "--track", "--json", "ours.json").exit_code == 0


def test_a_forgotten_file_name_costs_no_photo(project):
    assert_refused("detect face --csv signs/0.jpg signs/1.jpg", "--overwrite")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "in/deep/b.png,10,10,50,50,,face\n",
        lambda text: text + "in/empty.png,,,,,,\n",
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("label", "label,note"),
    ],
)
def test_results_that_were_mended_into_labels_are_kept(photos, edit):
    run("detect", "face", "in", "--csv", "out.csv")
    Path("out.csv").write_bytes(edit(Path("out.csv").read_text("utf-8")).encode())
    assert_refused("detect face in --csv out.csv", "--overwrite")


@pytest.mark.parametrize(
    "command",
    [
        "detect face in --draw in",
        "detect face in --csv in/deep/b.png",
        "detect face in --json hard-link",
        "detect face in --csv soft-link",
        "detect own.blm in --csv own.blm",
        "detect face clip.mp4 --draw .",
        "track signs --box 9,9,30,30 --csv signs/1.jpg",
        "evaluate face faces.csv --json faces.csv",
        "evaluate face faces.csv --report in/deep/b.png",
        "evaluate face signs --report signs/labels.csv",
        "inspect own.blm --draw own.blm",
        "train signs -o signs/labels.csv",
        "train signs --negatives in -o in/deep/b.png",
        "train signs --corrections faces.csv -o faces.csv",
    ],
)
def test_an_input_is_never_replaced(project, command):
    os.link("in/deep/b.png", "hard-link")
    os.symlink("in/deep/b.png", "soft-link")
    shutil.copy(Path(boostlocal.__file__).parent / "models/face.blm", "own.blm")
    assert_refused(f"{command} --overwrite", "also an input")


def test_labels_that_an_input_leads_to_are_never_replaced(photos):
    for folder in ("images", "labels"):
        os.mkdir(folder)
    shutil.copy("in/deep/b.png", "images")
    Path("labels/b.txt").write_text("0 0.44 0.25 0.2 0.22\n")
    Path("labels/classes.txt").write_text("face\n")
    for name in ("b.txt", "classes.txt"):
        assert_refused(f"evaluate face images --json labels/{name} --overwrite", "also an input")


def test_two_outputs_cannot_share_a_file(photos):
    assert_refused("detect face in --csv out --json ./out", "different files")


def test_a_run_that_reads_nothing_leaves_the_earlier_results(photos):
    run("detect", "face", "in", "--csv", "out.csv", "--json", "out.json")
    assert_refused("detect face absent.jpg --csv out.csv --json out.json", "absent.jpg")


def test_drawings_inside_the_input_folder_are_not_searched_but_photos_there_are(photos):
    for _ in range(2):
        assert len(rows_of(run("detect", "face", "in", "--draw", "in/drawn").stdout)) == 2
    shutil.copy("in/deep/b.png", "in/drawn/mine.png")
    assert len(rows_of(run("detect", "face", "in", "--draw", "in/drawn").stdout)) == 3


def test_namesakes_get_a_drawing_each(photos):
    Image.new("L", (9, 9)).save("b.png")
    Image.new("L", (9, 9)).save("B.bmp")
    run("detect", "face", "in/deep/b.png", "b.png", "B.bmp", "--draw", "drawn")
    assert set(os.listdir("drawn")) == {"b.png", "b-2.png", "B-3.png"}


def test_training_replaces_only_a_model(project, face, monkeypatch):
    monkeypatch.setattr(boostlocal, "train", lambda *_, output, **__: face.save(output))
    Path("train.py").write_text("my script")
    assert_refused("train signs -o train.py", "--overwrite")
    assert run("train", "signs", "-o", "train.py", "--overwrite").exit_code == 0
    assert run("train", "signs", "-o", "train.py").exit_code == 0


def test_restart_discards_only_a_checkpoint(project):
    Path("m.blm.checkpoint").write_text("another program's")
    assert_refused("train signs -o m.blm --restart", "--overwrite")


def test_the_demo_spares_a_project_and_its_own_edited_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine/signs").mkdir(parents=True)
    assert_refused("demo mine", "--overwrite")
    monkeypatch.setattr("boostlocal.cli.demo._SCENES", {"train": range(2)})
    _write_scenes(Path("earlier/signs/train"), range(2))
    _check_folder(Path("earlier"), overwrite=False)
    with open("earlier/signs/train/labels.csv", "a") as labels:
        labels.write("0.jpg,sign,1,1,30,30\n")
    assert_refused("demo earlier", "labels.csv")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("name", "arguments", "drawn"),
    [
        ("SIGINT", "detect face - --draw .", "stdin.mp4"),
        ("SIGTERM", "detect face - --draw .", "stdin.mp4"),
        ("SIGTERM", "track - --box 9,9,30,30 --draw out.mp4", "out.mp4"),
    ],
)
def test_a_drawn_video_is_playable_after_a_stop(tmp_path, portrait, name, arguments, drawn):
    with subprocess.Popen(
        [sys.executable, "-m", "boostlocal", *arguments.split()],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        frame = b"FRAME\n" + portrait[:256, 100:356, 1].tobytes()
        process.stdin.write(b"YUV4MPEG2 W256 H256 F10:1 Cmono\n" + frame * 3)
        process.stdin.flush()
        for _ in range(4):
            assert process.stdout.readline()
        process.send_signal(getattr(signal, name))  # The pipe stays open, and silent.
        assert process.wait(30) > 0
    assert len(list(boostlocal.read_frames(tmp_path / drawn))) == 3
    assert os.listdir(tmp_path) == [drawn]
