"""What `evaluate` does beyond detecting."""

import contextlib
import io

import numpy as np

import boostlocal
from boostlocal.evaluation.scoring import score_labels
from boostlocal.io.photos import Photo

from . import common


class Scoring:
    """200 photos, each with 7 objects and 21 detections, at COCO's ten IoUs."""

    params = [1, 80]
    param_names = ["labels"]
    timeout = 300

    def setup(self, count):
        rng, zeros = np.random.default_rng(0), np.zeros(21, int)
        self.labels, self.results = [str(number) for number in range(count)], []
        for _ in range(200):
            corners, labels = rng.uniform(0, 400, (7, 2)), rng.choice(self.labels, 7)
            xyxy = np.hstack([corners, corners + rng.uniform(40, 120, (7, 2))])
            boxes = xyxy.repeat(3, axis=0) + rng.normal(0, 6, (21, 4))
            found = boostlocal.Detections(boxes, rng.random(21), labels.repeat(3), zeros, zeros)
            self.results.append((found, Photo(np.empty((0, 0)), xyxy, labels, np.zeros(7, bool))))

    def as_coco(self, boxes_by_image):
        coco, entries = common.optional("pycocotools.coco").COCO(), []
        for image, boxes in enumerate(boxes_by_image):
            scores = getattr(boxes, "scores", np.ones(len(boxes.xyxy)))
            for (x, y, right, bottom), label, score in zip(
                boxes.xyxy.tolist(), boxes.labels, scores, strict=True
            ):
                entry = {"id": len(entries) + 1, "image_id": image, "category_id": int(label)}
                entry |= {"bbox": [x, y, right - x, bottom - y], "score": score}
                entries.append(entry | {"area": 1, "iscrowd": 0})
        coco.dataset = {
            "images": [{"id": image} for image in range(len(boxes_by_image))],
            "categories": [{"id": int(label)} for label in self.labels],
            "annotations": entries,
        }
        coco.createIndex()
        return coco

    def track_time_over_pycocotools(self, _):
        """It too is asked for one range of areas and one limit on detections."""

        def theirs(_):
            scoring = common.optional("pycocotools.cocoeval").COCOeval(truth, found, "bbox")
            scoring.params.areaRng, scoring.params.maxDets = [[0, 1e10]], [100]
            scoring.evaluate()
            scoring.accumulate()

        def ours(_):
            return [one.summary() for one in score_labels(self.results, self.labels).values()]

        with contextlib.redirect_stdout(io.StringIO()):
            found, truth = map(self.as_coco, zip(*self.results, strict=True))
            return common.cpu_time_over(ours, theirs, repeats=3)

    track_time_over_pycocotools.unit = "times"


class Evaluating:
    params = [["face", "person"], [False, True]]
    param_names = ["model", "window_curve"]

    def setup(self, model, _):
        self.detector, photos = boostlocal.load(model), common.photos()
        boxes = [self.detector.detect(photo).xyxy for photo in photos]
        self.data = boostlocal.Dataset.from_arrays(photos, boxes, model)

    def track_time_over_detecting(self, _, window_curve):
        def evaluate(data):
            result = boostlocal.evaluate(self.detector, data, n_threads=1)
            return result.window_curve if window_curve else result

        return common.cpu_time_over(
            evaluate,
            lambda data: [self.detector.detect(photo.image, n_threads=1) for photo in data],
            [self.data],
            repeats=3,
        )

    track_time_over_detecting.unit = "times"
