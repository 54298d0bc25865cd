import math
import pickle
import re

import cv2
import numpy as np
import pytest
from opencv.cascade_files import (
    HAAR_FACE,
    LBP_FACE,
    OLD_LAYOUT,
    assert_same_results,
    cascade_xml,
    haar_xml,
    installed,
    lbp_xml,
    random_cascade,
    rows,
    texture,
)

import boostlocal
from boostlocal.opencv import CascadeClassifier, _number_lists, reader

EDGE = haar_xml(False, (0, 0, 8, 8, -1), (0, 4, 8, 4, 2))


def one_tree(nodes=(0, -1, 0, 0.0), leaves=(-1, 1), feature=EDGE, kind="HAAR", window=(8, 8)):
    return cascade_xml(kind, window, [(0, [(nodes, leaves)])], [feature])


def old_layout(second_link="<left_val>-1</left_val>"):
    feature = f"<feature>{EDGE[3:-5]}</feature>"
    return (
        '<?xml version="1.0"?>\n<opencv_storage><old type_id="opencv-haar-classifier">'
        f"<size>8 8</size><stages><_><trees><_><_>{feature}<threshold>0.1</threshold>"
        f"<left_node>1</left_node><right_val>2</right_val></_><_>{feature}"
        f"<threshold>-0.2</threshold>{second_link}<right_val>1</right_val></_></_></trees>"
        "<stage_threshold>0</stage_threshold><parent>-1</parent><next>-1</next></_></stages>"
        "</old></opencv_storage>\n"
    )


