"""One small data set, written in every format, as tools and people save them."""

import json

import numpy as np
import pytest
from PIL import Image

from boostlocal import Dataset
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import DatasetError, LabelWarning

BOXES = {
    "a": [("café", 10, 20, 50, 60), ("dog", 60, 10, 90, 40)],
    "b": [("dog", 20, 20, 40, 44)],
    "c": [],
}
EXPECTED = {name: [list(box) for box in boxes] for name, boxes in BOXES.items()}
ROWS = [(f"{name}.png", *box) for name, boxes in BOXES.items() for box in boxes]
CSV = (
    "image,label,xmin,ymin,xmax,ymax\n"
    + "".join(",".join(map(str, r)) + "\n" for r in ROWS)
    + "c.png,,,,,\n"
)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "set" / "images").mkdir(parents=True)
    for name in BOXES:
        Image.new("RGB", (100, 80)).save(tmp_path / "set" / "images" / f"{name}.png")
    return tmp_path / "set"


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def contents(dataset):
    dataset.require_images()
    return {
        photo.image.stem: [[n, *b] for n, b in zip(photo.labels, photo.xyxy.round(3), strict=True)]
        for photo in dataset
    }


def voc_text(name, boxes, size=(100, 80), extra=""):
    things = "".join(
        f"\n<object><name>{label}</name>{extra}<bndbox><xmin>{a}</xmin><ymin>{b}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for label, a, b, c, d in boxes
    )
    return (
        f"<annotation><filename>old_{name}.png</filename><path>C:\\Users\\x\\{name}.png</path>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>{things}</annotation>"
    )


def voc(root, encoding):
    for name, boxes in BOXES.items():
        write(root / "Annotations" / f"{name}.xml", voc_text(name, boxes), encoding)
    return write(root / "ImageSets" / "Main" / "all.txt", "a\r\n\r\nb -1\r\nc\r\n", encoding)


def coco(root, encoding):
    content = {
        "images": [{"id": name, "file_name": f"/home/x/{name}.png"} for name in BOXES],
        "categories": [{"id": 1, "name": "café"}, {"id": 2, "name": "dog"}],
        "annotations": [
            {"image_id": file[0], "category_id": 1 + (label == "dog"), "bbox": [a, b, c - a, d - b]}
            for file, label, a, b, c, d in ROWS
        ],
    }
    return write(
        root / "annotations" / "all.json", json.dumps(content, ensure_ascii=False), encoding
    )


def yolo(root, encoding):
    for name, boxes in BOXES.items():
        lines = [
            f"{int(label == 'dog')}\t{(a + c) / 200} {(b + d) / 160} {(c - a) / 100} {(d - b) / 80}"
            for label, a, b, c, d in boxes
        ]
        write(root / "labels" / f"{name}.txt", "\r\n\r\n".join(lines), encoding)
    return write(root / "data.yaml", "train: ../elsewhere/images\nnames: [café, dog]", encoding)


def cvat(root, encoding):
    images = "".join(
        f'<image name="{name}.PNG" width="100" height="80">'
        + "".join(
            f'<box label="{n}" xtl="{a}" ytl="{b}" xbr="{c}" ybr="{d}"/>' for n, a, b, c, d in boxes
        )
        + "</image>"
        for name, boxes in BOXES.items()
    )
    return write(root / "annotations.xml", f"<annotations>{images}</annotations>", encoding)


def dlib(root, encoding):
    images = "".join(
        f"<image file='images\\{name}.png'>"
        + "".join(
            f"<box top='{b}' left='{a}' width='{c - a}' height='{d - b}'><label>{n}</label></box>"
            for n, a, b, c, d in boxes
        )
        + "</image>"
        for name, boxes in BOXES.items()
    )
    return write(root / "all.xml", f"<dataset><images>{images}</images></dataset>", encoding)


