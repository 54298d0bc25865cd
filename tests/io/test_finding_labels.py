"""Labels meet their own images: never a namesake, and photos never pass for crops."""

import os
import warnings

import pytest
from label_files import BOX, HEADER, YOLO, coco, lay_out, read, table, voc

from boostlocal import Dataset
from boostlocal.io.dataset import as_backgrounds
from boostlocal.io.photos import DatasetError, LabelWarning

pytestmark = pytest.mark.filterwarnings("error::boostlocal.io.photos.LabelWarning")

CAT = [["cat", *BOX]]
PHOTOS = {f"{name}.jpg": None for name in "abcd"}


def images(*paths):
    return dict.fromkeys(paths)


def sidecars(suffix, text):
    return {f"{name}{suffix}": text for name in "abcd"}


@pytest.mark.parametrize(
    "labels",
    [
        {"via.json": {"a.jpg1": {"regions": []}}},
        {"via.csv": "filename,region_shape_attributes\na.jpg,x"},
        {"boxes.xlsx": b"PK\x03\x04"},
        {"train.tfrecord": b"\0\1"},
        {"boxes.jsonl": '{"file": "a.jpg"}'},
        {"gt.txt": "a.jpg\n1\n80 30 40 40 0 0\n"},
        {"truth.txt": "0: (48,26)\n1: (61,20)"},
        {"list.txt": "".join(f"{name} 80 30 120 70 cat\n" for name in PHOTOS)},
        {"list.txt": "".join(f"{name},80,30,120,70,0\n" for name in PHOTOS)},
        {"list.txt": "a.jpg cat"},
        {"a.txt": "cat 0.5 0.5 0.2 0.4"},
        sidecars(".txt", "0 80 30 120 70"),
        sidecars(".txt", "Car 0.0 0 -1.5 80 30 120 70") | {"d.txt": ""},
        sidecars(".xml", voc("<polygon><pt><x>1</x></pt></polygon>")),
        sidecars(".xml", "<annotation><item><xmin>1</xmin></item></annotation>"),
        {"masks/a.png": None},
        {"a_mask.png": None},
        {"classes.txt": "cat"},
    ],
    ids=lambda labels: next(iter(labels)),
)
def test_an_unknown_format_is_refused_once_by_its_files_name(tmp_path, labels):
    with pytest.raises(DatasetError, match=os.path.basename(next(iter(labels)))) as refused:
        read(tmp_path, PHOTOS | labels)
    assert "--negatives" not in str(refused.value)


@pytest.mark.parametrize("name", ["labels/a.txt", "annotations.xlsx", "via.csv"])
def test_unknown_labels_beside_a_folder_of_images_are_refused(tmp_path, name):
    with pytest.raises(DatasetError, match=os.path.basename(name)):
        read(tmp_path, {"images/a.jpg": None, name: "a.jpg,round"}, "images")


def test_a_folder_of_images_finds_the_table_beside_it(tmp_path):
    found = read(tmp_path, {"images/a.jpg": None, "mine.csv": table("a.jpg")}, "images")
    assert found == {"images/a.jpg": CAT}


def test_files_that_cannot_be_labels_may_lie_among_crops_and_beside_them(tmp_path):
    files = {"README.txt": YOLO, "Thumbs.db": b"\0", "notes.txt": "taken in 2024", "a.py": "1, 2"}
    files |= {"list.txt": "a.jpg\n", "classifier/stage0.xml": "<opencv_storage/>", "a.jpg": None}
    (tmp_path / "test_truth.txt").write_text("0: (48,26)")
    (photo,) = Dataset.read(lay_out(tmp_path / "TrainImages", files))
    assert photo.is_crop


@pytest.mark.parametrize(
    "lists",
    [
        {},
        {"pos.lst": "p/a.jpg 1 0 0 200 100"},
        {"pos.lst": "p/a.jpg 1 0 0 199 99", "neg.lst": "n/b.jpg"},
    ],
)
def test_cascade_trainers_project_is_crops_and_backgrounds(tmp_path, lists):
    dataset = Dataset.read(lay_out(tmp_path, images("p/a.jpg", "n/b.jpg") | lists))
    kinds = {photo.image.name: (photo.is_crop, len(photo.xyxy)) for photo in dataset}
    assert kinds == {"a.jpg": (True, 1), "b.jpg": (False, 0)}


def test_one_close_up_among_photos_is_no_crop(tmp_path):
    files = images("a.jpg", "b.jpg") | {"x.csv": table("a.jpg") + "b.jpg,cat,0,0,200,100"}
    assert not any(photo.is_crop for photo in Dataset.read(lay_out(tmp_path, files)))


def test_each_part_of_a_folder_may_have_its_own_format(tmp_path):
    files = images("one/a.jpg", "two/a.jpg") | {"one/a.xml": voc(), "two/x.csv": table("a.jpg")}
    assert read(tmp_path, files) == {"one/a.jpg": CAT, "two/a.jpg": CAT}


