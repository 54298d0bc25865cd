"""BCCD with default settings: trained on its train split, measured on its test split."""

import time
from collections.abc import Iterator

from common import data_folder, print_table

import boostlocal

CASES = (("WBC", 20), ("WBC", 205), ("Platelets", 205))


def rows() -> Iterator[list[object]]:
    train, test = (
        boostlocal.Dataset.read(data_folder() / "bccd", split=s) for s in ("train", "test")
    )
    for label, count in CASES:
        start = time.perf_counter()
        detector = boostlocal.train(train[:count], label=label, progress=False)
        seconds = round(time.perf_counter() - start)
        result = boostlocal.evaluate(detector, test)
        yield [label, count, result.average_precision, result.f1, result.best_f1, seconds]


if __name__ == "__main__":
    print_table(["Label", "Photos", "Average precision", "F1", "Best F1", "Seconds"], rows())
