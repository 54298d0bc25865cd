"""The recipe of the built-in person model: people in PASCAL VOC's photos, and INRIA's crops."""

import argparse

import inria
from common import data_folder

import boostlocal

RECIPE = {
    "window": (24, 54),
    "margin": 0.22,  # The box is then 37.5 pixels tall, so INRIA's stride is three whole pixels.
    "views": 1,
    "mirror": True,
    "tilt": 8,
    "colour": True,
    "min_size": 25,
    "steps": 384,
    "samples": 24_000,
    "effort": 1.0,
    "mining": 0.3,
    "shrinkage": 0.5,
    "augmentation": 0.6,
    "recall_loss": 0.01,
    "scale_factor": 1.4,
    "look_effort": 1.7,
    "proposals": 2,
    "strictness": 1,
}
_BODY = (29.5, 30.5, 37, 99)  # Narrower than INRIA's customary box, as the other photos' boxes are.


def train(photos: boostlocal.Dataset, split: inria.Split, **options: object) -> boostlocal.Detector:
    data = photos + boostlocal.Dataset.from_crops(split.people, "person", box=_BODY)
    # The general backgrounds are grey. Many of them would leave little to learn of colour.
    scenes = split.scenes + inria.backgrounds()[::8]
    return boostlocal.train(data, negatives=scenes, **RECIPE | options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", required=True, help="the model file to write")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    people = boostlocal.Dataset.read(data_folder() / "objects" / "people" / "train")
    train(people, inria.split(), output=arguments.output, n_threads=arguments.threads)
