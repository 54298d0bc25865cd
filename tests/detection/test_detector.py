import math
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import QUICK, assert_same
from PIL import Image

import boostlocal
from boostlocal.core.boxes import iou
from boostlocal.shapes import scene

FACE = np.array([[175, 70, 275, 175]])


def test_the_built_in_model_finds_the_one_face(face, portrait, instruction_set):
    found = face.detect(portrait)
    assert len(found) == 1
    assert iou(found.xyxy, FACE) > 0.6
    assert found.labels.tolist() == ["face"]
    np.testing.assert_allclose(found.xywh[0, 2:], found.xyxy[0, 2:] - found.xyxy[0, :2])


def test_all_survivors_come_best_first_and_include_the_default_ones(face, portrait):
    everything = face.detect(portrait, threshold=-math.inf)
    assert (np.diff(everything.scores) <= 0).all()
    assert_same(everything[everything.scores >= face.threshold], face.detect(portrait))
    assert_same(everything[0], everything[:1])


def test_an_image_smaller_than_the_window_gives_empty_arrays(face):
    found = face.detect(np.zeros((20, 300), np.uint8))
    assert (found.xyxy.shape, found.xywh.shape, found.scores.shape) == ((0, 4), (0, 4), (0,))


def test_an_object_cut_by_the_edge_is_found_and_its_box_clipped(face, portrait):
    found = face.detect(portrait[:, 190:])
    assert face.detect(portrait[:, 190:], merge=False).xyxy[:, 0].min() < 0 <= found.xyxy[0, 0] < 3
    assert iou(found.xyxy[:1], (FACE - (190, 0, 190, 0)).clip(0)) > 0.6


def test_objects_smaller_than_the_window_are_found_when_asked(face, portrait):
    small = Image.fromarray(portrait).resize((80, 80), Image.Resampling.LANCZOS)
    assert iou(face.detect(small, min_size=12).xyxy[:1], FACE * 80 / 512) > 0.5


def test_sizes_bound_the_shorter_side(face, portrait):
    sides = face.detect(portrait, min_size=70, max_size=110, merge=False).xywh[:, 2:]
    assert 70 - 1e-6 <= sides.min() < sides.max() <= 110


def test_a_finer_scan_gives_cascades_alone_about_the_same_score(sign_detector):
    image, _ = scene(50)
    finer = sign_detector.detect(image, step=1, scale_factor=1.05).scores[0]
    assert finer == pytest.approx(sign_detector.detect(image).scores[0], rel=0.3)


def test_a_finer_scan_gives_two_stages_about_the_same_box_and_log_odds(face, portrait):
    finer, usual = face.detect(portrait, step=1, scale_factor=1.05)[0], face.detect(portrait)[0]
    assert iou(finer.xyxy, usual.xyxy) > 0.85
    # More windows give the best one a higher score, and a shift of a few pixels moves it too.
    assert -1 < np.log(finer.scores / usual.scores) < 3


@pytest.mark.parametrize("angle", [-60, 90])
def test_a_search_over_rotations_finds_a_turned_object(face, portrait, angle):
    turned = Image.fromarray(portrait[:245, 100:350]).rotate(-angle, Image.Resampling.BICUBIC)
    found = face.detect(turned, angles=(-60, 0, 90))
    assert found.angles[0] == angle
    assert iou(found.xyxy[:1], np.array([[75, 70, 175, 175]])) > 0.6


def test_a_crop_scores_as_its_window_does(face, portrait):
    box = face.detect(portrait, merge=False)[0]
    inside, nothing = (
        face.score_crops([portrait], box=box.xywh[0]),
        face.score_crops([np.full_like(portrait, 128)]),
    )
    assert inside[0] == pytest.approx(box.scores[0], rel=0.25)
    assert nothing[0] == -math.inf


def stretched_signs(seeds):
    """Signs of many aspect ratios, which a rigid window cannot fit."""
    images, boxes = [], []
    for seed in seeds:
        image, xyxy = scene(seed, signs=1, size=(120, 100))
        width = int(np.random.default_rng(seed).integers(90, 160))
        images.append(np.array(Image.fromarray(image).resize((width, 100))))
        boxes.append(xyxy * np.tile([width / 120, 1], 2))
    return boostlocal.Dataset.from_arrays(images, boxes)


def test_refined_boxes_fit_the_objects():
    data, unseen = stretched_signs(range(30)), stretched_signs(range(100, 120))

    def median_iou(refine):
        detector = boostlocal.train(data, refine=refine, views=1, **QUICK | {"mining": 0.004})
        fits = (iou(photo.xyxy, detector.detect(photo.image).xyxy) for photo in unseen)
        return np.median([fit.max(initial=0) for fit in fits])

    assert median_iou(refine=True) > median_iou(refine=False) + 0.02


def test_a_detector_is_immutable_and_picklable(face, portrait):
    with pytest.raises(AttributeError):
        face.threshold = 0
    assert_same(pickle.loads(pickle.dumps(face)).detect(portrait), face.detect(portrait))


def test_threads_can_share_a_detector(face, portrait):
    images = [portrait[: 300 + 9 * i, i:] for i in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for image, found in zip(images, pool.map(face.detect, images), strict=True):
            assert_same(found, face.detect(image, n_threads=1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_used_detector_works_in_a_forked_child(face, portrait):
    expected, context = face.detect(portrait, n_threads=2), multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(face.detect(portrait, n_threads=2)))
    child.start()
    assert_same(queue.get(timeout=60), expected)
    child.join()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_size": 80, "max_size": 40}, "above max_size"),
        ({"min_size": (30, 30)}, "one number"),
        ({"min_size": math.nan}, "min_size"),
        ({"threshold": math.nan}, "threshold"),
        ({"n_threads": 0}, "n_threads"),
        ({"step": 0}, "step"),
        ({"scale_factor": 1}, "scale_factor"),
        ({"angles": []}, "angles"),
    ],
)
def test_bad_options_are_named(face, portrait, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        face.detect(portrait, **options)
