"""Folders as tools leave them: the right labels are found, and no split leaks into another."""

import json

import pytest
from PIL import Image

from boostlocal import Dataset
from boostlocal.io.photos import DatasetError, LabelWarning
from boostlocal.training import train as training

VOC = """<annotation><object><name>dog</name>
<bndbox><xmin>4</xmin><ymin>4</ymin><xmax>12</xmax><ymax>12</ymax></bndbox></object></annotation>"""
YOLO = "0 0.5 0.5 0.5 0.5"
LABELME = json.dumps({"imagePath": "x", "shapes": [{"label": "dog", "points": [[12, 4], [4, 12]]}]})


def coco(*names, key="bbox"):
    annotations = [{"image_id": name, key: [4, 4, 8, 8]} for name in names]
    return json.dumps(
        {"images": [{"id": n, "file_name": f"{n}.png"} for n in names], "annotations": annotations}
    )


def dlib(*names):
    images = "".join(
        f"<image file='{n}.png'><box top='4' left='4' width='8' height='8'/></image>" for n in names
    )
    return f"<dataset>{images}</dataset>"


def each(pattern, text=None, names="abcd"):
    return {pattern.format(name): text for name in names}


@pytest.fixture
def lay_out(tmp_path):
    def write(files):
        for name, text in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (16, 16)).save(path) if text is None else path.write_text(text)
        return tmp_path / "set"

    return write


def names(dataset):
    dataset.require_images()
    assert all(photo.is_crop or photo.xyxy.tolist() in ([], [[4, 4, 12, 12]]) for photo in dataset)
    return "".join(sorted(photo.image.stem for photo in dataset))


VOC_TREE = each("V/JPEGImages/{}.png") | each("V/Annotations/{}.xml", VOC)
VOC_SPLITS = VOC_TREE | {
    "V/ImageSets/Main/trainval.txt": "a\nb",
    "V/ImageSets/Main/test.txt": "c\nd",
}
DARKNET = each("images/{}.png") | each("labels/{}.txt", YOLO)
DARKNET |= {
    "train.txt": "./images/a.png\n./images/b.png",
    "val.txt": "./images/c.png\n./images/d.png",
}
ULTRALYTICS = each("images/train/{}.png", names="ab") | each("labels/train/{}.txt", YOLO, "ab")
ULTRALYTICS |= each("images/val/{}.png", names="cd") | each("labels/val/{}.txt", "", "cd")
ULTRALYTICS |= {"data.yaml": "train: images/train\nval: images/val", "labels/train/._a.txt": "junk"}
COCO = each("train2017/{}.png", names="ab") | each("val2017/{}.png", names="cd")
COCO |= {
    f"annotations/instances_{s}2017.json": coco(*n) for s, n in (("train", "ab"), ("val", "cd"))
}
COCO |= {"annotations/captions_train2017.json": coco("a", "b", key="caption")}
NESTED = each("train_test_split/train/{}.png", names="ab") | each(
    "train_test_split/test/{}.png", names="cd"
)

