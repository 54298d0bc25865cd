"""Reading labelled data, beside pycocotools, and at ten times the size."""

import contextlib
import io
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from boostlocal import Dataset

from .common import cpu_time_over, optional, times_as_fast


def jpeg(size):
    buffer = io.BytesIO()
    Image.new("RGB", size).save(buffer, "JPEG")
    return buffer.getvalue()


class InFolder:
    number, repeat, rounds, timeout = 1, 5, 1, 300

    def make_folder(self):
        self.temporary = tempfile.TemporaryDirectory()
        return Path(self.temporary.name)

    def teardown(self, *_):
        self.temporary.cleanup()


class Coco(InFolder):
    """5,000 images with seven boxes each, as in COCO's validation set.

    pycocotools only parses the file. Dataset.read also finds each image, checks its size and
    orientation, and clips the boxes. Polygons slow both, so boxes alone are the harder case.
    """

    params = [False, True]
    param_names = ["polygons"]

    def setup(self, polygons):
        root, rng, photo = self.make_folder(), np.random.default_rng(0), jpeg((640, 480))
        (root / "annotations").mkdir()
        (root / "val2017").mkdir()
        images = [
            {"id": i, "file_name": f"{i:012d}.jpg", "width": 640, "height": 480}
            for i in range(5000)
        ]
        for image in images:
            (root / "val2017" / image["file_name"]).write_bytes(photo)
        annotations = [
            {"id": i, "image_id": i // 7, "category_id": i % 80, "bbox": bbox, "iscrowd": 0}
            for i, bbox in enumerate(rng.uniform(10, 230, (35000, 4)).round(2).tolist())
        ]
        for annotation in annotations if polygons else ():
            annotation["segmentation"] = rng.uniform(0, 480, (1, 48)).round(2).tolist()
        categories = [{"id": i, "name": f"kind {i}"} for i in range(80)]
        content = {"images": images, "annotations": annotations, "categories": categories}
        self.path = root / "annotations" / "instances_val2017.json"
        self.path.write_text(json.dumps(content))

    def time_read(self, _):
        Dataset.read(self.path)

    def time_pycocotools(self, _):
        with contextlib.redirect_stdout(io.StringIO()):
            optional("pycocotools.coco").COCO(str(self.path))

    def track_times_as_fast_as_pycocotools(self, polygons):
        return times_as_fast(self.time_read, self.time_pycocotools, [polygons])


class FileForEachImage(InFolder):
    """1,000 images with seven boxes each, beside supervision, which also opens every image."""

    params = ["yolo", "voc"]
    param_names = ["format"]

    def setup(self, kind):
        self.root, photo = self.make_folder(), jpeg((640, 480))
        for name in ("images", "labels"):
            (self.root / name).mkdir()
        (self.root / "data.yaml").write_text("names: [thing]\n")
        for i, boxes in enumerate(np.random.default_rng(0).integers(10, 230, (1000, 7, 4))):
            (self.root / "images" / f"{i}.jpg").write_bytes(photo)
            ending, text = (
                (".txt", self.yolo(boxes)) if kind == "yolo" else (".xml", self.voc(boxes))
            )
            (self.root / "labels" / f"{i}{ending}").write_text(text)

    def yolo(self, xywh):
        shares = np.hstack([xywh[:, :2] + xywh[:, 2:] / 2, xywh[:, 2:]]) / (640, 480, 640, 480)
        return "".join("0 {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*row) for row in shares)

    def voc(self, xywh):
        objects = "".join(
            f"<object><name>thing</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
            for x, y, width, height in xywh
        )
        size = "<size><width>640</width><height>480</height></size>"
        return f"<annotation>{size}{objects}</annotation>"

    def track_time_over_supervision(self, kind):
        peer = optional("supervision").DetectionDataset
        images, labels = str(self.root / "images"), str(self.root / "labels")

        def theirs(_):
            if kind == "yolo":
                return peer.from_yolo(images, labels, str(self.root / "data.yaml"))
            return peer.from_pascal_voc(images, labels)

        return cpu_time_over(lambda _: Dataset.read(labels, images=images), theirs, repeats=2)

    track_time_over_supervision.unit = "times"


class FolderForEachImage(InFolder):
    params = [500, 5000]
    param_names = ["images"]

    def setup(self, count):
        self.root, photo = self.make_folder(), jpeg((64, 48))
        for i in range(count):
            (folder := self.root / f"sample{i}").mkdir()
            (folder / "image.jpg").write_bytes(photo)
            (folder / "image.txt").write_text("0 0.5 0.5 0.2 0.4\n")

    def time_read(self, _):
        Dataset.read(self.root, split="train")


class UnreadableRows(InFolder):
    """Every other row has a number such as 1.234, which could be thousands or a fraction."""

    params = [2000, 20000]
    param_names = ["rows"]

    def setup(self, count):
        root = self.make_folder()
        (root / "a.jpg").write_bytes(jpeg((64, 48)))
        self.path = root / "labels.csv"
        rows = "a.jpg,1.234,5,20,30\na.jpg,1,5,20,30\n" * (count // 2)
        self.path.write_text(f"image,xmin,ymin,xmax,ymax\n{rows}")

    def time_read(self, _):
        with warnings.catch_warnings(action="ignore"):
            Dataset.read(self.path)
