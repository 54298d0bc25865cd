"""The recipe of the built-in face model: FairFace crops and the backgrounds, and nothing else."""

import argparse
import zipfile

import numpy as np
from common import data_folder
from PIL import Image

import boostlocal

RECIPE = {
    "window": (24, 24),
    "scale_factor": 1.2,
    "tilt": 24,
    "augmentation": 0.8,
    "steps": 1880,  # As many as fit in a megabyte.
    "samples": 60_000,
    "mining": 3,
    "shrinkage": 0.35,
    "smoothing": 12,
    "recall_loss": 0.2,
}


def face_crops() -> list[np.ndarray]:
    with zipfile.ZipFile(data_folder() / "fairface" / "fairface_train_64.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        return [np.array(Image.open(archive.open(name))) for name in names]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", required=True, help="the model file to write")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    boostlocal.train(
        face_crops(),
        label="face",
        negatives=data_folder() / "backgrounds",
        checkpoint=f"{arguments.output}.checkpoint",
        n_threads=arguments.threads,
        **RECIPE,
    ).save(arguments.output)
