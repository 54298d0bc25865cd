"""UIUC cars with default settings, for three seeds."""

import argparse
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from common import data_folder, print_table
from scoring import recall_at_equal_precision, uiuc_cars

import boostlocal


def train_cars(**settings: Any) -> boostlocal.Detector:
    crops = data_folder() / "uiuc-cars" / "TrainImages"
    negatives = [crops / "neg", data_folder() / "backgrounds" / "cs143"]
    return boostlocal.train(crops / "pos", negatives=negatives, progress=False, **settings)


def equal_error_rates(detector: boostlocal.Detector) -> list[float]:
    curves = (
        uiuc_cars(detector, data_folder(), many, threshold=-math.inf) for many in (False, True)
    )
    return [recall_at_equal_precision(curve) for curve in curves]


def rows(features: str, seeds: int) -> Iterator[list[object]]:
    results = []
    for seed in range(seeds):
        start = time.perf_counter()
        detector = train_cars(features=features, seed=seed)
        seconds = time.perf_counter() - start
        results.append([*equal_error_rates(detector), seconds])
        yield [seed, *results[-1][:2], round(seconds)]
    single, multi, seconds = np.median(results, axis=0).tolist()
    yield ["Median", single, multi, round(seconds)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", default="blb")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print_table(
        ["Seed", "Single scale", "Multi-scale", "Seconds"],
        rows(arguments.features, arguments.seeds),
    )