def table(root, encoding):
    return write(root / "labels.csv", CSV, encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", [voc, coco, yolo, cvat, dlib, table])
def test_each_format_gives_the_same_boxes_as_a_file_or_a_folder(root, form, encoding):
    assert contents(Dataset.read(form(root, encoding))) == EXPECTED
    assert contents(Dataset.read(root)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";").replace("20;", "20,0;"),
        CSV.replace(",", "\t").replace("\n", "\r\n"),
        CSV.replace(",", " , "),
        "Labels of March,,,,,\n,,,,,\n" + CSV.replace("\n", "\n,,,,,\n"),
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace("image,label,xmin,ymin", "File Name,CLASS,X min (px),y_min"),
    ],
    ids=range(6),
)
def test_a_table_from_a_spreadsheet_reads_like_a_clean_one(root, text):
    assert contents(Dataset.read(write(root / "labels.csv", text))) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,width,height,score,label\nb.png,20,20,20,24,3.5,dog",
        "filename,width,height,class,xmin,ymin,xmax,ymax\nb.png,100,80,dog,20,20,40,44",
        "filename,width,height,class,xmin,ymin,xmax,ymax\nb.png,20,24,dog,20,20,40,44",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\nb,dog,0.2,0.4,0.25,0.55",
        "file,class,cx,cy,w,h\nb.png,dog,30,32,20,24",
    ],
    ids=range(5),
)
def test_the_columns_say_how_a_box_is_given(root, text):
    assert contents(Dataset.read(write(root / "labels.csv", text))) == {"b": EXPECTED["b"]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5,5,5,30", "no area"),
        ("200,5,230,30", "outside"),
        ("5,five,20,30", "'five' is not a number"),
        ("5,5,20", "missing"),
        ('5,5,"1,020",30', "thousands"),
    ],
)
def test_a_bad_box_is_named_with_its_line_and_the_rest_is_read(root, row, cause):
    with pytest.warns(LabelWarning, match=f"labels.csv, line 6: .*{cause}"):
        dataset = Dataset.read(write(root / "labels.csv", f"{CSV}b.png,dog,{row}\n"))
    assert [len(photo.boxes_of("dog")) for photo in dataset] == [1, 1, 0]


def test_a_photo_with_an_unreadable_box_is_no_source_of_negatives(root):
    yolo(root, "utf-8")
    write(root / "labels" / "b.txt", "1 0.3 0.4 0.2 0.3\n1 0.5 0.5 0.2")
    with pytest.warns(LabelWarning, match="b.txt, line 2"):
        assert [photo.is_complete for photo in Dataset.read(root)] == [True, False, True]


def test_difficult_boxes_are_ignored_and_xml_warnings_name_the_line(root):
    text = voc_text("a", [*BOXES["a"], ("dog", 1, 1, 1, 1)], extra="<difficult>1</difficult>")
    with pytest.warns(LabelWarning, match="a.xml, line 4"):
        (photo,) = Dataset.read(write(root / "a.xml", text))
    assert photo.ignored.tolist() == [True, True]


def test_xml_entities_are_not_expanded(root):
    text = '<!DOCTYPE a [<!ENTITY e "dog">]>' + voc_text("a", [("&e;", 1, 1, 9, 9)])
    with pytest.raises(DatasetError, match=r"a\.xml declares XML entities"):
        Dataset.read(write(root / "a.xml", text))


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("frame", ["stored", "upright"])
def test_boxes_agree_with_exif_rotated_images(tmp_path, orientation, frame):
    stored, exif = np.zeros((80, 100), np.uint8), Image.Exif()
    stored[8:32, 16:56], exif[274] = 255, orientation
    Image.fromarray(stored).save(tmp_path / "a.jpg", exif=exif)
    upright = list(Image.fromarray(read_pixels(tmp_path / "a.jpg") > 128).getbbox())
    box, size = ((16, 8, 56, 32), (100, 80)) if frame == "stored" else (upright, (80, 100))
    write(tmp_path / "a.xml", voc_text("a", [("dog", *box)], size))
    assert Dataset.read(tmp_path)[0].xyxy.tolist() == [upright]


