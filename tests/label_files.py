"""Small folders of labelled images, for the tests of the label readers."""

import json

from PIL import Image

from boostlocal import Dataset

SIZE = (200, 100)
BOX = [80, 30, 120, 70]
YOLO = "0 0.5 0.5 0.2 0.4\n"
HEADER = "image,label,xmin,ymin,xmax,ymax\n"


def lay_out(root, files):
    """Write each file: None is an image, a dict or a list is JSON, and the rest is as given."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", SIZE).save(path)
        else:
            text = json.dumps(content) if isinstance(content, dict | list) else content
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def read(root, files, given="", **options):
    """For each image under `root`, its rows of a label and a box. A missing image has None."""
    dataset = Dataset.read(lay_out(root, files) / given, **options)
    missing = dataset.missing_images()
    found = {}
    for photo in dataset:
        pairs = zip(photo.labels.tolist(), photo.xyxy.round(3).tolist(), strict=True)
        if photo.image in missing:
            found[photo.image.name] = None
        else:
            found[photo.image.relative_to(root).as_posix()] = [[n, *box] for n, box in pairs]
    return found


def table(*names):
    return HEADER + "".join(f"{name},cat,80,30,120,70\n" for name in names)


def voc(
    inside="<bndbox><xmin>80</xmin><ymin>30</ymin><xmax>120</xmax><ymax>70</ymax></bndbox>",
    *,
    head="",
    label="cat",
):
    return f"<annotation>{head}<object><name>{label}</name>{inside}</object></annotation>"


def coco(*names, **annotation):
    common = {"category_id": 1, "bbox": [80, 30, 40, 40]} | annotation
    return {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(names)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"id": i, "image_id": i, **common} for i in range(len(names))],
    }
