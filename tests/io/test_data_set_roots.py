"""A data set's own class list is found, and no file from the folders above it."""

import pytest
from label_files import BOX, YOLO, read, voc

from boostlocal.io.photos import LabelWarning

pytestmark = pytest.mark.filterwarnings("error::boostlocal.io.photos.LabelWarning")

STRAYS = {
    "x.names": "stray",
    "classes.txt": "stray\n\nlist",
    "data.yaml": "names: [stray]\nkpt_shape: [2, 2]",
    "data.yml": "{",
}
DARKNET = {"set/obj.data": "train = data/train.txt\nnames = data/obj.names"}


def labelled(images, labels=None):
    return {f"{images}/a.jpg": None, f"{labels or images}/a.txt": YOLO}


# The labelled image, the list of classes, and each path that a user may give.
LAYOUTS = {
    "Darknet": (
        labelled("set/obj") | {"set/train.txt": "data/obj/a.jpg"},
        {"set/obj.names": "cat"} | DARKNET,
        ["set", "set/obj", "set/train.txt", "set/obj.data", "set/obj/a.txt"],
    ),
    "CVAT": (
        labelled("set/obj_train_data/cam/monday"),
        {"set/obj.names": "cat"} | DARKNET,
        ["set", "set/obj_train_data", "set/obj_train_data/cam/monday"],
    ),
    "Roboflow": (
        labelled("set/train/images", "set/train/labels"),
        {"set/data.yaml": "train: ../train/images\nnames: [cat]"},
        ["set", "set/data.yaml", "set/train", "set/train/images", "set/train/labels"],
    ),
    "Ultralytics": (
        labelled("set/images/train", "set/labels/train"),
        {"set/data.yaml": "train: images/train\nnames: [cat]"},
        ["set", "set/data.yaml", "set/images", "set/images/train", "set/labels/train"],
    ),
    "Label Studio": (
        labelled("set/images", "set/labels"),
        {"set/classes.txt": "cat"},
        ["set", "set/images", "set/labels"],
    ),
    "twin subfolders": (
        labelled("set/images/train/monday", "set/labels/train/monday"),
        {"set/classes.txt": "cat"},
        ["set", "set/labels/train/monday"],
    ),
    "splits under images": (
        labelled("set/images/train"),
        {"set/classes.txt": "cat"},
        ["set", "set/images/train"],
    ),
    "folders of the user's own": (labelled("set/june/monday"), {"set/x.names": "cat"}, ["set"]),
    "a split with a name of its own": (
        labelled("set/june/images", "set/june/labels"),
        {"set/data.yaml": "train: june/images\nnames: [cat]"},
        ["set", "set/june", "set/june/labels"],
    ),
    "Keras": (
        {"set/train/a.jpg": None, "set/train/_annotations.txt": "a.jpg 80,30,120,70,0"},
        {"set/classes.txt": "cat"},
        ["set", "set/train", "set/train/_annotations.txt"],
    ),
}
WAYS = [(layout, given) for layout, (*_, paths) in LAYOUTS.items() for given in paths]


@pytest.mark.parametrize(("layout", "given"), WAYS)
def test_a_data_set_gives_its_class_list_whichever_part_is_named(tmp_path, layout, given):
    files, classes, _ = LAYOUTS[layout]
    assert list(read(tmp_path, files | classes | STRAYS, given).values()) == [[["cat", *BOX]]]


@pytest.mark.parametrize(("layout", "given"), [way for way in WAYS if ".data" not in way[1]])
def test_a_list_above_the_data_set_names_no_class(tmp_path, layout, given):
    files = LAYOUTS[layout][0] | {f"../{name}": text for name, text in STRAYS.items()}
    if given.endswith(".yaml"):
        files |= {given: LAYOUTS[layout][1][given].replace("names", "notes")}
    (tmp_path / "work").mkdir()
    assert list(read(tmp_path / "work", files, given).values()) == [[["0", *BOX]]]


@pytest.mark.parametrize("folder", ["set", "photos", "yolo", "yolo/train", "yolo/train/labels"])
def test_a_list_just_outside_the_data_set_is_named_and_not_used(tmp_path, folder):
    with pytest.warns(LabelWarning, match="classes.txt lies outside the data set") as caught:
        found = read(tmp_path, labelled(folder) | STRAYS, folder)
    assert (list(found.values()), len(caught)) == ([[["0", *BOX]]], 1)


def test_a_list_of_images_takes_annotations_only_from_its_own_data_set(tmp_path):
    files = {"work/set/a.jpg": None, "work/set/list.txt": "a.jpg", "Annotations/a.xml": voc()}
    assert read(tmp_path, files, "work/set/list.txt") == {"work/set/a.jpg": []}
    files = {"JPEGImages/a.jpg": None, "mine/june/list.txt": "JPEGImages/a.jpg"}
    assert read(tmp_path, files, "mine/june/list.txt") == {"JPEGImages/a.jpg": [["cat", *BOX]]}
