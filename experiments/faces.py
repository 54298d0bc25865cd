"""The accuracy of a face model on CMU+MIT and FDDB, at its own scan and at others."""

import argparse
from collections.abc import Iterator

from common import print_table
from referee_scores import scores

SCANS = {
    "Default": [],
    "`--step 1`": ["--step", "1"],
    "`--scale-factor 1.3`": ["--scale-factor", "1.3"],
    "`--step 3 --scale-factor 1.3`": ["--step", "3", "--scale-factor", "1.3"],
}
FDDB_IMAGES = 575


def rows(model: str) -> Iterator[list[object]]:
    for name, options in SCANS.items():
        cmu, fddb = (scores(model, benchmark, "--all", *options) for benchmark in ("cmu", "fddb"))
        yield [name, cmu["recall@0fp"], cmu["recall@10fp"], fddb["recall@0.1fppi"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="face")
    model = parser.parse_args().model
    print_table(
        ["Scan", "CMU+MIT, no false", "CMU+MIT, 10 false", "FDDB, 0.1 false per image"], rows(model)
    )
    # The referee's loosest rate is far above ours, so that figure counts every hit.
    own = scores(model, "fddb")
    recall = own["recall@0.35fppi"]
    false = (own["boxes"] - round(recall * own["objects"])) / FDDB_IMAGES
    print(f"\nFDDB at the model's threshold: recall {recall:.3f}, {false:.3f} false per image")
