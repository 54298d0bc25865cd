"""Each labelling tool's export gives the box that was drawn in the tool."""

import base64
import csv
import io
import itertools
import json
import math

import numpy as np
import pytest
from label_files import BOX, HEADER, SIZE, YOLO, coco, lay_out, read, table, voc
from PIL import Image

from boostlocal import Dataset
from boostlocal.io.images import read_layout, read_size
from boostlocal.io.labels.headers import quick_layout
from boostlocal.io.photos import DatasetError, LabelWarning

pytestmark = pytest.mark.filterwarnings("error::boostlocal.io.photos.LabelWarning")

CAT = {"a.jpg": [["cat", *BOX]]}
SIZED = {"original_width": 200, "original_height": 100}
RECTANGLE = {"x": 40, "y": 30, "width": 20, "height": 40, "rectanglelabels": ["cat"]}
CORNER = {"label": "cat", "x": 80, "y": 30, "width": 40, "height": 40}
CENTRE = {"label": "cat", "coordinates": {"x": 100, "y": 50, "width": 40, "height": 40}}


def task(*values, image="/data/upload/1/93b885ad-a.jpg", **annotation):
    results = [{"id": "r", **SIZED, "value": value} for value in values]
    return {"data": {"photo": image}, "annotations": [{"result": results, **annotation}]}


def label_studio_csv():
    text = io.StringIO()
    row = [1, 1, "/data/upload/1/93b885ad-a.jpg", json.dumps([RECTANGLE | SIZED])]
    csv.writer(text).writerows([["annotation_id", "annotator", "image", "label"], row])
    return text.getvalue()


def labelme(*shapes, **more):
    return {"imagePath": "a.jpg", "shapes": list(shapes), **more}


def shape(label, left, top, right, bottom, **more):
    return {"label": label, "points": [[left, top], [right, bottom]], **more}


