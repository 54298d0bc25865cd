"""Two-stage models of users' own objects, beside a network of YOLOv5n's shape."""

import numpy as np
from PIL import Image

import boostlocal

from .common import data_folder, network, times_as_fast

PEER_SIDES = {"chess": 640, "raccoons": 320}  # Many small objects, and one large one.


class Objects:
    params = list(PEER_SIDES)
    param_names = ["objects"]
    timeout = 600

    def track_times_as_fast_as_yolo(self, name):
        peer = network("yolov5n-cost.onnx")
        folder = data_folder() / "objects" / name
        detector = boostlocal.train(folder / "train", progress=False)
        cases = []
        for photo in boostlocal.Dataset.read(folder / "test")[:12]:
            image = np.array(Image.open(photo.image).convert("RGB"))
            sides = np.array(image.shape[:2]) * PEER_SIDES[name] / max(image.shape[:2])
            shape = (1, 3, *(32 * np.ceil(sides / 32)).astype(int))
            cases.append((image, np.zeros(shape, np.float32)))
        return times_as_fast(
            lambda case: detector.detect(case[0], n_threads=1),
            lambda case: peer(case[1]),
            cases,
        )

    track_times_as_fast_as_yolo.unit = "times"