LAYOUTS = {
    "VOC": (VOC_SPLITS, "V"),
    "above VOC": (VOC_SPLITS, ""),
    "VOC's labels": (VOC_SPLITS, "V/Annotations"),
    "VOC's images": (VOC_SPLITS, "V/JPEGImages"),
    "only a training list": (
        VOC_TREE | {"V/ImageSets/train.txt": "a\nb", "V/ImageSets/test.txt": ""},
        "V",
    ),
    "Darknet": (DARKNET, ""),
    "Darknet's yaml": (DARKNET | {"data.yaml": "train: train.txt\nval: val.txt"}, "data.yaml"),
    "Ultralytics": (ULTRALYTICS, ""),
    "Ultralytics' yaml": (ULTRALYTICS, "data.yaml"),
    "COCO": (COCO, ""),
    "trainval": (each("{}.png") | {"trainval.json": coco(*"ab"), "test.json": coco(*"cd")}, ""),
    "dlib": (each("{}.png") | {"training.xml": dlib(*"ab"), "testing.xml": dlib(*"cd")}, ""),
    "crops": (NESTED, ""),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_training_and_testing_get_their_own_images(lay_out, layout):
    files, given = LAYOUTS[layout]
    path = lay_out(files) / given
    assert [names(Dataset.read(path, split=s)) for s in ("train", "test", None)] == [
        "ab",
        "cd",
        "abcd",
    ]


@pytest.mark.parametrize(("files", "given"), [(COCO, "train2017"), (ULTRALYTICS, "images/train")])
def test_a_folder_of_images_finds_its_labels_next_door(lay_out, files, given):
    dataset = Dataset.read(lay_out(files) / given)
    assert (names(dataset), dataset[0].is_crop) == ("ab", False)


def test_measuring_on_the_training_split_is_not_silent(lay_out):
    with pytest.warns(LabelWarning, match="no test split"):
        Dataset.read(lay_out(each("train/{}.png") | each("train/{}.xml", VOC)), split="test")


@pytest.mark.parametrize(
    "labels",
    [
        each("{}.txt", YOLO, "abc")
        | {"d.xml": VOC, "settings.json": "// mine", "x.yaml": "a\n---\nb"},
        each("{}.txt", YOLO + " .1 .1 2 .9 .9 2"),
        each("{}.json", LABELME),
        {
            "labels.csv": "image,x,y,w,h\n" + "".join(f"{n}.png,4,4,8,8\n" for n in "abcd"),
            "found.csv": "image,x,y,width,height,score,label\na.png,1,1,5,5,2,dog",
        },
    ],
    ids=["mixed, with strangers", "key points", "LabelMe", "beside detections"],
)
def test_every_photo_gets_its_true_box(lay_out, labels):
    dataset = Dataset.read(lay_out(each("{}.png") | labels), split="train")
    assert (names(dataset), sum(len(photo.xyxy) for photo in dataset)) == ("abcd", 4)


def test_a_train_station_is_no_split(lay_out):
    files = each("train_station/{}.png", names="ab") | each("street/{}.png", names="cd")
    assert names(Dataset.read(lay_out(files), split="train")) == "abcd"


def test_photos_with_labels_in_an_unknown_format_do_not_pass_for_crops(lay_out):
    with pytest.raises(DatasetError, match="known format"):
        Dataset.read(lay_out(each("{}.png") | each("{}.json", "[1]")))


def test_a_split_file_from_elsewhere_finds_its_annotations_near_the_images(lay_out):
    root = lay_out(VOC_TREE | {"far/off/some/where/two.txt": "a\nc"})
    assert (
        names(Dataset.read(root / "far/off/some/where/two.txt", images=root / "V/JPEGImages"))
        == "ac"
    )


@pytest.fixture
def assembled(monkeypatch):
    """The data that a run would start with."""

    def stop(dataset, *_):
        raise StopIteration(dataset)

    def start(*arguments, **options):
        with pytest.raises(StopIteration) as stopped:
            training.train(*arguments, **options)
        return stopped.value.value

    monkeypatch.setattr(training, "plan_for", stop)
    return start


def test_negatives_among_the_crops_are_no_positives(lay_out, assembled):
    root = lay_out(each("pos/{}.png", names="ab") | {"neg/c.png": None, "other/d.png": None})
    dataset = assembled(root, negatives=root / "other")
    assert sorted(photo.image.stem for photo in dataset if len(photo.xyxy)) == ["a", "b"]


@pytest.mark.filterwarnings("ignore:.*has no label of its own")
def test_corrections_keep_their_own_photos_and_take_the_datas_label(lay_out, assembled):
    fixes = "image,x,y,w,h,label\nnew/a.png,4,4,8,8,DOG\nnew/b.png,4,4,8,8,\n"
    root = lay_out(VOC_TREE | each("new/{}.png", names="ab") | {"fixes.csv": fixes})
    dataset = assembled(root / "V", images=root / "V/JPEGImages", corrections=root / "fixes.csv")
    assert (names(dataset), dataset.labels) == ("aabbcd", ("dog",))
