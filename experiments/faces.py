"""The accuracy of a face model on CMU+MIT and FDDB, and its recall by FairFace's groups."""

import argparse
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scoring
import train_face
from common import data_folder, print_table
from PIL import Image

import boostlocal
from boostlocal.core.boxes import iou

SCANS: dict[str, dict[str, Any]] = {
    "Default": {},
    "`--scale-factor 1.2`": {"scale_factor": 1.2},
}


def rows(detector: boostlocal.Detector) -> Iterator[list[object]]:
    for name, options in SCANS.items():
        cmu = scoring.cmu_mit(detector, data_folder(), threshold=-math.inf, **options)
        fddb = scoring.fddb(detector, data_folder(), threshold=-math.inf, **options)
        points = [(cmu, 0), (cmu, 10), (fddb, 0.1 * fddb.chances)]
        yield [name, *(scoring.recall_at(curve, false) for curve, false in points)]


def recall_by_group(detector: boostlocal.Detector) -> Iterator[list[object]]:
    """The share of the FairFace crops outside the recipe that are found, at an IoU of 0.5."""
    crops, rows = zip(*train_face.fairface()[train_face.CROPS_TO_LEARN_FROM :], strict=True)
    rng = np.random.default_rng(0)
    kinds = crops, [underexposed(crop, rng) for crop in crops]
    found = np.array([[is_found(detector, crop) for crop in kind] for kind in kinds])
    for column in ("race", "gender", "age"):
        groups = np.array([row[column] for row in rows])
        for group in np.unique(groups).tolist():
            own = groups == group
            yield [column, group, own.sum(), *found[:, own].mean(axis=1).tolist()]


def underexposed(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half the side, a quarter of the brightness, and noise: the same for every face."""
    small = np.array(Image.fromarray(crop).reduce(2))
    return np.rint(small / 4 + rng.normal(0, 3, small.shape)).clip(0, 255).astype(np.uint8)


def is_found(detector: boostlocal.Detector, crop: np.ndarray) -> bool:
    return bool((iou(detector.detect(crop).xyxy, np.array([[0.0, 0, *crop.shape]])) >= 0.5).any())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="face")
    detector = boostlocal.load(parser.parse_args().model)
    header = ["Scan", "CMU+MIT, no false", "CMU+MIT, 10 false", "FDDB, 0.1 false per image"]
    print_table(header, rows(detector))
    own = scoring.fddb(detector, data_folder())
    hits, false = own.counts_at(-math.inf)
    print(
        f"\nFDDB at the model's threshold: recall {hits / own.objects:.3f}, "
        f"{false / own.chances:.3f} false per image\n"
    )
    print_table(["By", "Group", "Crops", "Recall", "Underexposed"], recall_by_group(detector))
