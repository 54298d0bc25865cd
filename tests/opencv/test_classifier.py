import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from opencv.cascade_files import HAAR_FACE

import boostlocal
from boostlocal import opencv
from boostlocal.opencv import CascadeClassifier, groupRectangles


@pytest.fixture(scope="module")
def faces():
    return CascadeClassifier(HAAR_FACE)


@pytest.fixture(scope="module")
def peer():
    return cv2.CascadeClassifier(str(HAAR_FACE))


def test_results_have_cv2s_types_and_shapes(faces, peer, portrait):
    calls = [
        lambda c, image: (c.detectMultiScale(image, 1.3, 2, cv2.CASCADE_SCALE_IMAGE, (30, 30)),),
        lambda c, image: c.detectMultiScale2(image=image, minSize=[40, 40], maxSize=None),
        lambda c, image: c.detectMultiScale3(image, None, None, None, np.int32([40, 40]), None, 1),
    ]
    for call in calls:
        for ours, theirs in zip(call(faces, portrait), call(peer, portrait), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
        for nothing in (0 * portrait, portrait[:9], portrait[:0]):
            assert call(faces, nothing) == call(peer, nothing)


def test_it_describes_itself_as_cv2_does(faces, peer):
    for method in ("empty", "getOriginalWindowSize", "getFeatureType", "isOldFormatCascade"):
        assert getattr(faces, method)() == getattr(peer, method)()
    for name in opencv.__all__:
        assert not name.isupper() or getattr(opencv, name) == getattr(cv2, name)


def test_every_layout_of_image_is_read_as_by_cv2(faces, peer, portrait):
    bgra = cv2.cvtColor(portrait, cv2.COLOR_BGR2BGRA)
    for image in (bgra, portrait[..., 1:2], portrait[5:, ::-1], np.asfortranarray(portrait)):
        expected = peer.detectMultiScale(image, 1.3, 0)
        assert len(expected)
        assert np.array_equal(faces.detectMultiScale(image, 1.3, 0), expected)
    assert len(faces.detectMultiScale(cv2.UMat(portrait))) == 1


def test_four_threads_can_share_one_classifier(faces, peer, portrait):
    images = [cv2.resize(portrait, (150 + 23 * i, 140 + 19 * i)) for i in range(4)]
    expected = [peer.detectMultiScale(image, 1.2, 0).tolist() for image in images]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda image: faces.detectMultiScale(image, 1.2, 0).tolist(), images * 8)
    assert list(found) == expected * 8


def test_boxes_do_not_depend_on_thread_count(portrait):
    image = np.tile(portrait, (2, 2, 1))
    one, three = (CascadeClassifier(HAAR_FACE, n_threads=count) for count in (1, 3))
    assert np.array_equal(
        one.detectMultiScale(image, 1.2, 0), three.detectMultiScale(image, 1.2, 0)
    )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"image": None}, TypeError, "cv2.imread gives None"),
        ({"image": np.zeros((50, 50))}, ValueError, "uint8"),
        ({"image": np.zeros((3, 50, 50), np.uint8)}, ValueError, "channels last"),
        ({"scaleFactor": 1}, ValueError, "scaleFactor must be above 1"),
        ({"scaleFactor": 0.9}, ValueError, "scaleFactor must be above 1"),
        ({"scaleFactor": np.nan}, ValueError, "scaleFactor must be above 1"),
        ({"scaleFactor": "1.1"}, TypeError, "scaleFactor must be a number"),
        ({"minNeighbors": 2.5}, TypeError, "minNeighbors must be an integer"),
        ({"flags": (30, 30)}, TypeError, "flags must be an integer"),
        ({"minSize": 30}, TypeError, r"minSize must be \(width, height\)"),
        ({"maxSize": (1, 2**70)}, ValueError, "maxSize must fit"),
    ],
)
def test_a_bad_argument_is_an_error_and_not_an_empty_result(
    faces, portrait, options, error, message
):
    with pytest.raises(error, match=message):
        faces.detectMultiScale(**{"image": portrait} | options)


def test_a_classifier_is_empty_until_it_loads_and_after_it_fails_to(portrait):
    classifier = CascadeClassifier()
    assert classifier.empty()
    with pytest.raises(ValueError, match="no cascade is loaded"):
        classifier.detectMultiScale(portrait)
    assert classifier.load(str(HAAR_FACE)) is True
    assert not classifier.empty()
    with pytest.warns(RuntimeWarning, match="cannot load absent.xml: No such file") as caught:
        assert classifier.load("absent.xml") is False
    assert caught[0].filename == __file__
    assert classifier.empty()


def test_a_changed_file_is_read_again(write):
    content = HAAR_FACE.read_text()
    assert CascadeClassifier(write(content)).getOriginalWindowSize() == (24, 24)
    wider = content.replace("<width>24", "<width>25")
    assert CascadeClassifier(write(wider)).getOriginalWindowSize() == (25, 24)


def test_grouping_nothing_gives_empty_tuples_and_fractions_are_refused():
    assert groupRectangles([], 1) == groupRectangles([(1, 1, 9, 9)], groupThreshold=1) == ((), ())
    with pytest.raises(TypeError, match="whole pixels"):
        groupRectangles([(1.5, 1, 9, 9)], 1)


def test_it_runs_without_opencv_or_the_rest_of_the_library():
    program = (
        "import sys, numpy; from boostlocal.opencv import CascadeClassifier;"
        "CascadeClassifier(sys.argv[1]).detectMultiScale(numpy.eye(30, dtype='u1'));"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, HAAR_FACE]
    modules = subprocess.check_output(command, text=True, cwd=Path(opencv.__file__).parents[2])
    assert not {"cv2", "PIL", "boostlocal_plugins", "boostlocal.training"} & set(modules.split())


@pytest.mark.parametrize("kind", ["haarcascade", "lbpcascade"])
def test_a_missing_stock_cascade_is_told_where_to_get_it(kind, tmp_path):
    path, advice = tmp_path / f"{kind}_frontalface.xml", f"opencv/tree/4.x/data/{kind}s"
    with pytest.warns(RuntimeWarning, match=advice):
        CascadeClassifier(path)
    with pytest.raises(FileNotFoundError, match=advice):
        boostlocal.load(path)
    with pytest.raises(FileNotFoundError, match=r"mine\.xml$"):
        boostlocal.load(tmp_path / "mine.xml")


def test_a_classifier_can_be_sent_to_another_process(portrait):
    classifier = CascadeClassifier(HAAR_FACE)
    copy, expected = pickle.loads(pickle.dumps(classifier)), classifier.detectMultiScale(portrait)
    assert len(expected)
    assert np.array_equal(copy.detectMultiScale(portrait), expected)
