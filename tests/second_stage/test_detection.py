"""What a trained two-stage detector promises, on photos that it has not seen."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import assert_same
from glyphs import THREE, Sketch, photos
from PIL import Image

import boostlocal
from boostlocal.core import _simd
from boostlocal.core.boxes import iou
from boostlocal.detection.pyramid import Plan
from boostlocal.detection.rotation import Rotation

UNSEEN = photos(range(100, 116), THREE)
(LARGE,) = photos([200], lambda sketch: [THREE(sketch) for _ in range(15)], size=(420, 300))


def everything(detector, image=LARGE.image, **options):
    return detector.detect(image, threshold=-np.inf, **options)


def test_new_objects_are_found_with_their_labels_and_tight_boxes(glyph_detector):
    result = boostlocal.evaluate(glyph_detector, UNSEEN)
    assert glyph_detector.labels == ("cross", "disc", "peak")
    assert min(figures.f1 for figures in result.by_label.values()) > 0.9
    assert result.average_precision_75 > 0.8


def test_one_cascade_proposes_for_all_labels(glyph_detector):
    assert len(glyph_detector.model.cascades) == 1


def test_one_object_gets_one_label_at_any_threshold(glyph_detector):
    for photo in (*UNSEEN, LARGE):
        fits = iou(photo.xyxy, everything(glyph_detector, photo.image).xyxy)
        assert (fits > 0.6).sum(axis=1).max() == 1


def test_a_saved_or_pickled_detector_finds_the_same(glyph_detector, tmp_path):
    glyph_detector.save(tmp_path / "m.blm")
    for again in (boostlocal.load(tmp_path / "m.blm"), pickle.loads(pickle.dumps(glyph_detector))):
        assert_same(everything(again), everything(glyph_detector))


def test_detections_do_not_depend_on_the_instruction_set(glyph_detector, instruction_set):
    found = everything(glyph_detector)
    _simd.use("portable")
    assert len(found) >= 40
    assert_same(found, everything(glyph_detector))


def test_detections_do_not_depend_on_threads(glyph_detector):
    alone = everything(glyph_detector, n_threads=1)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda count: everything(glyph_detector, n_threads=count), (1, 2, 5)):
            assert_same(found, alone)


def test_detections_do_not_depend_on_tiling(glyph_detector, monkeypatch):
    expected, tiled, calls = everything(glyph_detector), Plan.tiled, []

    def in_small_tiles(levels, _):
        calls.append(levels)
        return tiled(levels, lambda _: (37, 11))

    monkeypatch.setattr(Plan, "tiled", in_small_tiles)
    assert_same(everything(boostlocal.Detector(glyph_detector.model)), expected)
    assert calls


@pytest.mark.parametrize(
    ("least", "most"), [(18, None), (27, None), (None, 27), (None, 200), (25, 29)]
)
def test_a_range_of_sizes_selects_detections_and_leaves_their_scores(glyph_detector, least, most):
    usual = glyph_detector.detect(LARGE.image)
    found = glyph_detector.detect(LARGE.image, min_size=least, max_size=most)
    shorter = usual.xywh[:, 2:].min(axis=1)
    wanted = usual[(shorter >= (least or 0)) & (shorter <= (most or np.inf))]
    assert len(wanted) > 5
    assert (least or 0) <= found.xywh[:, 2:].min(axis=1).min()
    assert found.xywh[:, 2:].min(axis=1).max() <= (most or np.inf)
    assert_same(found[iou(found.xyxy, wanted.xyxy).max(axis=1) > 0.5], wanted)


def test_a_search_below_the_models_own_size_only_adds_windows(glyph_detector):
    usual, finer = (glyph_detector.detect(LARGE.image, min_size=size) for size in (None, 1))
    fits = iou(usual.xyxy, finer.xyxy)
    assert (fits.max(axis=1) > 0.5).all()
    assert np.median(fits.max(axis=1)) > 0.95
    # The smaller windows may propose an object too, which moves its box and its score a little.
    assert np.median(finer.scores[fits.argmax(axis=1)] / usual.scores) == pytest.approx(1, rel=0.1)


def test_a_photo_with_two_thousand_objects_loses_none_to_a_cap(glyph_detector):
    tile = Sketch(300, size=(200, 160))
    for x, y in np.ndindex(5, 4):
        box = np.array([7, 7, 33, 33]) + 40 * np.array([x, y, x, y])
        tile.draw("disc", box, ["disc"])
    found = glyph_detector.detect(np.tile(tile.image(), (10, 10, 1)))
    corners = np.array(list(np.ndindex(10, 10))) * (200, 160)
    truth = (np.tile(corners, 2)[:, None] + np.array(tile.boxes)).reshape(2000, 4)
    assert (iou(truth, found.xyxy).max(axis=1) > 0.5).all()
    assert len(found) < 2100


def test_a_search_over_angles_finds_turned_objects_once_each(glyph_detector):
    right = 0
    for photo in UNSEEN[:6]:
        turned = Image.fromarray(photo.image).transpose(Image.Transpose.ROTATE_270)
        truth = np.abs(photo.xyxy[:, [3, 0, 1, 2]] - (96, 0, 96, 0))
        found = glyph_detector.detect(turned, angles=(0, 90))
        fits = iou(truth, found.xyxy)
        assert (fits > 0.5).sum(axis=1).tolist() == [1] * len(truth)
        peak = found[fits[photo.labels == "peak"].max(axis=0, initial=0) > 0.5]
        right += (peak.labels.tolist(), peak.angles.tolist()) == (["peak"], [90])
    assert right >= 5


def test_a_large_min_size_shrinks_the_image_before_it_is_rotated(face, portrait, monkeypatch):
    turned = Image.fromarray(portrait).resize((1537, 1535)).rotate(-40, Image.Resampling.BICUBIC)
    whole, widths, apply = face.detect(turned, angles=[40], min_size=60)[:1], [], Rotation.apply
    monkeypatch.setattr(
        Rotation,
        "apply",
        lambda own, channels, threads: widths.append(channels.shape[2]) or apply(own, channels),
    )
    found = face.detect(turned, angles=[40], min_size=200)
    assert widths == [1537 // 4]
    assert found.angles.tolist() == [40]
    assert iou(found.xyxy, whole.xyxy) > 0.85
    assert not len(face.detect(turned, angles=[40], min_size=200, max_size=220))
    assert len(face.detect(turned, angles=[40], min_size=200, max_size=400)) == 1
    assert not len(face.detect(portrait[:3, :40], angles=[40], min_size=200))


@pytest.mark.parametrize(
    "change", [lambda rgb: Image.fromarray(rgb).convert("L"), lambda rgb: rgb[..., ::-1]]
)
def test_grey_and_bgr_images_work_without_a_word_where_shape_decides(glyph_detector, change):
    assert glyph_detector.model.colour
    images = [np.asarray(change(photo.image)) for photo in UNSEEN]
    data = boostlocal.Dataset.from_arrays(
        images, *zip(*((p.xyxy, p.labels) for p in UNSEEN), strict=True)
    )
    with warnings.catch_warnings(action="error"):
        assert boostlocal.evaluate(glyph_detector, data).f1 > 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (5, 300), (300, 5), (90, 90)])
def test_an_empty_tiny_or_blank_image_gives_empty_arrays(glyph_detector, shape):
    found = glyph_detector.detect(np.full((*shape, 3), 60, np.uint8))
    assert (found.xyxy.shape, found.scores.shape, found.labels.shape) == ((0, 4), (0,), (0,))


@pytest.mark.parametrize(
    ("angles", "share"), [((0, 90, 180, 270), 1 / 4), ((0, 180, 195), 1 / 2.5), ((0, 360), 1)]
)
def test_distinct_angles_share_the_odds(glyph_detector, angles, share):
    alone, among = everything(glyph_detector), everything(glyph_detector, angles=angles)
    upright = among[among.angles == 0]
    same = iou(upright.xyxy, alone.xyxy).argmax(axis=1)
    shares, sure = upright.scores / alone.scores[same], upright.scores >= 1
    assert sure.any()
    np.testing.assert_allclose(shares[sure], share)
    assert (shares < share + 1e-9).all()  # A box from another angle may cast doubt on the others.