def test_images_without_labels_are_named_with_the_file_that_was_not_read(tmp_path):
    with pytest.warns(LabelWarning, match=r"3 images .*b\.jpg; .*more\.xlsx was not read"):
        read(tmp_path, PHOTOS | {"a.xml": voc(), "more.xlsx": b"PK"})


def test_a_readme_is_neither_labels_nor_an_image(tmp_path):
    files = {"a.jpg": None, "a.txt": YOLO, "README.txt": f"For example:\n{YOLO}", "README": "Hi"}
    assert list(read(tmp_path, files | {"LICENSE": "MIT", "LICENSE.txt": "MIT"})) == ["a.jpg"]
    with pytest.raises(DatasetError, match="missing: README"):
        Dataset.read(lay_out(tmp_path, {"x.csv": table("README")}) / "x.csv").require_images()


@pytest.mark.parametrize(
    ("labels", "image", "others"),
    [
        ("annotations/instances_val2017.json", "val2017/a.jpg", ["annotations/panoptic/a.png"]),
        ("annotations/instances_val2017.json", "val2017/a.jpg", ["train2017/a.jpg"]),
        ("annotations/x.json", "images/a.jpg", ["annotations/a.png"]),
        ("x.json", "images/a.jpg", ["a.png", "masks/a.jpg"]),
        ("day_labels.json", "images/day/a.jpg", ["images/night/a.jpg"]),
        ("coco/annotations/x.json", "coco/val2017/a.jpg", ["images/a.jpg"]),
        ("version2/x.json", "images/a.jpg", []),
    ],
)
def test_the_image_with_the_declared_ending_is_found(tmp_path, labels, image, others):
    assert read(tmp_path, {labels: coco("a.jpg")} | images(image, *others), labels) == {image: CAT}


def test_a_voc_file_picks_the_ending_that_it_declares(tmp_path):
    files = {"a.xml": voc(head="<filename>a.png</filename>")} | images("a.jpg", "a.png")
    assert read(tmp_path, files, "a.xml") == {"a.png": CAT}


def test_another_ending_is_used_with_a_warning_but_not_among_masks(tmp_path):
    with pytest.warns(LabelWarning, match=r"names a\.jpg, which is missing"):
        assert read(tmp_path, {"x.csv": table("a.jpg"), "a.png": None}) == {"a.png": CAT}
    files = {"x.csv": table("a.jpg", "b.jpg")} | images("b.jpg", "b.png")
    assert read(tmp_path, files, "x.csv") == {"a.jpg": None, "b.jpg": CAT}


@pytest.mark.parametrize(
    ("labels", "names", "others"),
    [
        ("mine/x.csv", ["a.jpg"], ["theirs/a.jpg"]),
        ("mine/x.csv", ["a.jpg"], ["mine/z.jpg", "images/a.jpg"]),
        ("mine/x.csv", ["a.jpg"], ["images/a.jpg", "labels/a.txt"]),
        ("mine/x.csv", ["images/a.jpg"], ["mine/images/z.jpg", "images/a.jpg"]),
        ("work/mine/x.csv", ["a.jpg"], ["Pictures/a.jpg"]),
        ("x.csv", ["a.jpg"], ["theirs/a.jpg", "theirs/labels.csv"]),
        ("x.csv", ["night/a.jpg"], ["day/a.jpg", "night/z.jpg"]),
        ("x.csv", ["day/b.jpg", "night/a.jpg"], ["day/a.jpg", "day/b.jpg"]),
        ("x.csv", ["day/a.jpg", "night/a.jpg"], ["a.jpg"]),
        ("train.csv", ["a.jpg"], ["train/z.jpg", "test/a.jpg"]),
        ("labels/val/x.csv", ["a.jpg"], ["images/train/a.jpg"]),
        ("annotations/x.csv", ["a.jpg"], ["theirs/a.jpg", "theirs/a.xml"]),
    ],
    ids=range(12),
)
def test_a_namesake_does_not_stand_in_for_a_missing_image(tmp_path, labels, names, others):
    files = {name: None if name.endswith(".jpg") else "x" for name in others}
    assert read(tmp_path, files | {labels: table(*names)}, labels)["a.jpg"] is None


def test_the_working_folder_lends_no_image_if_it_is_another_data_set(tmp_path, monkeypatch):
    files = {"mine/x.csv": table("images/a.jpg"), "theirs/images/a.jpg": None}
    monkeypatch.chdir(lay_out(tmp_path, files) / "theirs")
    assert read(tmp_path, {}, "mine") == {"theirs/images/a.jpg": CAT}
    assert read(tmp_path, {"theirs/x.csv": HEADER}, "mine") == {"a.jpg": None}


def test_a_stale_name_in_a_voc_file_does_not_take_another_files_image(tmp_path):
    files = {"a.xml": voc(head="<filename>b.jpg</filename>", label="dog"), "b.xml": voc()}
    assert list(read(tmp_path, files | images("b.jpg")).values()) == [None, CAT]
    with pytest.warns(LabelWarning, match=r"a\.xml is named after one image but names another"):
        assert read(tmp_path, images("a.jpg"))["a.jpg"] == [["dog", *BOX]]


