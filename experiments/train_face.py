"""The recipe of the built-in face model: faces in whole photos, FairFace crops and backgrounds."""

import argparse
import csv
import zipfile
from dataclasses import replace
from itertools import cycle

import hard_faces
import numpy as np
from common import data_folder
from PIL import Image

import boostlocal
from boostlocal.core.boxes import centres, sides
from boostlocal.io.dataset import as_backgrounds
from boostlocal.io.photos import Photo

RECIPE = {
    "window": (24, 24),
    "margin": 0.25,
    "min_size": 20.6,  # The second level is then just under 30 pixels.
    "scale_factor": 1.45,
    "views": 1,
    "mirror": True,
    "tilt": 16,
    "augmentation": 0.35,
    "steps": 256,
    "samples": 150_000,
    "effort": 4.0,
    "mining": 0.6,
    "shrinkage": 0.7,
    "recall_loss": 0.12,
    "proposals": 0.4,
    "strictness": 1.7,
    "false_alarms": 0.02,
    "size_slack": 1,
    "looks": 3,
    "look_learner": "wide-network",
    "look_effort": 3,
    "look_rounds": 1,
    "look_context": 1.25,
}
CROPS_TO_LEARN_FROM = 7000
_SHRUNK_SIDES = (64, 64, 64, 32)  # Some crops are made coarse, as distant faces are.
# The model's box is FairFace's square. These take a labelled box to it, in shares of its height,
# and are the medians by which the eyes and mouths of frontal faces then agree.
_SIDE, _DROP = 0.97, 0.08
_TONES = hard_faces.blurred, hard_faces.dim, hard_faces.harsh, hard_faces.printed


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


def photos_with_hard_copies() -> list[Photo]:
    """Each photo also comes in other tones, and with a face hidden or cut off."""
    photos, rng = list(faces_in_photos()), np.random.default_rng(0)
    tones = cycle([hard_faces.blurred, *_TONES])  # Blur is the commonest, so it comes twice.
    parts = cycle([hard_faces.cut_off, hard_faces.hidden])
    return photos + [
        replace(change(photo, rng), original=photo.image)
        for photo in photos
        for change in (next(tones), next(parts))
    ]


def backgrounds_with_hard_copies() -> list[Photo]:
    """Without such copies, blur, shade, ink or filling a small image would mean a face."""
    photos, rng = list(as_backgrounds(data_folder() / "backgrounds")), np.random.default_rng(1)
    changes = cycle([hard_faces.drawn, *_TONES])
    copies = [next(changes)(photo, rng) for photo in photos]
    pieces = [hard_faces.piece_of(photo, rng) for photo in photos + copies]
    copies += pieces + [
        change(photo, rng)
        for change in (hard_faces.enlarged, hard_faces.shrunk)
        for photo in photos
    ]
    return photos + [
        replace(copy, original=photo.image) for copy, photo in zip(copies, cycle(photos))
    ]


def crops() -> list[Photo]:
    """A ninth of them are drawn, and as many have each of the other tones."""
    images = [
        Image.fromarray(crop).resize((side, side))
        for (crop, _), side in zip(fairface()[:CROPS_TO_LEARN_FROM], cycle(_SHRUNK_SIDES))
    ]
    photos, rng = list(boostlocal.Dataset.from_crops(images, "face")), np.random.default_rng(2)
    for first, change in enumerate([hard_faces.drawn, *_TONES]):
        photos[first::9] = [change(photo, rng) for photo in photos[first::9]]
    return photos


def train(**options: object) -> boostlocal.Detector:
    photos = *photos_with_hard_copies(), *backgrounds_with_hard_copies(), *crops()
    return boostlocal.train(boostlocal.Dataset(photos), **RECIPE | options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", required=True, help="the model file to write")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    train(output=arguments.output, n_threads=arguments.threads)
