"""Chapter 3.1 of the thesis: LBP, LAB and BLB, with and without the structure penalty.

Each gets the same budget on UIUC cars. Convergence is the share of the windows of held-out
backgrounds that are still alive after some steps; every cascade gives up the same share of
held-out cars by then.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from cars import equal_error_rates, train_cars
from common import print_table

FEATURES = {"LBP": "lbp,lbp-16-1,lbp-16-2", "LAB": "lab", "BLB": "blb"}
BUDGET = {"steps": 128, "samples": 4000, "mining": 0.2}
STEPS = (8, 32, 128)


def rows(seeds: int) -> Iterator[list[object]]:
    for name, features in FEATURES.items():
        for penalty, criterion in (("no", "z"), ("yes", "structure")):
            detectors = [
                train_cars(features=features, criterion=criterion, seed=seed, **BUDGET)
                for seed in range(seeds)
            ]
            alive = [np.interp(STEPS, *d.model.cascades[0].survival.T) for d in detectors]
            rates = np.median([equal_error_rates(d) for d in detectors], axis=0).tolist()
            yield [name, penalty, *rates, *(f"{share:.2%}" for share in np.median(alive, axis=0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    header = ["Feature", "Penalty", "Single scale", "Multi-scale"]
    print_table(header + [f"Alive after {n}" for n in STEPS], rows(parser.parse_args().seeds))