def test_crops_of_masks_and_boxes_are_not_taken_for_labels(tmp_path):
    assert len(read(tmp_path, images("masks/a.jpg", "boxes/b.jpg", "c_mask.jpg"))) == 3


def test_a_missing_image_of_a_second_format_is_still_missing(tmp_path):
    files = images("a.jpg", "b.jpg") | {"a.xml": voc(), "x.csv": table("a.jpg", "b.jpg", "c.jpg")}
    assert read(tmp_path, files) == {"a.jpg": CAT, "b.jpg": CAT, "c.jpg": None}


CVAT_IMAGE = (
    '<image name="{}" subset="{}"><box label="cat" xtl="80" ytl="30" xbr="120" ybr="70"/></image>'
)
SPLIT_YOLO = images("images/a.jpg", "images/b.jpg") | {f"labels/{n}.txt": YOLO for n in "ab"}
SPLITS = {
    "autosplit": SPLIT_YOLO
    | {"autosplit_train.txt": "./images/a.jpg", "autosplit_val.txt": "./images/b.jpg"},
    "lists that data.yaml names": {"data.yaml": "train: one.txt\nval: two.txt"}
    | SPLIT_YOLO
    | {"one.txt": "./images/a.jpg", "two.txt": "./images/b.jpg"},
    "folders that data.yaml names": {"data.yaml": "train: test\nval: june"}
    | images("test/a.jpg", "june/b.jpg")
    | {"test/a.txt": YOLO, "june/b.txt": YOLO},
    "lists over a folder's name": images("train/a.jpg", "train/b.jpg")
    | {
        "train/a.txt": YOLO,
        "train/b.txt": YOLO,
        "train.txt": "train/a.jpg",
        "val.txt": "train/b.jpg",
    },
    "Darknet": {"obj.data": "train = data/one.txt\nvalid = data/two.txt"}
    | SPLIT_YOLO
    | {"one.txt": "data/images/a.jpg", "two.txt": "data/images/b.jpg"},
    "CVAT": {
        "x.xml": "<annotations>"
        + CVAT_IMAGE.format("a.jpg", "Train")
        + CVAT_IMAGE.format("b.jpg", "Validation")
        + "</annotations>"
    }
    | images("images/Train/a.jpg", "images/Validation/b.jpg", "images/Validation/a.jpg"),
    "a column": {"x.csv": "image,x,y,w,h,Split\na.jpg,8,3,9,9,TRAIN\nb.jpg,8,3,9,9,test"}
    | images("a.jpg", "b.jpg"),
    "Edge Impulse": {
        "info.labels": {
            "files": [
                {"path": "a.jpg", "category": "training", "boundingBoxes": []},
                {"path": "b.jpg", "category": "testing", "boundingBoxes": []},
            ]
        }
    }
    | images("a.jpg", "b.jpg"),
}


@pytest.mark.parametrize("layout", SPLITS)
def test_declared_splits_keep_their_own_images(tmp_path, layout):
    warnings.filterwarnings("ignore", ".*have no label file")
    first = next(iter(SPLITS[layout]))
    for given in {"", "" if first.endswith(".jpg") else first}:
        for split, name in (("train", "a.jpg"), ("test", "b.jpg")):
            found = read(tmp_path, SPLITS[layout], given, split=split)
            assert [os.path.basename(path) for path in found] == [name]
            assert None not in found.values()


@pytest.mark.parametrize("given", ["", "data.yaml"])
def test_validating_on_the_training_images_is_not_silent(tmp_path, given):
    files = SPLIT_YOLO | {"data.yaml": "train: images\nval: images"}
    with pytest.warns(LabelWarning, match="never test on training images"):
        assert len(read(tmp_path, files, given, split="test")) == 2


def test_a_list_of_backgrounds_names_the_line_of_a_missing_image(tmp_path):
    lay_out(tmp_path, {"bg.txt": "neg/a.jpg\n\nneg/gone.jpg\n", "neg/a.jpg": None})
    with pytest.raises(DatasetError, match=r"bg\.txt, line 3"):
        as_backgrounds(tmp_path / "bg.txt")


def test_a_list_of_backgrounds_finds_its_images_in_the_given_folder(tmp_path):
    lay_out(tmp_path, {"lists/bg.txt": "D:\\old\\a.jpg\n", "far/away/store/a.jpg": None})
    (photo,) = as_backgrounds(tmp_path / "lists/bg.txt", tmp_path / "far/away/store")
    assert photo.image == tmp_path / "far/away/store/a.jpg"


@pytest.mark.parametrize("has_images", [True, False])
def test_a_folder_for_each_image_is_listed_a_fixed_number_of_times(
    tmp_path, monkeypatch, has_images
):
    files = {f"item{i}/a.txt": YOLO for i in range(40)}
    files |= images(*(f"item{i}/a.jpg" for i in range(40 if has_images else 0)))
    lay_out(tmp_path, files)
    listed = []
    for name in ("scandir", "listdir"):
        original = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, f=original: listed.append(str(path)) or f(path))
    assert len(Dataset.read(tmp_path, split="train")) == 40
    assert max(map(listed.count, set(listed))) <= 4
