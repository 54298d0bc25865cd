"""The accuracy of a person model: on whole photos, and on INRIA's crops for each window."""

import argparse
from dataclasses import replace

import inria
from common import data_folder, print_table

import boostlocal
from boostlocal.io.images import read_channels

_RATES = {"1e-5": 1e-5, "1e-4": 1e-4, "1e-3": 1e-3}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="person")
    detector = boostlocal.load(parser.parse_args().model)
    photos = boostlocal.Dataset.read(data_folder() / "objects" / "people" / "test")
    grey = [replace(photo, image=read_channels(photo.image, False)[0]) for photo in photos]
    rows = []
    for name, test in (("Colour", photos), ("Grey", boostlocal.Dataset(tuple(grey)))):
        result = boostlocal.evaluate(detector, test)
        rows.append([name, result.average_precision, result.precision, result.recall])
    print_table(["Photos", "AP", "Precision", "Recall"], rows)
    print()
    found = inria.split().detection_rates(detector, list(_RATES.values()))
    print_table(["False positives per window", "People found"], zip(_RATES, found, strict=True))
