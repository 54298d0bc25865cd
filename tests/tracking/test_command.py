import csv
import sys

import pytest
from click.testing import CliRunner
from PIL import Image
from tracking.scenes import Scene, overlap

from boostlocal.cli import main
from boostlocal.io.video import read_frames
from boostlocal.io.video_encoding import writing_video

BOXES = [(60 + 3 * t, 50, 40, 36) for t in range(12)]


def track(source, *more, box="60.5,50,40,36"):
    return CliRunner().invoke(main, ["track", str(source), "--box", box, *map(str, more)])


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for number, box in enumerate(BOXES):
        Image.fromarray(Scene().frame(box)).save(tmp_path / "frames" / f"{number}.png")
    return tmp_path / "frames"


@pytest.fixture
def video(tmp_path):
    with writing_video(tmp_path / "in.avi", 10) as write:
        for box in BOXES:
            write(Scene().frame(box))
    return tmp_path / "in.avi"


def test_a_folder_gives_a_row_for_every_frame_even_without_pyav(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    result = track(folder)
    assert result.exit_code == 0
    header, first, *_, last = result.stdout.splitlines()
    assert (header, first) == (
        "frame,x,y,width,height,score,lost,time",
        "1,60.5,50.0,40.0,36.0,1.0,0,",
    )
    number, *box, _, lost = map(float, last.split(",")[:-1])
    assert (number, lost) == (12, 0)
    assert overlap(box, BOXES[-1]) > 0.8
    drawn = track(folder, "--draw", folder / "out.mp4")
    assert (drawn.exit_code, drawn.stdout) == (1, "")
    assert "pip install av" in drawn.stderr


def test_a_video_gives_a_table_and_a_drawn_copy(video, tmp_path):
    result = track(video, "--csv", tmp_path / "out.csv", "--draw", tmp_path / "out.mp4")
    assert (result.exit_code, result.stdout) == (0, "")
    assert len(rows_of((tmp_path / "out.csv").read_text())) == 12
    drawn = list(read_frames(tmp_path / "out.mp4"))
    assert len(drawn) == 12
    red, green, blue = drawn[0][85, 65:95].mean(axis=0)  # The box's lower edge.
    assert green > 1.5 * max(red, blue)


def test_a_video_that_breaks_off_keeps_its_rows_and_names_the_frame(video, tmp_path):
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 4 // 5])
    result = track(video, "--csv", tmp_path / "out.csv", "--draw", tmp_path / "out.mp4")
    count = len(rows_of((tmp_path / "out.csv").read_text()))
    assert result.exit_code == 1
    assert 0 < count == len(list(read_frames(tmp_path / "out.mp4"))) < 12
    assert f"breaks off at frame {count + 1}" in result.stderr


def test_a_frame_of_another_size_is_named(folder):
    Image.new("L", (30, 20)).save(folder / "5.png")
    result = track(folder)
    assert (result.exit_code, len(rows_of(result.stdout))) == (1, 5)
    assert "frame 6 of" in result.stderr


@pytest.mark.parametrize("box", ["1,2,3", "a,b,c,d", "500,500,20,20", "5,5,0,0"])
def test_a_bad_box_leaves_earlier_results_alone(video, tmp_path, box):
    outputs = tmp_path / "out.csv", tmp_path / "out.mp4"
    for output in outputs:
        output.write_text("earlier")
    result = track(video, "--csv", outputs[0], "--draw", outputs[1], "--overwrite", box=box)
    assert result.exit_code != 0
    assert "box" in result.stderr
    assert [output.read_text() for output in outputs] == ["earlier"] * 2


@pytest.mark.parametrize("option", ["--csv", "--draw"])
def test_the_input_is_never_overwritten(video, option):
    before = video.read_bytes()
    assert "also an input" in track(video, option, video).stderr
    assert video.read_bytes() == before
