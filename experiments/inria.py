"""The INRIA person data, its split, and the per-window protocol."""

import csv
import io
import math
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import data_folder
from PIL import Image

import boostlocal
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Scan

PERSON = (27.5, 30, 41, 100)  # In a 96 x 160 crop.
# The 64 x 128 window at half its size, for people from 100 pixels tall.
GEOMETRY = {"window": (32, 64), "margin": 0.14, "min_size": PERSON[2], "colour": False}
_PADDING = np.array([-11.5, -14, 11.5, 14]) / 100  # To the 64 x 128 window, in person heights.
_STRIDE, _SCALE_FACTOR = 8, 1.2


@dataclass(frozen=True)
class Split:
    """Crops of people and photos without any, to learn from and to test on."""

    people: list[np.ndarray]
    scenes: list[Path]
    test_people: list[np.ndarray]
    test_scenes: list[Path]

    def train(self, **settings: object) -> boostlocal.Detector:
        dataset = boostlocal.Dataset.from_crops(self.people, "person", box=PERSON)
        return boostlocal.train(dataset, negatives=self.scenes, **settings)

    def scores(self, detector: boostlocal.Detector) -> tuple[np.ndarray, np.ndarray, int]:
        """The scores of the test people and of false windows, and how many windows were scanned."""
        scans = [scan(detector, path) for path in self.test_scenes]
        return (
            detector.score_crops(with_mirrors(self.test_people), box=PERSON),
            np.concatenate([found.scores for found, _ in scans]),
            sum(windows for _, windows in scans),
        )

    def detection_rates(self, detector: boostlocal.Detector, rates: Sequence[float]) -> list[float]:
        """The share of test crops and their mirrors found at each false-positive rate a window."""
        people, false, windows = self.scores(detector)
        return [float(np.mean(people > threshold_at(rate, false, windows))) for rate in rates]


def threshold_at(rate: float, false: np.ndarray, windows: int) -> float:
    """The score that no more than this share of the windows exceed."""
    allowed = int(rate * windows)
    return np.sort(false)[-1 - allowed] if allowed < len(false) else -math.inf


def windows_around(people: np.ndarray) -> np.ndarray:
    """The padded window around each person's (left, top, right, bottom)."""
    return people + _PADDING * (people[:, 3:] - people[:, 1:2])


def with_mirrors(crops: list[np.ndarray]) -> list[np.ndarray]:
    return [*crops, *(crop[:, ::-1] for crop in crops)]


def split() -> Split:
    """Test on the people of every fifth source photo."""
    folder = data_folder() / "inria-person"
    with zipfile.ZipFile(folder / "train_pos_96x160.zip") as archive:
        crops = {
            Path(name).stem: np.array(Image.open(io.BytesIO(archive.read(name))).convert("RGB"))
            for name in sorted(archive.namelist())
        }
    sources, tested = _without_every(5, sorted({stem[:-1] for stem in crops}))
    scenes, test_scenes = (sorted((folder / f"{part}_neg").iterdir()) for part in ("train", "test"))

    def people_in(names: list[str]) -> list[np.ndarray]:
        return [crop for stem, crop in crops.items() if stem[:-1] in names]

    return Split(people_in(sources), scenes, people_in(tested), test_scenes)


def backgrounds() -> list[Path]:
    """The general backgrounds, less those that list a person."""
    folder = data_folder() / "backgrounds"
    with open(folder / "index.csv", newline="") as index:
        rows = list(csv.DictReader(index))
    return [folder / row["file"] for row in rows if "person" not in row["voc_classes"]]


def _without_every(n: int, items: list) -> tuple[list, list]:
    return [item for i, item in enumerate(items) if i % n], items[::n]


def scan(detector: boostlocal.Detector, path: Path) -> tuple[boostlocal.Detections, int]:
    """The protocol's windows that pass the cascade, and the number of all of them."""
    (cascade,), image = detector.model.cascades, Image.open(path)
    step = _STRIDE * cascade.box[3] / PERSON[3]
    if not math.isclose(step, round(step)):
        raise ValueError(f"the protocol's stride is {step:.2f} of this model's pixels, not whole")
    grid = Scan(step=round(step), scale_factor=_SCALE_FACTOR, overhang=detector.model.scan.overhang)
    found = detector.detect(
        image, min_size=PERSON[2], step=grid.step, scale_factor=grid.scale_factor, merge=False
    )
    scanner = Scanner(cascade, grid)
    plan = scanner.plan(image.size, PERSON[2], None)
    every = scanner.rules.boxes(cascade, plan, plan.windows_of(plan.tiles))

    def inside(xyxy: np.ndarray) -> np.ndarray:
        windows = windows_around(xyxy)
        return ((windows[:, :2] > -0.5) & (windows[:, 2:] < np.add(image.size, 0.5))).all(axis=1)

    return found[inside(found.xyxy)], int(inside(every).sum())
