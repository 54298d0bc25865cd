"""The accuracy of a face model on CMU+MIT and FDDB, at its own scan and at others."""

import argparse
import math
from collections.abc import Iterator
from typing import Any

import scoring
from common import data_folder, print_table

import boostlocal

SCANS: dict[str, dict[str, Any]] = {
    "Default": {},
    "`--step 1`": {"step": 1},
    "`--scale-factor 1.3`": {"scale_factor": 1.3},
    "`--step 3 --scale-factor 1.3`": {"step": 3, "scale_factor": 1.3},
}


def rows(detector: boostlocal.Detector) -> Iterator[list[object]]:
    for name, options in SCANS.items():
        cmu = scoring.cmu_mit(detector, data_folder(), threshold=-math.inf, **options)
        fddb = scoring.fddb(detector, data_folder(), threshold=-math.inf, **options)
        points = [(cmu, 0), (cmu, 10), (fddb, 0.1 * fddb.chances)]
        yield [name, *(scoring.recall_at(curve, false) for curve, false in points)]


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
        f"{false / own.chances:.3f} false per image"
    )