BAD_FILES = {
    "empty": ("", "it is empty"),
    "web page": ("<!DOCTYPE html><html><br></html>", "fetch the raw file"),
    "yaml": ("%YAML:1.0\ncascade:\n", "not an OpenCV cascade in XML"),
    "labels": ("<annotation><size/></annotation>", "not an OpenCV cascade"),
    "matrix": ("<opencv_storage><camera/></opencv_storage>", "<camera> is not a cascade"),
    "hog": (one_tree(kind="HOG"), "HOG cascade"),
    "truncated": (one_tree()[:300], "cut short"),
    "open comment": (one_tree().replace("<stages>", "<!-- <stages>"), "cut short"),
    "entity": (
        one_tree().replace("<opencv_s", '<!DOCTYPE a [<!ENTITY e "8">]><opencv_s', 1),
        "entities",
    ),
    "outside": (one_tree(window=(8, 7)), "rectangle 0 0 8 8 lies outside the 8x7 window"),
    "tilted": (one_tree(feature=haar_xml(True, (1, 0, 2, 2, 1))), "tilted rectangle 1 0 2 2"),
    "grid": (one_tree([0, -1, *[0] * 9], feature=lbp_xml(0, 0, 3, 2), kind="LBP"), "outside"),
    "four rectangles": (one_tree(feature=haar_xml(False, *[(0, 0, 1, 1, 1)] * 4)), "1 to 3"),
    "loop": (one_tree((1, 0, 0, 0, 2, -1, 0, 0, 1, -2, 0, 0), (1, 2, 3, 4)), "tree 0: .* loop"),
    "old loop": (old_layout("<left_node>1</left_node>"), "loop"),
    "old loop to root": (old_layout("<left_node>0</left_node>"), "loop"),
    "node": (one_tree((1, -1, 0, 0)), "bad index 1"),
    "leaf": (one_tree((0, -2, 0, 0)), "bad index -2"),
    "feature": (one_tree((0, -1, 1, 0)), "stage 0, tree 0: .*bad index 1"),
    "leaves": (one_tree(leaves=[1]), "<leafValues> holds 1 numbers, not 2"),
    "nan": (one_tree(leaves=[1, "nan"]), "finite"),
    "word": (one_tree(leaves=[1, "1,5"]), "should hold numbers"),
    "no trees": (cascade_xml("HAAR", (8, 8), [(0, [])], [EDGE]), "stage 0 has no trees"),
    "no nodes": (one_tree((), [1]), "stage 0, tree 0: a tree has 1 to 1024 nodes"),
    "part of a node": (one_tree((0, -1, 0)), "stage 0, tree 0: .*3 numbers, not 4"),
    "no leaves": (one_tree().replace("leafValues", "other"), "tree 0: <leafValues> is missing"),
    "short rectangle": (one_tree(feature=haar_xml(False, (0, 0, 1, 1))), "feature 0: .* not 5"),
    "no features": (one_tree(feature=""), "no features"),
    "no stages": (cascade_xml("HAAR", (8, 8), [], [EDGE]), "no stages"),
    "no width": (one_tree().replace("<width>8</width>", ""), "<width> is missing"),
    "huge window": (one_tree(window=(8, 10**6)), "from 3 to 256"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_caught_at_load_with_its_name_and_the_cause(name, write):
    content, cause = BAD_FILES[name]
    path = write(content)
    with pytest.raises(ValueError, match=f"{re.escape(path)}: .*{cause}") as raised:
        boostlocal.load(path)
    with pytest.warns(RuntimeWarning) as warned:
        classifier = CascadeClassifier(path)
    assert classifier.empty()
    with pytest.raises(ValueError, match="cannot load") as detecting:
        classifier.detectMultiScale(np.zeros((30, 30), np.uint8))
    assert str(raised.value) == str(warned[0].message) == str(detecting.value)


def test_an_oversized_file_is_refused_unparsed():
    with pytest.raises(ValueError, match="over the limit of 32 MB"):
        reader.read_model(bytes(reader.MOST_BYTES + 1))


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
def test_a_file_with_any_number_changed_is_refused_or_runs(kind, write):
    rng = np.random.default_rng(0)
    content, image = random_cascade(rng, kind, (9, 12), 3), texture(rng, 40, 30)
    numbers, refused = list(re.finditer(r"-?[0-9][0-9.e-]*", content)), 0
    for number in rng.choice(numbers, 100):
        value = rng.choice(["-1", "0", "2", "13", "0.5", "-2147483649", "3e38", "1e39", ""])
        try:
            detector = boostlocal.load(
                write(content[: number.start()] + value + content[number.end() :])
            )
        except ValueError:
            refused += 1
        else:
            assert np.isfinite(detector.detect(image, merge=False).scores).all()
    assert 20 < refused < 90


def test_trees_in_the_old_layout_give_opencvs_results(write):
    path, image = write(old_layout()), texture(np.random.default_rng(0), 60, 40)
    pair = CascadeClassifier(path), cv2.CascadeClassifier(path)
    expected = pair[1].detectMultiScale(image, minNeighbors=0)
    assert len(expected)
    assert np.array_equal(pair[0].detectMultiScale(image, minNeighbors=0), expected)


def test_comments_may_hold_anything_that_opencv_allows(write, portrait):
    comment = "<!-------- Hernández & <co> -- 2006 -------->\n<opencv_storage>".encode("latin-1")
    path = write(HAAR_FACE.read_bytes().replace(b"<opencv_storage>", comment))
    pair = CascadeClassifier(path), cv2.CascadeClassifier(path)
    assert assert_same_results(*pair, portrait, scaleFactor=1.3)


@pytest.mark.parametrize("name", ["лицо 顔.xml", "no suffix"])
def test_any_file_name_works(name, write):
    path = write(OLD_LAYOUT.read_bytes(), name)
    assert CascadeClassifier(path).getOriginalWindowSize() == (64, 16)
    assert boostlocal.load(path).labels == (name.removesuffix(".xml"),)


@pytest.mark.parametrize("path", [HAAR_FACE, LBP_FACE], ids=lambda path: path.stem)
def test_a_loaded_cascade_is_an_ordinary_detector(path, portrait, tmp_path):
    detector, rgb = boostlocal.load(installed(path)), portrait[..., ::-1]
    expected = rows(*cv2.CascadeClassifier(str(path)).detectMultiScale2(portrait))
    assert expected
    detector.save(tmp_path / "saved.blm")
    copies = boostlocal.load(tmp_path / "saved.blm"), pickle.loads(pickle.dumps(detector))
    for each in (detector, *copies):
        found = each.detect(rgb)
        assert rows(found.xywh, found.scores) == expected
    sides = detector.detect(rgb, threshold=-math.inf, min_size=60, max_size=70).xywh[:, 2:]
    assert 60 <= sides.min() <= sides.max() <= 70


@pytest.mark.parametrize("neighbours", [1, 2, 3, 6])
def test_a_threshold_of_one_more_is_min_neighbors(neighbours, write):
    rng = np.random.default_rng(3)
    path = write(random_cascade(rng, "LBP", (12, 12), 1).replace(">-0.3<", ">0.4<"))
    image = texture(rng, 200, 150)
    expected = rows(*cv2.CascadeClassifier(path).detectMultiScale2(image, 1.1, neighbours))
    found = boostlocal.load(path).detect(image, threshold=neighbours + 1)
    assert rows(found.xywh, found.scores) == expected != []


def test_lists_of_numbers_are_read_exactly_as_float_reads_them():
    rng = np.random.default_rng(0)
    words = ["-0", "-0.", "7.", "+3", ".5", "1e5", "1.e-3", "007", "9" * 15, "9" * 16, "9" * 25]
    words += [f"{value:.16e}" for value in rng.normal(size=30)]
    texts = ["", " \n", "1", *(" \t\r\n".join(rng.choice(words, size)) for size in range(40))]
    values, counts = np.empty(1000), np.empty(len(texts), np.int64)
    _number_lists.read_lists(texts, values, counts)
    expected = np.array([float(word) for text in texts for word in text.split()])
    assert counts.tolist() == [len(text.split()) for text in texts]
    assert values[: len(expected)].tobytes() == expected.tobytes()


@pytest.mark.parametrize("text", ["-", ".", "1-2", "1..", "1.5.2", "1e", "--1", "0x10", "1 é"])
def test_what_only_starts_like_a_number_is_refused(text):
    with pytest.raises(ValueError, match=r"could not convert|runs on"):
        _number_lists.read_lists([text], np.empty(4), np.empty(1, np.int64))


@pytest.mark.parametrize(
    ("tag", "place"), [("leafValues", "stage 2, tree 1"), ("tilted", "feature 8")]
)
def test_an_error_says_where_the_bad_number_is(tag, place):
    parts = random_cascade(np.random.default_rng(0), "HAAR", (9, 12), 3).split(f"<{tag}>")
    parts[9] = "x" + parts[9]
    with pytest.raises(ValueError, match=f"^{place}: <{tag}> should hold numbers"):
        reader.read_packed(f"<{tag}>".join(parts).encode())


def test_damaged_xml_is_reported_with_its_line():
    with pytest.raises(ValueError, match="line 6"):
        reader.read_packed(one_tree().replace("</leafValues>", "</leaf>").encode())
