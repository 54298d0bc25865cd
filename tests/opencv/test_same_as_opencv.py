import cv2
import numpy as np
import pytest
from opencv.cascade_files import (
    HAAR_FACE,
    LBP_FACE,
    STOCK,
    assert_same_results,
    installed,
    random_cascade,
    rows,
    texture,
)

from boostlocal.opencv import CascadeClassifier, groupRectangles

SETTINGS = [
    {"scaleFactor": 1.2, "minNeighbors": 0},
    {"scaleFactor": 1.05, "minNeighbors": 1, "minSize": (60, 45), "maxSize": (120, 150)},
    {"minSize": (50, 50)},
]


def both(path):
    return CascadeClassifier(path), cv2.CascadeClassifier(path)


def test_the_wheel_has_its_17_cascades():
    assert len(STOCK) == 17 + 5


@pytest.mark.parametrize("path", STOCK, ids=lambda path: path.stem)
def test_stock_cascades_give_opencvs_results(path, portrait, write):
    for options in SETTINGS:
        assert_same_results(*both(installed(path)), portrait, **options)

    # Most find nothing in this photo, but their first stages do.
    content = path.read_text()
    last_tag = "</weakClassifiers></_>" if "<stageType>" in content else "<next>-1</next></_>"
    shortened = last_tag.join([*content.split(last_tag)[:4], content[content.index("</stages>") :]])
    assert assert_same_results(*both(write(shortened)), portrait, **SETTINGS[0]) > 20


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
@pytest.mark.parametrize("seed", range(6))
def test_random_cascades_give_opencvs_results(kind, seed, instruction_set, write):
    rng = np.random.default_rng(seed)
    window = rng.integers(3, 40, 2).tolist()
    pair = both(write(random_cascade(rng, kind, window, most_nodes=1 + seed % 3 * 4)))
    found = 0
    for size in (rng.integers(40, 90, 2), (window[0] + 700, window[1] + 4), (45, 390), window):
        image, factor = texture(rng, *size), rng.uniform(1.2, 2)
        found += assert_same_results(*pair, image, scaleFactor=factor, minNeighbors=0)
    assert_same_results(*pair, texture(rng, 60, 50), minNeighbors=seed)
    assert found > 10


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
def test_the_largest_window_on_a_bright_image_does_not_overflow(kind, instruction_set, write):
    rng = np.random.default_rng(1)
    pair = both(write(random_cascade(rng, kind, (256, 256), 2).replace(">-0.3<", ">-9<")))
    image = 255 - texture(rng, 300, 290) // 3
    assert assert_same_results(*pair, image, minNeighbors=0) > 100


@pytest.mark.parametrize(
    "options",
    [
        {"minSize": (61, 61), "maxSize": (61, 61)},
        {"minSize": (64, 64), "maxSize": (30, 30)},
        {"minSize": (900, 900)},
        {"minSize": (-5, 0), "maxSize": (30, 0)},
        {"scaleFactor": 2},
        {"scaleFactor": 1000.0},
    ],
)
def test_odd_ranges_of_size_scan_what_opencv_does(options, write):
    rng = np.random.default_rng(0)
    pair = both(write(random_cascade(rng, "LBP", (21, 18), 1).replace(">-0.3<", ">-1<")))
    assert assert_same_results(*pair, texture(rng, 131, 97), minNeighbors=-1, **options)


@pytest.mark.parametrize("path", [HAAR_FACE, LBP_FACE], ids=lambda path: path.stem)
def test_faces_in_a_crowd_come_as_from_opencv_and_in_its_order(path, data):
    ours, theirs = both(installed(path))
    for photo in sorted((data / "fddb").rglob("*.jpg"))[1:4]:
        image = cv2.imread(str(photo))
        expected = theirs.detectMultiScale(image, 1.2, 2)
        assert len(expected)
        assert np.array_equal(ours.detectMultiScale(image, 1.2, 2), expected)


@pytest.mark.parametrize("seed", range(20))
def test_rectangles_are_grouped_as_by_opencv(seed):
    rng = np.random.default_rng(seed)
    centres = np.hstack(
        [rng.integers(-20, 60, (25, 2)), rng.integers(10, 90, (25, 1)).repeat(2, 1)]
    )
    boxes = centres[rng.integers(25, size=120)] + rng.integers(-3, 4, (120, 4))
    arguments = boxes.tolist(), seed % 4, rng.choice([0.1, 0.2, 0.25])
    expected = cv2.groupRectangles(*arguments)
    assert rows(*expected)
    for ours, theirs in zip(groupRectangles(*arguments), expected, strict=True):
        assert ours.dtype == theirs.dtype
        assert np.array_equal(ours, theirs)
