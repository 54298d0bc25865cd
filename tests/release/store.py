"""Stores a small file of every kind that users can have, with its outputs, in a version's folder.

Run it once for each release, with that release installed: `python tests/release/store.py`.
It keeps any file that is already there, and records the outputs of every model in the folder,
also of one that was put there by hand, such as `0.1.0/format-1.blm`.
"""

import pickle
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from outputs import opened, outputs_of, train_on_crops
from PIL import Image

import boostlocal
from boostlocal.shapes import scene

FOLDER = Path(__file__).parent / boostlocal.__version__
TINY = {"steps": 12, "samples": 400, "effort": 0.1, "mining": 0.003, "progress": False}
TAIL = {"steps": 10, "head_steps": 6}
DETECTORS = {
    "signs": {},
    "binary-codes": {"features": "lab,lbp,bbp", "booster": "discrete", "colour": False},
    "mapped-tail": TAIL
    | {"features": "blb,hog,lbp-histogram", "learners": "linear", "mapping": "chm"}
    | {"booster": "logitboost", "criterion": "geb"},
    "hierarchy": TAIL | {"features": "blb,hog,covariance,cohog", "learners": "hierarchical"},
    "hierarchy-sum": TAIL | {"features": "blb,hog,colbp", "learners": "hierarchical-sum"},
    "concatenated": TAIL | {"features": "blb,edge-hog,cohaar", "learners": "concatenated"},
    "intersection-kernel": TAIL | {"features": "blb,edge-hog-cells", "learners": "hik-svm"},
    "haar-trees": {"features": "haar", "learners": "tree"},
    "haar-stumps": {"features": "haar", "learners": "stump", "angles": (0, 15)},
    "edges": {"features": "blb,def", "steps": 14, "head_steps": 6, "window": (32, 32)},
    "edges-in-sets": {"features": "blb,des", "steps": 14, "head_steps": 6, "window": (32, 32)},
}


def scenes(count):
    return [scene(seed, size=(160, 120)) for seed in range(count)]


def train_signs(**settings):
    images, boxes = zip(*scenes(14), strict=True)
    return boostlocal.train(
        boostlocal.Dataset.from_arrays(images, boxes, "sign"), **TINY | settings
    )


def train_labels_and_views():
    """Upright and overturned signs, each in two shapes of box."""
    images, boxes, labels = [], [], []
    for number, (image, xyxy) in enumerate(scenes(24)):
        if number % 2:
            image, xyxy = image[::-1], xyxy[:, [0, 3, 2, 1]] * (1, -1, 1, -1) + (0, 120, 0, 120)
        if number % 4 > 1:
            image, xyxy = image.repeat(2, axis=1), xyxy * (2, 1, 2, 1)
        images.append(image)
        boxes.append(xyxy)
        labels.append("céder" if number % 2 else "warning")
    data = boostlocal.Dataset.from_arrays(images, boxes, labels)
    return boostlocal.train(data, views=2, refine=True, **TINY)


def labelled_crops(seeds):
    """Upright, overturned and absent signs, with their classes and their brightness."""
    crops = []
    for seed in seeds:
        image, (box,) = scene(seed, signs=1, size=(100, 100))
        sign = Image.fromarray(image).resize((24, 24), box=tuple(box))
        crops += [np.asarray(sign), np.asarray(sign)[::-1], image[:24, :24]]
    return np.array(crops), ["up", "down", "none"] * len(seeds), np.mean(crops, axis=(1, 2, 3))


def opencv_xml(kind):
    """A cascade in OpenCV's format: three lenient stages of random stumps."""
    rng, stages, features = np.random.default_rng(0), "", ""
    for stage in range(3):
        stumps = ""
        for index in range(4 * stage, 4 * stage + 4):
            x, y, w, h = *rng.integers(0, 8, 2), *rng.integers(2, 5, 2)
            if kind == "LBP":
                split = " ".join(map(str, rng.integers(-(2**31), 2**31, 8)))
                features += f"<_><rect>{x} {y} {w} {h}</rect></_>\n"
            else:
                split = f"{rng.normal(0, 0.01):.4f}"
                rects = f"<_>{x + 8} {y} {w} {2 * h} -1</_><_>{x + 8} {y} {w} {h} 2</_>"
                features += f"<_><rects>{rects}</rects><tilted>{index % 2}</tilted></_>\n"
            left, right = rng.uniform(0.3, 1, 2).round(3)
            stumps += (
                f"<_><internalNodes>0 -1 {index} {split}</internalNodes>"
                f"<leafValues>{left} {-right}</leafValues></_>\n"
            )
        stages += (
            f"<_><stageThreshold>-0.2</stageThreshold>"
            f"<weakClassifiers>\n{stumps}</weakClassifiers></_>\n"
        )
    return (
        '<?xml version="1.0"?>\n<opencv_storage><cascade><stageType>BOOST</stageType>\n'
        f"<featureType>{kind}</featureType><width>20</width><height>20</height>\n"
        f"<featureParams><maxCatCount>{256 * (kind == 'LBP')}</maxCatCount></featureParams>\n"
        f"<stages>\n{stages}</stages><features>\n{features}</features></cascade></opencv_storage>\n"
    )


def missing(name):
    return None if (FOLDER / name).exists() else FOLDER / name


def store_inputs():
    if path := missing("scene.png"):
        Image.fromarray(scene(100, size=(160, 120))[0]).save(path)
    if path := missing("crops.npy"):
        np.save(path, labelled_crops(range(100, 106))[0])


def store_detectors():
    for name, settings in DETECTORS.items():
        if path := missing(f"{name}.blm"):
            train_signs(**settings).save(path)
    if path := missing("labels-and-views.blm"):
        train_labels_and_views().save(path)
    for kind in ("HAAR", "LBP"):
        if path := missing(f"opencv-{kind.lower()}.blm"):
            path.with_suffix(".xml").write_text(opencv_xml(kind))
            boostlocal.load(path.with_suffix(".xml")).save(path)
    if path := missing("labels-and-views.pickle"):
        path.write_bytes(pickle.dumps(opened(path.with_suffix(".blm"))))


def store_estimators():
    crops, classes, brightness = labelled_crops(range(20))
    classifier, regressor = boostlocal.BoostedClassifier, boostlocal.BoostedRegressor
    tiny = {"steps": 3, "effort": 0.1}
    for name, estimator, targets in (
        ("classifier", classifier(**tiny), classes),
        (
            "classifier-of-two",
            classifier(("blb", "hog"), mapping="him", booster="real", mirror=True, **tiny),
            [int(name == "up") for name in classes],
        ),
        ("regressor", regressor(**tiny), brightness),
    ):
        if path := missing(f"{name}.blm"):
            estimator.fit(crops, targets).save(path)
            path.with_suffix(".pickle").write_bytes(pickle.dumps(estimator))


def store_checkpoint():
    if path := missing("unfinished.ckpt"):
        with mock.patch.object(Path, "unlink"):  # A finished run would delete its checkpoint.
            train_on_crops(FOLDER, checkpoint=path, output=FOLDER / "finished.blm")


def store_outputs():
    for model in sorted(FOLDER.glob("*.blm")):
        if path := missing(f"{model.stem}.npz"):
            np.savez_compressed(path, **outputs_of(opened(model), FOLDER, model.stem))


if __name__ == "__main__":
    print("Storing files of", boostlocal.__file__, file=sys.stderr)
    FOLDER.mkdir(exist_ok=True)
    store_inputs()
    store_detectors()
    store_estimators()
    store_checkpoint()
    store_outputs()
