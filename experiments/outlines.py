"""Outlines of the SYSU-Shape cars, and of generated shapes: tables of docs/results.md.

python outlines.py cars|shapes [NAME...] [--models FOLDER] [--pictures FOLDER [--without-photos]]
"""

import argparse
import csv
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import deformed_shapes
import numpy as np
from common import data_folder, print_table
from outline_scores import Hit, Scene, correct_detections, mean_outline, mean_score, sheet_of

import boostlocal

CAR_FEATURES = ("blb,des", "blb,def")
CAR_SETTINGS = {"window": (76, 44), "views": 1, "steps": 256, "samples": 3000, "mining": 0.1}
SHAPE_SETTINGS = {"features": "blb,des", "views": 1, "steps": 640, "samples": 3000, "mining": 0.05}
SHAPE_WINDOWS = {"star": (56, 56), "bottle": (40, 72), "swan": (60, 52)}
COMMON_SETTINGS = {"effort": 0.6, "augmentation": 0.5, "n_threads": 1, "progress": False}


def car_scenes() -> list[Scene]:
    folder = data_folder() / "sysu-shape-cars"
    return [
        Scene(
            folder / "images" / name,
            np.array([car["box_xyxy"] for car in cars], float),
            [np.array(car["outline_xy"], float) for car in cars],
        )
        for name, cars in sorted(json.loads((folder / "annotations.json").read_text()).items())
    ]


def backgrounds_without_cars() -> list[Path]:
    """Only the VOC photos have been screened for cars."""
    folder = data_folder() / "backgrounds"
    with open(folder / "index.csv", newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["file"].startswith("voc")]
    return [folder / row["file"] for row in rows if "car" not in row["voc_classes"].split()]


def shape_scenes(shape: str, seeds: range) -> list[Scene]:
    drawn = [deformed_shapes.scene(shape, seed) for seed in seeds]
    return [Scene(image, np.array([[*o.min(axis=0), *o.max(axis=0)]]), [o]) for image, o in drawn]


def trained(
    scenes: Sequence[Scene], file: Path | None, **settings: Any
) -> tuple[boostlocal.Detector, str]:
    """A detector that saw only the boxes, and the CPU seconds that it took."""
    if file and file.exists():
        return boostlocal.load(file), "loaded"
    start = time.process_time()
    dataset = boostlocal.Dataset.from_arrays([s.image for s in scenes], [s.xyxy for s in scenes])
    detector = boostlocal.train(dataset, **COMMON_SETTINGS, **settings)
    if file:
        detector.save(file)
    return detector, f"{time.process_time() - start:.0f}"


def methods_for(detector: boostlocal.Detector, training: Sequence[Scene]) -> dict[str, Callable]:
    usual = mean_outline(training)

    def traced(**options: float) -> Callable[[Hit], Any]:
        return lambda hit: detector.outlines(hit.image, hit.found, **options)[0].boundary

    return {
        "box": lambda hit: hit.found.xyxy[0, [[0, 1], [2, 1], [2, 3], [0, 3]]],
        "mean outline": lambda hit: hit.found.xyxy[0, :2] + usual * hit.found.xywh[0, 2:],
        "ridges": lambda hit: detector.outlines(hit.image, hit.found)[0].points(),
        "boundary, snap=0": traced(snap=0),
        "boundary": traced(),
        "boundary, snap=1": traced(snap=1),
    }


def rows_for(
    name: str, training: Sequence[Scene], test: Sequence[Scene], asked: Any, **settings: Any
) -> Iterator[list[object]]:
    stem = name.replace(",", "-")
    detector, seconds = trained(training, asked.models and asked.models / f"{stem}.blm", **settings)
    found = [detector.detect(scene.image, threshold=-math.inf, n_threads=1) for scene in test]
    average_precision, hits = correct_detections(test, found)
    lead = [name, seconds, average_precision, f"{len(hits)} of {sum(len(s.xyxy) for s in test)}"]
    for method, outline_of in methods_for(detector, training).items():
        coverage, precision = mean_score(hits, outline_of, closed=method != "ridges")
        yield [*lead, method, coverage, precision, (coverage + precision) / 2]
        lead = [""] * len(lead)
    if asked.pictures:
        sheet = sheet_of(detector, hits, photos=not asked.without_photos)
        sheet.save(asked.pictures / f"outlines-{stem}.jpg", quality=80, subsampling=0)


def car_rows(asked: Any) -> Iterator[list[object]]:
    scenes, negatives = car_scenes(), backgrounds_without_cars()
    for features in asked.names or CAR_FEATURES:
        settings = CAR_SETTINGS | {"features": features, "negatives": negatives}
        yield from rows_for(features, scenes[::2], scenes[1::2], asked, **settings)


def shape_rows(asked: Any) -> Iterator[list[object]]:
    for shape in asked.names or SHAPE_WINDOWS:
        training, test = shape_scenes(shape, range(300)), shape_scenes(shape, range(1000, 1100))
        settings = SHAPE_SETTINGS | {
            "window": SHAPE_WINDOWS[shape],
            "mirror": False,
            "refine": True,
        }
        yield from rows_for(shape, training, test, asked, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["cars", "shapes"])
    parser.add_argument("names", nargs="*", help="lists of features for cars, or shapes")
    parser.add_argument("--models", type=Path, help="keep the models here, and reuse them")
    parser.add_argument("--pictures", type=Path, help="draw the best, middle and worst here")
    parser.add_argument("--without-photos", action="store_true", help="draw on plain grey")
    asked = parser.parse_args()
    for folder in filter(None, (asked.models, asked.pictures)):
        folder.mkdir(parents=True, exist_ok=True)
    header = ["Model", "CPU s", "AP", "Correct", "Outline", "Coverage", "Precision", "Mean"]
    print_table(header, (car_rows if asked.data == "cars" else shape_rows)(asked))


if __name__ == "__main__":
    main()
