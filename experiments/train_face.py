"""The recipe of the built-in face model: faces in whole photos, FairFace crops and backgrounds."""

import argparse
import csv
import zipfile
from dataclasses import replace
from itertools import cycle

import numpy as np
from common import data_folder
from PIL import Image

import boostlocal
from boostlocal.core.boxes import centres, sides

RECIPE = {
    "looks": 3,
    "window": (22, 22),
    "margin": 0.05,
    "min_size": 22,
    "views": 1,
    "mirror": True,
    "tilt": 16,
    "steps": 256,
    "samples": 30_000,
    "effort": 1.0,
    "mining": 0.4,
    "shrinkage": 0.5,
    "augmentation": 0.8,
    "recall_loss": 0.08,
    "scale_factor": 1.35,
    "look_effort": 4,
    "proposals": 0.17,
    "size_slack": 1,
}
CROPS_TO_LEARN_FROM = 6000  # More would crowd out the turned and the hidden faces.
_SHRUNK_SIDES = (64, 64, 64, 64, 24, 16)  # Some crops are made coarse, as distant faces are.
# The model's box is FairFace's square. These take a labelled box to it, in shares of its height,
# and are the medians by which the eyes and mouths of frontal faces then agree.
_SIDE, _DROP = 0.97, 0.08


def fairface() -> list[tuple[np.ndarray, dict[str, str]]]:
    """Each crop with its row of labels. Those after `CROPS_TO_LEARN_FROM` are never learnt from."""
    folder = data_folder() / "fairface"
    with open(folder / "index.csv", newline="") as index:
        rows = list(csv.DictReader(index))
    with zipfile.ZipFile(folder / "fairface_train_64.zip") as archive:
        return [(np.array(Image.open(archive.open(row["file"]))), row) for row in rows]


def faces_in_photos() -> boostlocal.Dataset:
    photos = []
    for photo in boostlocal.Dataset.read(data_folder() / "faces-wild" / "labels.csv"):
        heights = sides(photo.xyxy)[:, 1:]
        middles, half = centres(photo.xyxy) + heights * (0, _DROP), heights * _SIDE / 2
        photos.append(replace(photo, xyxy=np.hstack([middles - half, middles + half])))
    return boostlocal.Dataset(tuple(photos))


def train(**options: object) -> boostlocal.Detector:
    crops = [
        Image.fromarray(crop).resize((side, side))
        for (crop, _), side in zip(fairface()[:CROPS_TO_LEARN_FROM], cycle(_SHRUNK_SIDES))
    ]
    data = faces_in_photos() + boostlocal.Dataset.from_crops(crops, "face")
    return boostlocal.train(data, negatives=data_folder() / "backgrounds", **RECIPE | options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", required=True, help="the model file to write")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    train(output=arguments.output, n_threads=arguments.threads)
