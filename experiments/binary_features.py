"""Chapter 3.1 of the thesis: LBP, LAB and BLB, with and without the structure penalty.

Each gets the same budget on UIUC cars. Convergence shows in the cascades cut short.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from cars import equal_error_rates, train_cars
from common import print_table

from boostlocal import Detector

FEATURES = {"LBP": "lbp,lbp-16-1,lbp-16-2", "LAB": "lab", "BLB": "blb"}
BUDGET = {"steps": 128, "samples": 4000, "mining": 0.1}
STEPS = (16, 48, 128)


def cut_short(detector: Detector, steps: int) -> Detector:
    (cascade,) = detector.model.cascades
    stages = cascade.stages[:steps]
    short = replace(cascade, stages=stages, floor=stages[-1].threshold, survival=None)
    return Detector(replace(detector.model, cascades=(short,)))


def rows(seeds: int) -> Iterator[list[object]]:
    for name, features in FEATURES.items():
        for penalty, criterion in (("no", "z"), ("yes", "structure")):
            detectors = [
                train_cars(features=features, criterion=criterion, seed=seed, **BUDGET)
                for seed in range(seeds)
            ]
            rates = [[equal_error_rates(cut_short(d, n)) for d in detectors] for n in STEPS]
            yield [name, penalty, *np.mean(rates, axis=(1, 2)).tolist()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    header = ["Feature", "Penalty", *(f"After {n} steps" for n in STEPS)]
    print_table(header, rows(parser.parse_args().seeds))