def test_missing_images_are_named_with_where_they_were_sought(root, tmp_path):
    labels = write(tmp_path / "far" / "away" / "from" / "it" / "labels.csv", CSV)
    with pytest.raises(DatasetError, match=r"3 of 3 .* a\.png, b\.png.*Looked in .*away"):
        Dataset.read(labels).require_images()
    assert contents(Dataset.read(labels, images=root)) == EXPECTED


def test_a_namesake_in_another_folder_does_not_stand_in_for_a_missing_image(root):
    (root / "other").mkdir()
    (root / "images" / "b.png").rename(root / "other" / "b.png")
    with pytest.raises(DatasetError, match=r"missing: b\.png"):
        Dataset.read(table(root, "utf-8")).require_images()


def test_opencv_lists_are_read(root):
    info = write(
        root / "info.dat", "images/a.png 2 10 20 40 40\r\n 60 10 30 30\r\nimages\\c.png 0\r\n"
    )
    expected = [["object", *box[1:]] for box in BOXES["a"]]
    assert contents(Dataset.read(info)) == {"a": expected, "c": []}
    assert contents(Dataset.read(write(root / "bg.txt", "# none\n\nimages/c.png\n"))) == {"c": []}


def test_a_vec_is_square_unless_its_size_is_given(tmp_path):
    crops = np.arange(2 * 36, dtype="<i2").reshape(2, 36)
    header = np.array([1000, 36, 0], "<i4").tobytes()
    (tmp_path / "p.vec").write_bytes(header + b"".join(b"\0" + crop.tobytes() for crop in crops))
    np.testing.assert_array_equal(Dataset.read(tmp_path / "p.vec")[1].image, crops[1].reshape(6, 6))
    assert Dataset.read(tmp_path / "p.vec", vec_size=(9, 4))[0].image.shape == (4, 9)
    with pytest.raises(DatasetError, match="--vec-size"):
        Dataset.read(tmp_path / "p.vec", vec_size=(9, 5))


@pytest.mark.parametrize(
    "form",
    [
        "coco_format_v1",
        "coco_format_v2/instances_v2.json",
        "cvat_format/annotations.xml",
        "openimages_format/all_bounding_boxes.csv",
        "yolo_format",
        "yolo_format/train.txt",
    ],
)
def test_the_forms_of_voc_100_agree_within_a_pixel(data, form):
    reference = {p.image: p for p in Dataset.read(data / "voc-100/gts/pascalvoc_format")}
    dataset = Dataset.read(data / "voc-100/gts" / form)
    assert sum(len(photo.xyxy) for photo in dataset) == 273
    for photo in dataset:
        for label, box in zip(photo.labels, photo.xyxy, strict=True):
            true = reference[photo.image]
            assert np.abs(true.xyxy[true.labels == label] - box).max(axis=1).min() <= 1


@pytest.mark.filterwarnings("ignore::boostlocal.io.photos.LabelWarning")
@pytest.mark.parametrize(
    ("path", "images", "boxes"),
    [
        ("plates-yolo", 138, 208),
        ("bccd/test.csv", 364, 4886),
        ("bccd/ImageSets/Main/train.txt", 205, 2804),
        ("opencv-sample/pos.txt", 105, 252),
        ("opencv-sample/neg.txt", 103, 0),
        ("opencv-sample/pos.vec", 253, 253),
    ],
)
def test_real_exports_are_read_as_they_are(data, path, images, boxes):
    dataset = Dataset.read(data / path)
    assert (len(dataset), sum(len(photo.xyxy) for photo in dataset)) == (images, boxes)


def test_a_long_thin_box_is_an_object_like_any_other(root):
    dataset = Dataset.read(write(root / "labels.csv", f"{CSV}b.png,dog,1,5,99,7\n"))
    assert dataset[1].boxes_of("dog").tolist() == [[20, 20, 40, 44], [1, 5, 99, 7]]


def test_one_label_replaces_all_labels_and_keeps_the_boxes(root):
    dataset = Dataset.read(table(root, "utf-8")).with_one_label("animal")
    assert contents(dataset) == {
        name: [["animal", *box[1:]] for box in boxes] for name, boxes in BOXES.items()
    }
