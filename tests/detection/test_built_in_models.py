"""The built-in models on a part of the test sets. Bounds lie a few points below their figures."""

import math
import runpy
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from builders import assert_same
from cli.commands import rows_of, run
from PIL import Image

import boostlocal
from boostlocal.core.boxes import iou
from boostlocal.loading import BUILT_IN


@pytest.fixture(scope="module")
def scoring(data):
    path = Path(__file__).parents[2] / "experiments" / "scoring.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.fixture(scope="module")
def people(data):
    return boostlocal.Dataset.read(data / "objects" / "people" / "test")[::2]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_loads_by_name_in_python_and_in_a_command(name):
    assert boostlocal.load(name).labels == (name,)
    assert run("inspect", name).stdout.startswith(f"Labels: {name}\n")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_is_under_three_megabytes(name):
    assert len((files("boostlocal") / "models" / f"{name}.blm").read_bytes()) < 3_000_000


def test_the_built_in_models_need_no_extra():
    program = """
import sys
extras = "av dask distributed huggingface_hub matplotlib onnx onnxruntime scipy sklearn"
sys.modules.update(dict.fromkeys(extras.split()))  # Importing one now fails.
import boostlocal
from importlib.resources import files
photo = (files("boostlocal") / "cli" / "astronaut.jpg").read_bytes()
for name in sys.argv[1:]:
    assert len(boostlocal.load(name).detect(photo, merge=False, threshold=-1e9))
"""
    subprocess.run([sys.executable, "-c", program, *BUILT_IN], check=True)


def test_the_face_model_finds_most_of_cmu_mit_with_few_false_detections(face, data, scoring):
    curve = scoring.cmu_mit(face, data, every=2, threshold=-math.inf)
    assert scoring.recall_at(curve, false_detections=5) > 0.92


def test_the_face_model_finds_most_of_fddb_at_its_own_threshold(face, data, scoring):
    curve = scoring.fddb(face, data, every=3)
    hits, false = curve.counts_at(face.threshold)
    assert hits / curve.objects > 0.82
    assert false / curve.chances < 0.08


def test_the_face_model_finds_a_blurred_face_that_turns_aside_in_half_of_the_frames(face, data):
    pytest.importorskip("av")
    clip, side_on = data / "tracking" / "David", (155, 171)
    x, y, width, height = np.loadtxt(clip / "groundtruth_rect.txt", delimiter=",").T
    truth = np.column_stack([x, y, x + width, y + height])[slice(*side_on), None]
    frames = islice(boostlocal.read_frames(clip / "video.mp4"), *side_on)
    fits = [iou(face.detect(frame).xyxy, box) for frame, box in zip(frames, truth, strict=True)]
    assert np.mean([(fit > 0.4).any() for fit in fits]) >= 0.5


def test_a_face_that_fills_the_image_is_found(face, portrait):
    (crop,) = face.detect(portrait).crops(portrait)
    assert iou(face.detect(crop).xyxy, np.array([[0, 0, *crop.shape[1::-1]]])) > 0.7


def test_a_crowd_of_500_faces_loses_none_on_any_number_of_threads(face, portrait):
    head = Image.fromarray(portrait).resize((48, 48), box=(140, 40, 310, 210))
    crowd = np.tile(head, (20, 25, 1))
    found = face.detect(crowd, n_threads=1)
    cells = (found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2 // 48
    assert len(found) == len(np.unique(cells, axis=0)) == 500
    assert_same(face.detect(crowd, n_threads=3), found)


@pytest.mark.parametrize(("mode", "least"), [("RGB", 0.82), ("L", 0.75)])
def test_the_person_model_finds_people_in_colour_and_in_grey(people, mode, least):
    photos = (replace(one, image=np.array(Image.open(one.image).convert(mode))) for one in people)
    result = boostlocal.evaluate(boostlocal.load("person"), boostlocal.Dataset(tuple(photos)))
    assert result.average_precision > least
    assert result.precision > 0.7
    assert result.recall > least - 0.25


def test_the_command_finds_people(people):
    rows = rows_of(run("detect", "person", *(photo.image for photo in people[:10])).stdout)
    assert len({row["image"] for row in rows}) >= 5
    assert {row["label"] for row in rows} == {"person"}
