"""The built-in model on a part of the test sets. The bounds lie a few points below its figures."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def scoring(data):
    path = Path(__file__).parents[2] / "experiments" / "scoring.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def test_the_face_model_finds_most_of_cmu_mit_with_few_false_detections(face, data, scoring):
    curve = scoring.cmu_mit(face, data, every=2, threshold=-math.inf)
    assert scoring.recall_at(curve, false_detections=5) > 0.92


def test_the_face_model_finds_most_of_fddb_at_its_own_threshold(face, data, scoring):
    curve = scoring.fddb(face, data, every=3)
    hits, false = curve.counts_at(face.threshold)
    assert hits / curve.objects > 0.79
    assert false / curve.chances < 0.12
