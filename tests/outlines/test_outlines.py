import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from builders import QUICK, random_detector
from click.testing import CliRunner
from PIL import Image, ImageDraw

import boostlocal
from boostlocal.cli import main
from boostlocal.evaluation.boundaries import boundary_score
from boostlocal.model import Cascade, Stage
from boostlocal.outlines.contour_maps import ContourMapper
from boostlocal.outlines.outline import has_outlines
from boostlocal.plugin import Contour, Feature, Learner, Response, Weak, Windows, find
from boostlocal.plugin.probes import Brightness


def scene(seed):
    """A wobbly arrowhead among lines."""
    rng = np.random.default_rng(seed)
    picture = Image.new("L", (110, 110), 70)
    canvas = ImageDraw.Draw(picture)
    for _ in range(12):
        canvas.line(rng.uniform(0, 110, 4).tolist(), int(rng.integers(150)), 2)
    corners = np.array([[0, -1], [1, 0.1], [0.8, 1], [0, 0.55], [-0.8, 1], [-1, 0.1]])
    outline = (corners + rng.normal(0, 0.04, (6, 2))) * rng.uniform(24, 32) + rng.uniform(42, 68, 2)
    canvas.polygon((outline - 0.5).ravel().tolist(), 210)
    return np.asarray(picture), outline


def trained(**settings):
    images, outlines = zip(*map(scene, range(24)), strict=True)
    boxes = [[[*o.min(axis=0), *o.max(axis=0)]] for o in outlines]
    options = QUICK | {"window": (32, 32), "mining": 0.005, "augmentation": 0.5} | settings
    return boostlocal.train(boostlocal.Dataset.from_arrays(images, boxes), **options)


def best_of(detector, image, **options):
    return detector.detect(image, threshold=-math.inf, **options)[:1]


@pytest.fixture(scope="module")
def detector():
    return trained(features="blb,des", steps=70, head_steps=12)


def mean_score(detector, outline_of, closed=True):
    scores = []
    for image, truth in map(scene, range(100, 110)):
        (outline,) = detector.outlines(image, best_of(detector, image))
        scores.append(boundary_score(outline_of(outline), truth, closed=closed))
    return np.mean(scores, axis=0)


def test_the_boundary_follows_a_deformed_shape_in_clutter(detector):
    assert mean_score(detector, lambda outline: outline.boundary).min() > 0.9


def test_the_thinned_map_lies_on_the_shape(detector):
    assert mean_score(detector, lambda outline: outline.points(), closed=False).min() > 0.75


@pytest.mark.parametrize("features", ["def", "des"])
def test_edge_features_alone_find_and_outline_the_shape(features):
    alone = trained(features=features, steps=40)
    assert mean_score(alone, lambda outline: outline.boundary).min() > 0.8


def test_a_turned_object_gets_a_turned_outline(detector):
    image, truth = scene(100)
    turned = np.rot90(image, -1)
    (outline,) = detector.outlines(turned, best_of(detector, turned, angles=[90]))
    assert min(boundary_score(outline.boundary, truth[:, ::-1] * (-1, 1) + (110, 0))) > 0.85


def test_a_large_colour_image_gives_the_same_outline_in_its_own_pixels(detector):
    image, truth = scene(101)
    found = best_of(detector, image)
    large = Image.fromarray(image).convert("RGB").resize((880, 880))
    (outline,) = detector.outlines(large, replace(found, xyxy=8 * found.xyxy))
    assert min(boundary_score(outline.boundary, 8 * truth)) > 0.85


def test_a_stored_model_gives_identical_outlines(detector):
    image, _ = scene(102)
    found = best_of(detector, image)
    first, second = (
        d.outlines(image, found)[0] for d in (detector, pickle.loads(pickle.dumps(detector)))
    )
    np.testing.assert_array_equal(first.contour_map, second.contour_map)
    np.testing.assert_array_equal(first.boundary, second.boundary)


def test_an_image_without_edges_gives_an_empty_result(detector):
    blank = np.full((110, 110), 128, np.uint8)
    assert detector.outlines(blank, detector.detect(blank)) == []
    (outline,) = detector.outlines(blank, best_of(detector, scene(100)[0]))
    assert outline.boundary.shape == outline.points().shape == (0, 2)
    assert not outline.contour_map.any()


def test_a_model_without_edge_features_says_how_to_train_one():
    plain, image = random_detector(), scene(0)[0]
    assert not has_outlines(plain.model)
    with pytest.raises(ValueError, match='train one with features="blb,des"'):
        plain.outlines(image, plain.detect(image))


def test_bad_arguments_are_explained(detector):
    image, _ = scene(100)
    found = best_of(detector, image)
    with pytest.raises(TypeError, match="Detections"):
        detector.outlines(image, found.xyxy)
    with pytest.raises(ValueError, match="another model"):
        detector.outlines(image, replace(found, views=found.views + 5))
    with pytest.raises(ValueError, match="not finite"):
        detector.outlines(image, replace(found, xyxy=found.xyxy * np.nan))
    with pytest.raises(ValueError, match="snap is a share"):
        detector.outlines(image, found, snap=2)
    with pytest.raises(ValueError, match="threshold is a share"):
        detector.outlines(image, found)[0].points(15)


def test_detect_draws_the_outline(detector, tmp_path):
    image, truth = scene(100)
    Image.fromarray(image).save(tmp_path / "in.png")
    detector.save(tmp_path / "model.blm")
    least = 0.99 * best_of(detector, image).scores[0]
    words = ["detect", tmp_path / "model.blm", tmp_path / "in.png", "--threshold", least]
    assert not CliRunner().invoke(main, map(str, [*words, "--draw", tmp_path / "out"])).exit_code
    red = (np.asarray(Image.open(tmp_path / "out" / "in.png")) == (255, 0, 0)).all(axis=2)
    assert min(boundary_score(np.argwhere(red)[:, ::-1] + 0.5, truth, closed=False)) > 0.85


class Ruler(Brightness):
    """Any feature type can outline: this one always matches one level line, ten pixels long."""

    def contours(self, parameters, windows):
        points = np.tile([[5.0, 10.0], [15.0, 10.0]], (len(windows), 1, 1))
        return [Contour(points, np.ones((len(windows), 2)))] * len(parameters)


@pytest.mark.parametrize("output", [-1.0, 0.0, 0.5])
def test_the_map_adds_each_contour_by_the_share_of_positives_in_its_bin(output):
    state = {"edges": np.zeros(31, np.float32), "table": np.full(32, 64 * output, np.int8)}
    feature = Feature(Ruler(Response("number")), np.int32([0, 0, 4, 4]))
    weak = Weak(find(Learner, "table"), (feature,), state)
    mapper = ContourMapper(Cascade("line", (20, 20), (0, 0, 20, 20), (Stage((weak, weak), 0),), 20))
    windows = Windows.of_crops(np.zeros((3, 20, 20), np.uint8))
    directed = mapper.map_of(windows, np.ones(3), np.array([10.0, 10.0]))
    assert directed.sum() == pytest.approx(2 * 20 / (1 + math.exp(-2 * output)), rel=0.005)
    assert np.unravel_index(directed.argmax(), directed.shape)[:2] == (0, 20)
