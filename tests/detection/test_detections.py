import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from boostlocal import Detections, Detector

NASTY = "<b onclick='x'>$a$&"


@pytest.fixture
def found():
    xyxy = np.array([[10.5, 30, 40, 60.2], [-5, 0, 20, 10], [60, 40, 90, 80]])
    labels, zeros = np.array(["007", NASTY, "007"]), np.zeros(3)
    names = ("zebra", NASTY, "007")
    return Detections(xyxy, np.array([9, 1, 0.25]), labels, zeros, zeros, class_names=names)


def test_confidence_is_a_half_at_the_models_own_threshold(found, face, portrait):
    assert found.confidence.tolist() == [0.9, 0.5, 0.2]
    score = face.detect(portrait).scores[0]
    strict = Detector(replace(face.model, threshold=float(score)))
    assert strict.detect(portrait, threshold=0.1)[0].confidence.tolist() == [0.5]


def test_the_confidence_of_unmerged_windows_keeps_their_order(face, portrait):
    windows = face.detect(portrait, merge=False)
    confidence = replace(windows, scores=windows.scores - windows.scores.mean()).confidence
    assert 0 < confidence[-1] < 0.5 < confidence[0] < 1
    assert np.array_equal(np.diff(confidence) < 0, np.diff(windows.scores) < 0)


def test_class_ids_are_places_in_the_detectors_labels(found, face, portrait):
    assert found.class_ids.tolist() == [2, 1, 2]
    assert found[1:].class_ids.tolist() == [1, 2]
    assert face.detect(portrait).class_names == face.labels


def test_ids_survive_indexing_joining_and_pickling(found):
    assert found.ids is None
    tracked = replace(found, ids=np.array([7, 8, 9]))
    joined = Detections.joined([tracked[2], tracked[tracked.scores >= 1]])
    assert [one.ids[0] for one in pickle.loads(pickle.dumps(joined))] == [9, 7, 8]
    with pytest.raises(ValueError, match="a row for each"):
        replace(found, ids=np.array([1]))


def test_an_array_has_corners_confidence_and_class(found):
    assert np.asarray(found)[0].tolist() == [10.5, 30, 40, 60.2, 0.9, 2]
    assert np.array(found[:0], np.float32).shape == (0, 6)


def test_pandas_and_json_take_the_columns_and_labels_stay_text(found):
    assert json.loads(json.dumps(found.to_dict()))["label"] == ["007", NASTY, "007"]
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(replace(found, ids=np.array([7, 8, 9])).to_dict())
    assert table.groupby("label")["id"].sum()["007"] == 16
    assert table.loc[2, ["x", "y", "width", "height"]].tolist() == [60, 40, 30, 40]
    assert list(pandas.DataFrame(found[:0].to_dict())) == list(table)[:-1]


@pytest.mark.parametrize("count", [0, 3])
def test_supervision_takes_the_arrays_and_draws_them(found, count):
    sv = pytest.importorskip("supervision")
    found = replace(found, ids=np.array([7, 8, 9]))[:count]
    theirs = sv.Detections(
        found.xyxy, confidence=found.confidence, class_id=found.class_ids, tracker_id=found.ids
    )
    assert len(theirs.with_nms()) == count
    assert sv.BoxAnnotator().annotate(np.zeros((99, 99, 3), np.uint8), theirs).any() == bool(count)


def test_crops_are_copies_of_what_each_box_touches_within_the_image(found):
    image = np.random.default_rng(0).integers(0, 256, (70, 100, 3), np.uint8)
    crops = found.crops(image)
    for crop, part in zip(
        crops, [image[30:61, 10:40], image[:10, :20], image[40:, 60:90]], strict=True
    ):
        assert np.array_equal(crop, part)
        assert not np.shares_memory(crop, image)


def test_a_drawing_is_a_copy_with_a_colour_for_each_label_or_id(found):
    image = np.zeros((100, 100), np.uint8)

    def colours(some):
        picture = some.draw(image)
        return len({picture.getpixel(point) for point in [(25, 60), (75, 80)]} - {(0, 0, 0)})

    assert colours(found[:0]) == 0
    assert colours(found) == 1
    assert colours(replace(found, ids=np.array([1, 2, 3]))) == 2
    assert not image.any()


def test_a_notebook_shows_a_short_table_in_which_labels_stay_text(found):
    page = Detections.joined([found] * 50)._repr_html_()
    assert "150 detections" in page
    assert page.count("<tr>") == 21
    assert "<b " not in page
    assert "<td>&lt;b onclick=&#x27;x&#x27;&gt;$a$&amp;</td>" in page
    assert repr(found).splitlines()[2].split()[-3:] == ["9.00", "0.90", "007"]
    assert repr(found[:0]) == "<0 detections>"
