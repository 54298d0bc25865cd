"""The nine sets of objects: train each with no options, score it, and time it beside YOLOv5n."""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import data_folder, print_table, run_training

import boostlocal
from boostlocal.io.images import read_pixels

# The longer side at which the peer was trained and scored on each set.
PEER_SIDES = {
    "aerial-cars": 640,
    "apples": 320,
    "cards": 320,
    "chess": 640,
    "nuts": 416,
    "pcb": 640,
    "people": 416,
    "pills": 640,
    "raccoons": 320,
}
_TIMED_PHOTOS, _REPEATS = 12, 3


def times_as_fast(detector: boostlocal.Detector, test: boostlocal.Dataset, side: int) -> float:
    """Our whole `detect` against the peer's forward pass alone, each on one thread, in turns."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    peer = onnxruntime.InferenceSession(
        data_folder().parent / "peers" / "yolov5n-cost.onnx", settings
    )
    images = [read_pixels(photo.image) for photo in test[:: -(-len(test) // _TIMED_PHOTOS)]]
    best = np.full((len(images), 2), math.inf)
    for _ in range(_REPEATS):
        for image, times in zip(images, best, strict=True):
            shape = [32 * math.ceil(n * side / max(image.shape[:2]) / 32) for n in image.shape[:2]]
            feed = {peer.get_inputs()[0].name: np.zeros((1, 3, *shape), np.float32)}
            start = time.perf_counter()
            detector.detect(image, n_threads=1)
            middle = time.perf_counter()
            peer.run(None, feed)
            np.minimum(times, (middle - start, time.perf_counter() - middle), out=times)
    return float(best[:, 1].sum() / best[:, 0].sum())


def rows(names: Sequence[str], folder: Path, options: Sequence[str]) -> Iterator[list[object]]:
    def row(name: str, values: Sequence[float]) -> list[object]:
        *accuracy, seconds, cpu, megabytes, speed = values
        return [name, *accuracy, round(seconds), round(cpu), round(megabytes), f"{speed:.1f}×"]

    table = []
    for name in names:
        model = folder / f"{name}.blm"
        cost = run_training(data_folder() / "objects" / name / "train", model, options)
        detector = boostlocal.load(model)
        test = boostlocal.Dataset.read(data_folder() / "objects" / name / "test")
        result = boostlocal.evaluate(detector, test)
        accuracy = result.average_precision, result.average_precision_75, result.f1
        table.append([*accuracy, *cost, times_as_fast(detector, test, PEER_SIDES[name])])
        yield row(f"`{name}`", table[-1])
    *means, _ = np.mean(table, axis=0).tolist()
    yield row("Mean", [*means, math.exp(np.log(table)[:, -1].mean())])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `train`.")
    parser.add_argument("--sets", nargs="+", default=list(PEER_SIDES), choices=PEER_SIDES)
    parser.add_argument("--models", type=Path, help="keep the models in this folder")
    arguments, train_options = parser.parse_known_args()
    header = ["Set", "AP", "AP at IoU 0.75", "F1", "Training, s", "CPU, s", "Peak MB", "Speed"]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(header, rows(arguments.sets, arguments.models or Path(scratch), train_options))
