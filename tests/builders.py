"""Random models, generated data and comparisons that many tests share."""

import json

import numpy as np
import safetensors.numpy

import boostlocal
from boostlocal.model import Cascade, Model, Scan, Stage
from boostlocal.plugin import Context, Feature, FeatureType, Learner, Weak, find
from boostlocal.shapes import scene

# A short run that gives cascades alone. glyphs.py has one with a second stage.
QUICK = {"looks": 0, "steps": 20, "samples": 500, "effort": 0.2, "mining": 0.02, "progress": False}


def random_cascade(rng, window=(20, 16), kinds=("blb",) * 12, colour=False, threshold=-1.0):
    context = Context(window, (0, 0, *window), rng, colour)
    stages = []
    for name in kinds:
        kind = find(FeatureType, name)
        table = rng.integers(-127, 128, 256).astype(np.int8)
        weak = Weak(
            find(Learner, "table"), (Feature(kind, kind.propose(context, 4)[0]),), {"table": table}
        )
        stages.append(Stage((weak,), threshold))
    return Cascade("thing", window, (1.0, 1.0, window[0] - 2.0, window[1] - 2.0), tuple(stages), 14)


def random_detector(seed=0, **options):
    cascade = random_cascade(np.random.default_rng(seed), **options)
    return boostlocal.Detector(Model((cascade,), Scan(scale_factor=1.4)))


def random_network(rng, input_count, output_count, inner=((3, 5, 16), (1, 9, 16))):
    """A state of `network`. Each inner layer has these numbers of origins, offsets and units."""
    sizes = np.int32([*inner, (1, 7, -(-output_count // 16) * 16)])
    layers, target = [], input_count + 3
    for number, (places, reads, units) in enumerate(sizes.tolist()):
        origins = rng.integers(0, (target - 4) // 2 + 1, places, np.int32)
        offsets = rng.integers(0, target - 3 - origins.max(), reads, np.int32)
        offsets[-1] = target - 4 - origins.max()  # As far as a layer may read.
        weights = rng.integers(-63, 64, 4 * reads * units, np.int8)
        spread = 100 if number < len(inner) else 0.5
        scales = spread * rng.random(units, np.float32) / (5000 * reads**0.5)
        layers.append((origins, offsets, weights, scales, spread * rng.random(units, np.float32)))
        target += places * units
    names = "origins", "offsets", "weights", "scales", "biases"
    parts = dict(zip(names, map(np.concatenate, zip(*layers, strict=True)), strict=True))
    return parts | {"sizes": sizes, "shape": np.int32([input_count, output_count])}


def signs(seeds, **options):
    images, boxes = zip(*(scene(seed, **options) for seed in seeds), strict=True)
    return boostlocal.Dataset.from_arrays(images, boxes, "sign")


def tiny_detector(features, **settings):
    """Three steps on a few small scenes, which is quick with a feature in plain NumPy too."""
    settings = QUICK | {"steps": 3, "samples": 200, "mining": 0.001} | settings
    return boostlocal.train(signs(range(8), size=(100, 90)), features=features, **settings)


def assert_same(first, second):
    for name in ("xyxy", "scores", "labels", "angles"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def opened(content):
    """A model file's body as plain JSON, and its arrays, to be damaged and sealed again."""
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    body = json.loads(header["__metadata__"]["boostlocal"])["body"]
    return body, {name: a.copy() for name, a in safetensors.numpy.load(content).items()}


def places(node):
    """Every (container, key) in a JSON value."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])