EXPORTS = {
    "Create ML": {"x.json": [{"image": "a.jpg", "annotations": [CENTRE]}]},
    "Create ML, Apple's keys": {"x.json": [{"imagefilename": "a.jpg", "annotation": [CENTRE]}]},
    "Edge Impulse": {"bounding_boxes.labels": {"boundingBoxes": {"a.jpg": [CORNER]}}},
    "Edge Impulse's info": {
        "info.labels": {"files": [{"path": "a.jpg", "boundingBoxes": [CORNER]}]}
    },
    "Label Studio": {"x.json": [task(RECTANGLE)]},
    "Label Studio, local files": {
        "x.json": [task(RECTANGLE, image="/data/local-files/?d=s/%61.jpg")]
    },
    "Label Studio, turned": {"x.json": [task(RECTANGLE | {"x": 60, "rotation": 90})]},
    "Label Studio, label apart": {
        "x.json": [task({"x": 40, "y": 30, "width": 20, "height": 40}, {"labels": ["cat"]})]
    },
    "Label Studio, polygon": {
        "x.json": [task({"points": [[40, 30], [60, 40], [50, 70]], "polygonlabels": ["cat"]})]
    },
    "Label Studio, ellipse": {
        "x.json": [task({"x": 50, "y": 50, "radiusX": 10, "radiusY": 20, "ellipselabels": ["cat"]})]
    },
    "Label Studio, JSON-MIN": {"x.json": [{"image": "s3://b/a.jpg", "label": [RECTANGLE | SIZED]}]},
    "Label Studio, CSV": {"x.csv": label_studio_csv()},
    "makesense": {"x.csv": "cat,80,30,40,40,a.jpg,200,100\n"},
    "makesense, with a header": {
        "x.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,"
        "image_height\ncat,80,30,40,40,a.jpg,200,100\n"
    },
    "Keras YOLO": {"_annotations.txt": "a.jpg 80,30,120,70,1\n", "_classes.txt": "dog\ncat\n"},
    "Keras RetinaNet": {"_annotations.csv": "a.jpg,80,30,120,70,cat\n"},
    "COCO, drawn backwards": {"x.json": coco("a.jpg", bbox=[120, 70, -40, -40])},
    "COCO, polygon": {"x.json": coco("a.jpg", bbox=[], segmentation=[[80, 30, 120, 40, 90, 70]])},
    "COCO, with NaN": {"x.json": coco("a.jpg", area=math.nan)},
    "LabelMe, circle": {"a.json": labelme(shape("cat", 100, 50, 120, 50, shape_type="circle"))},
    "YOLO, pose": {
        "a.txt": "0 0.5 0.5 0.2 0.4 0.45 0.4 0.55 0.6",
        "data.yaml": "kpt_shape: [2, 2]\nnames: [cat]",
    },
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_gives_its_box_as_a_folder_and_as_a_file(tmp_path, tool):
    files = {**EXPORTS[tool], "a.jpg": None}
    assert read(tmp_path, files) == CAT
    assert read(tmp_path, files, next(iter(files))) == CAT


@pytest.mark.parametrize(
    "files",
    [
        {"x.json": coco("a.jpg", bbox=[60, 40, 80, 20], attributes={"rotation": 90.0})},
        {
            "a.xml": voc(
                f"<robndbox><cx>100</cx><cy>50</cy><w>80</w><h>20</h>"
                f"<angle>{math.pi / 2}</angle></robndbox>"
            )
        },
        {
            "a.xml": voc(
                "<bndbox><xmin>60</xmin><ymin>40</ymin><xmax>140</xmax><ymax>60</ymax></bndbox>"
                "<attributes><attribute><name>rotation</name><value>270</value></attribute>"
                "</attributes>"
            )
        },
    ],
    ids=["COCO", "robndbox", "VOC"],
)
def test_a_turned_box_gives_its_upright_box(tmp_path, files):
    assert read(tmp_path, files | {"a.jpg": None}) == {"a.jpg": [["cat", 90, 10, 110, 90]]}


def test_swapped_corners_are_put_in_order_unless_they_look_like_sizes(tmp_path):
    with pytest.warns(LabelWarning, match="line 2: .*swapped"):
        assert read(tmp_path, {"a.jpg": None, "x.csv": f"{HEADER}a.jpg,cat,120,70,80,30"}) == CAT
    with pytest.raises(DatasetError, match="widths and heights"):
        read(tmp_path, {"x.csv": HEADER + "a.jpg,cat,80,30,40,40\n" * 10})


def test_label_studios_unfinished_tasks_and_predictions_are_no_labels(tmp_path):
    predicted = {"data": {"image": "c.jpg"}, "predictions": task(RECTANGLE)["annotations"]}
    tasks = [
        task(RECTANGLE),
        task(image="b.jpg", was_cancelled=True),
        predicted,
        task(image="d.jpg"),
    ]
    files = {"x.json": tasks} | {f"{name}.jpg": None for name in "abcd"}
    with pytest.warns(LabelWarning, match=r"b\.jpg is not done.*1 more"):
        assert read(tmp_path, files, "x.json") == CAT | {"d.jpg": []}


def test_an_uploads_prefix_is_no_part_of_the_name(tmp_path):
    files = {f"export/labels/{name}.txt": YOLO for name in ("06eca1b4-a", "12345678-my_cat_1")}
    files |= {"export/classes.txt": "cat", "old/a.jpg": None, "old/my cat (1).jpg": None}
    found = read(tmp_path, files, "export", images=tmp_path / "old")
    assert found == {"old/a.jpg": CAT["a.jpg"], "old/my cat (1).jpg": CAT["a.jpg"]}


@pytest.mark.parametrize("names", [["20240101-a.jpg"], ["06eca1b4-a.jpg", "55a54008-a.jpg"]])
def test_a_date_or_two_uploads_of_one_name_do_not_get_the_plain_image(tmp_path, names):
    assert read(tmp_path, {"x.csv": table(*names), "a.jpg": None}, "x.csv") == dict.fromkeys(names)


def test_labelme_joins_a_group_and_ignores_what_is_marked(tmp_path):
    shapes = [shape("cat", 40, 30, 70, 70, group_id=0), shape("__ignore__", 130, 10, 160, 40)]
    shapes += [shape("cat", 90, 30, 120, 70, group_id=0), shape("_background_", 1, 1, 9, 9)]
    shapes += [shape("cat", 160, 50, 190, 90, flags={"difficult": True})]
    dataset = Dataset.read(lay_out(tmp_path, {"a.json": labelme(*shapes), "a.jpg": None}))
    assert (dataset.labels, dataset[0].boxes_of("cat").tolist()) == (("cat",), [[40, 30, 120, 70]])
    assert len(dataset[0].boxes_of("cat", ignored=True)) == 2


def test_labelmes_copy_of_an_image_is_used_before_a_namesake(tmp_path):
    Image.new("L", SIZE, 77).save(copy := io.BytesIO(), "PNG")
    content = labelme(shape("cat", *BOX), imageData=base64.b64encode(copy.getvalue()).decode())
    (photo,) = Dataset.read(
        lay_out(tmp_path, {"set/a.json": content, "images/a.jpg": None}) / "set"
    )
    assert (photo.image == 77).all()
    assert photo.xyxy.tolist() == [BOX]


def test_cvats_tracks_fill_the_frames_until_the_object_leaves(tmp_path):
    boxes = "".join(
        f'<box frame="{frame}" outside="{out}" xtl="{left}" ytl="30" xbr="{left + 40}" ybr="70"/>'
        for frame, out, left in [(0, 0, 80), (4, 0, 100), (6, 1, 100)]
    )
    meta = (
        "<start_frame>0</start_frame><stop_frame>8</stop_frame><frame_filter>step=2</frame_filter>"
    )
    files = {f"images/frame_{frame:06d}.PNG": None for frame in range(0, 10, 2)}
    files["annotations.xml"] = (
        f"<annotations><meta><task>{meta}</task></meta>"
        f'<track label="cat">{boxes}</track></annotations>'
    )
    lefts = [[box[1] for box in boxes] for boxes in read(tmp_path, files).values()]
    assert lefts == [[80], [90], [100], [], []]


def test_crowds_are_told_from_difficult_boxes(tmp_path):
    rows = "a.jpg,1,1,9,9,0,0\na.jpg,2,2,9,9,1,0\na.jpg,3,3,9,9,0,1\n"
    files = {
        "x.csv": f"image,x,y,w,h,difficult,iscrowd\n{rows}",
        "x.json": coco("a.jpg", iscrowd=1),
    }
    lay_out(tmp_path, files | {"a.jpg": None})
    (photo,) = Dataset.read(tmp_path / "x.csv")
    assert (photo.ignored.tolist(), photo.crowd.tolist()) == ([0, 1, 1], [0, 0, 1])
    assert Dataset.read(tmp_path / "x.json")[0].crowd.tolist() == [True]


@pytest.mark.parametrize(
    "text",
    [
        "image,label,x (centre),y (centre),width,height\na.jpg,cat,100,50,40,40",
        "image,label,x (%),y (%),width (%),height (%)\na.jpg,cat,40,30,20,40",
        "image,label,x,y,width,height\na.jpg,cat,40%,30%,20%,40%",
        "image,label,cx_pct,cy_pct,w_pct,h_pct\na.jpg,cat,50,50,20,40",
        "image,label,x_center_norm,y_center_norm,w_norm,h_norm\na.jpg,cat,.5,.5,.2,.4",
        "image,label,width (image),height (image),x,y,width,height\na.jpg,cat,200,100,80,30,40,40",
        "image,label,width,height,x,y,width,height\na.jpg,cat,200,100,80,30,40,40",
        "image,label,w,h,x,y,width,height\na.jpg,cat,200,100,80,30,40,40",
        "image,label,width,height,x0,y0,x1,y1\na.jpg,cat,200,100,80,30,120,70",
        "image,label,width,height,x,y,xmax,ymax\na.jpg,cat,200,100,80,30,120,70",
        "image,label,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,cat,100,30,120,50,100,70,80,50",
        "image,label,x,y,width,height\n,,%,%,%,%\na.jpg,cat,40,30,20,40",
        "image,label,x (%),y (%),w (%),h (%)\na.jpg,cat,40%,30,20,40",
        "image,label,X,Y,BX,BY,Width,Height\na.jpg,cat,100,50,80,30,40,40",
    ],
    ids=range(14),
)
def test_a_header_is_read_as_it_is_written(tmp_path, text):
    assert read(tmp_path, {"x.csv": text, "a.jpg": None}) == CAT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,x (mm),y (mm),w (mm),h (mm)\na.jpg,8,3,4,4", r"'x \(mm\)' is unclear"),
        ("image,x,y,w,h\n,mm,mm,mm,mm\na.jpg,8,3,4,4", "unclear"),
        ("", "is empty"),
        ("image,x (%),y (%),w,h\na.jpg,8,3,4,4", "differ in their unit"),
        ("image,x,y,x,w,h\na.jpg,8,3,9,4,4", "two columns"),
        ("image,cx,cy,w,h,angle\na.jpg,80,30,9,9,45", "line 2: the box is turned"),
        ("a.jpg,80,30,120,70,cat", "header"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(DatasetError, match=cause):
        read(tmp_path, {"x.csv": text, "a.jpg": None}, "x.csv")


@pytest.mark.parametrize(
    "row", ["0.5;1;1,120;9", "0,5;1;1.120;9", "0,5;1;1 120;9", "0.5;1;1,120.0;9"]
)
def test_thousands_are_read_where_the_decimal_mark_is_known(tmp_path, row):
    lay_out(tmp_path, {"x.csv": f"image;xmin;ymin;xmax;ymax\na.jpg;{row}"})
    assert Dataset.read(tmp_path / "x.csv")[0].xyxy.tolist() == [[0.5, 1, 1120, 9]]


def test_a_box_without_a_label_among_labelled_ones_is_named(tmp_path):
    with pytest.warns(LabelWarning, match="line 3: the box has no label"):
        read(tmp_path, {"a.jpg": None, "x.csv": table("a.jpg") + "a.jpg,,1,1,9,9"})


@pytest.mark.parametrize(
    ("files", "label"),
    [
        ({"classes.txt": "#\nA\nB\n"}, "A"),
        ({"classes.txt": "x\nœuf猫\n"}, "œuf猫"),
        ({"Classes.TXT": "0: x\n1: A\n"}, "A"),
        ({"../data.yaml": "names: [x, y]", "classes.txt": "x\nA"}, "A"),
        ({"../coco.yaml": "train: coco/images\nnames: [x, y]", "../voc_classes.txt": "x\ny"}, "1"),
    ],
)
def test_a_class_gets_its_name_from_the_list_beside_the_labels(tmp_path, files, label):
    (tmp_path / "mine").mkdir()
    found = read(tmp_path / "mine", {"a.jpg": None, "a.txt": "1 0.5 0.5 0.2 0.4", **files})
    assert found == {"a.jpg": [[label, *BOX]]}


def test_a_class_beyond_the_list_is_named_once(tmp_path):
    files = {"a.jpg": None, "a.txt": "1 0.5 0.5 0.2 0.4\n" * 3, "classes.txt": "cat"}
    with pytest.warns(LabelWarning, match=r"class 1 is beyond .*classes\.txt") as caught:
        read(tmp_path, files)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("declared", "written", "label"),
    [
        ("GBK", "gbk", "猫"),  # These two bytes are valid UTF-8 too.
        ("Shift_JIS", "shift_jis", "ねこ"),
        ("windows-1251", "cp1251", "кот"),
        ("ISO-8859-1", "latin-1", "café"),
        ("ISO-8859-1", "utf-8", "café"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, declared, written, label):
    text = f'<?xml version="1.0" encoding="{declared}"?>{voc(label=label)}'
    found = read(tmp_path, {"a.jpg": None, "a.xml": text.encode(written)})
    assert found == {"a.jpg": [[label, *BOX]]}


def test_a_turned_tiff_is_turned_once(tmp_path):
    Image.new("L", SIZE).save(tmp_path / "a.tif", tiffinfo={274: 6})
    assert read(tmp_path, {"a.txt": "0 0.75 0.2 0.3 0.2"}) == {"a.tif": [["0", 60, 20, 90, 60]]}
    assert read_size(tmp_path / "a.tif") == (100, 200)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp"])
def test_the_quick_size_of_an_image_is_pillows(tmp_path, suffix):
    rng = np.random.default_rng(0)
    for orientation, order in itertools.product(range(9), "<>"):
        exif = Image.Exif()
        exif.endian, exif[274], exif[270] = order, orientation, "x" * rng.integers(9000)
        options = {"exif": exif} if orientation else {"progressive": order == "<"}
        if (orientation, order) == (2, "<"):
            options = {"xmp": b'<x tiff:Orientation="6"/>', "icc_profile": bytes(70000)}
        pixels = rng.integers(0, 256, (*rng.integers(1, 300, 2), 3), np.uint8)
        Image.fromarray(pixels).save(path := tmp_path / f"a{suffix}", **options)
        assert quick_layout(path) == read_layout(path)
