"""Trains the pedestrian detector on INRIA, and reports it under the per-window protocol.

A binary cascade rejects nearly all windows in the vector kernel. A tail of rich features is then
boosted on what gets through, starting from zero: the head knows the training people too well for
its scores to show which are hard. The detector adds the two scores.
"""

import argparse
import math
import sys
from dataclasses import replace
from pathlib import Path

import inria
import numpy as np
from common import print_table
from crops import MARGIN, boosted, cut, jittered
from PIL import Image

import boostlocal
from boostlocal.boosting import Method, Samples
from boostlocal.io.dataset import as_backgrounds
from boostlocal.io.images import ImageLike
from boostlocal.model import Cascade, Model, Scan, Stage
from boostlocal.parallel.threads import map_threads, thread_count
from boostlocal.plugin import Context, Weak, Windows, evaluator_of
from boostlocal.training.calibration import calibrated
from boostlocal.training.plan import plan_for
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget

HEAD = inria.GEOMETRY | {
    "features": "blb",
    "colour": True,
    "steps": 320,
    "samples": 12_000,
    "mining": 0.5,
    "augmentation": 0.5,
    "tilt": 5.0,
    "recall_loss": 0.02,
    "scale_factor": 1.12,
    "refine": False,
}
_RICH = "hog,lbp-histogram,cohog,cohaar,covariance"
# Features, mapping and steps between two searches for negatives. The cheap ones come first.
TAIL = [("hog,lbp-histogram", "chm", 40), *[(_RICH, None, 64)] * 3]
MINING_SCAN = Scan(step=3, scale_factor=HEAD["scale_factor"])
FINAL_SCAN = Scan(step=4, scale_factor=1.18, overhang=0.12)
_EFFORT = 0.75
_COPIES = 6
_FIRST_NEGATIVES, _MORE_NEGATIVES = 14_000, 4000
_SMALLEST_NEGATIVE = 30
_GREY_EVERY = 8  # So that the head does not come to rely on colour.
# The share of background windows that enter the tail, and the share that may reach its end.
_ENTERING, _FINISHING = 0.05, 0.001
_HALVING_STEPS = 3.5
_HELD_OUT_EVERY = 6
_CROPS_AT_ONCE = 512


def train(split: inria.Split, seed: int, threads: int) -> boostlocal.Detector:
    partly_grey = replace(
        split, people=_partly_grey(split.people), scenes=_partly_grey(split.scenes)
    )
    head = partly_grey.train(seed=seed, n_threads=threads, **HEAD).model
    model = with_tail(head, split, np.random.default_rng(seed), threads)
    return boostlocal.Detector(_with_operating_point(model, split, threads))


def with_tail(head: Model, split: inria.Split, rng: np.random.Generator, threads: int) -> Model:
    scenes, unseen = inria.without_every(_HELD_OUT_EVERY, split.scenes)
    scenes += inria.backgrounds()[1::2]
    pass_rates = _PassRates(head.cascades[0], unseen)
    cascade, weaks, negatives = head.cascades[0], [], []
    for features, mapping, steps in TAIL:
        print(f"Tail: {steps} steps of {features}", file=sys.stderr)
        count = _MORE_NEGATIVES if weaks else _FIRST_NEGATIVES
        negatives.append(_mined(cascade, scenes, count, rng, threads))
        people = jittered(split.people, _COPIES, rng)
        samples = Samples(np.concatenate([people, *negatives]), MARGIN, threads, budget=3 << 30)
        labels = np.where(np.arange(len(samples)) < len(people), 1, -1).astype(np.int8)
        plain = Windows.of_crops(people[::8], MARGIN)
        context = Context(samples.size, (0, 0, *samples.size), rng, positives=plain)
        method = Method.named(features, mapping=mapping)
        rounds = boosted(
            method, samples, labels, context, weaks, steps, effort=_EFFORT, threads=threads
        )
        weaks += [weak for weak, _ in rounds]
        cascade = pass_rates.cascade(weaks)
        del samples, rounds
    scan = {"step": FINAL_SCAN.step, "scale_factor": FINAL_SCAN.scale_factor}
    record = {**head.training, **scan, "tail": TAIL}
    return Model((pass_rates.cascade(_cheapest_first(weaks)),), FINAL_SCAN, training=record)


def _cheapest_first(weaks: list[Weak]) -> list[Weak]:
    """Put off the costly steps of each part of the tail, until fewer windows are alive."""
    parts = np.repeat(range(len(TAIL)), [steps for _, _, steps in TAIL])
    costs = np.array([weak.features[0].cost for weak in weaks])
    # Boosting found the most useful ones first, so a step's place counts too.
    return [weaks[i] for i in np.lexsort((costs * (np.arange(len(weaks)) + 8), parts))]


def _with_operating_point(model: Model, split: inria.Split, threads: int) -> Model:
    """Calibrate on the half of the general backgrounds from which neither part has learnt."""
    people = boostlocal.Dataset.from_crops(split.people, "person", box=inria.PERSON)
    dataset = people + as_backgrounds(inria.backgrounds()[::2])
    settings = Settings.chosen("balanced", HEAD)
    plan = plan_for(dataset, people.labels, settings, settings.method())
    return calibrated(model, plan, settings, threads, TimeBudget(None))


class _PassRates:
    """Sets the tail's thresholds so that the windows of unseen scenes thin out at a fixed rate."""

    def __init__(self, head: Cascade, photos: list[Path]) -> None:
        detector = boostlocal.Detector(Model((head,), MINING_SCAN))
        scans = [inria.scan(detector, path) for path in photos]
        self._count = sum(windows for _, windows in scans)
        scores = np.concatenate([found.scores for found, _ in scans])
        threshold = self._threshold(_ENTERING, scores)
        last = replace(head.stages[-1], threshold=threshold)
        self._head = replace(head, stages=(*head.stages[:-1], last), weight=1.0)
        self._scores = scores[scores >= threshold]
        pairs = zip(photos, scans, strict=True)
        crops = [cut(path, found.xyxy[found.scores >= threshold]) for path, (found, _) in pairs]
        self._parts = np.array_split(np.concatenate(crops), len(self._scores) // _CROPS_AT_ONCE + 1)

    def cascade(self, weaks: list[Weak]) -> Cascade:
        evaluate = evaluator_of(weaks)
        outputs = np.hstack([evaluate(Windows.of_crops(part, MARGIN)) for part in self._parts])
        shares = np.maximum(
            _ENTERING / (1 + np.arange(1, len(weaks) + 1) / _HALVING_STEPS), _FINISHING
        )
        stages = [
            Stage((weak,), self._threshold(share, self._scores + sums))
            for weak, share, sums in zip(weaks, shares, outputs.cumsum(axis=0), strict=True)
        ]
        return replace(self._head, stages=(*self._head.stages, *stages), floor=stages[-1].threshold)

    def _threshold(self, share: float, scores: np.ndarray) -> float:
        return float(max(inria.threshold_at(share, scores, self._count), scores.min()))


def _mined(
    cascade: Cascade, scenes: list[Path], count: int, rng: np.random.Generator, threads: int
) -> np.ndarray:
    """Windows that pass the cascade, drawn with a leaning to high scores."""
    detector = boostlocal.Detector(Model((cascade,), MINING_SCAN))
    smallest = _SMALLEST_NEGATIVE * MINING_SCAN.scale_factor ** rng.random()

    def scan(path: Path) -> boostlocal.Detections:
        return detector.detect(path, min_size=smallest, merge=False, n_threads=1)

    found = map_threads(scan, scenes, threads)
    keys = [one.scores / 2 + rng.gumbel(size=len(one)) for one in found]
    threshold = np.sort(np.concatenate(keys))[-count:][0]
    chosen = zip(scenes, found, keys, strict=True)
    return np.concatenate([cut(path, one.xyxy[key >= threshold]) for path, one, key in chosen])


def _partly_grey(images: list) -> list[ImageLike]:
    def grey(image: ImageLike) -> np.ndarray:
        opened = Image.open(image) if isinstance(image, Path) else Image.fromarray(image)
        return np.array(opened.convert("L"))

    return [image if i % _GREY_EVERY else grey(image) for i, image in enumerate(images)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("-o", "--output", type=Path, metavar="MODEL", help="train, and save here")
    given.add_argument("--score", type=Path, metavar="MODEL", help="only report this model")
    parser.add_argument("--validation", action="store_true", help="leave the test data alone")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    if arguments.output and not arguments.output.parent.is_dir():
        parser.error(f"there is no folder {arguments.output.parent} to save the model in")
    split = inria.split(arguments.validation)
    if arguments.output:
        train(split, arguments.seed, thread_count(arguments.threads)).save(arguments.output)
    rates = (1e-5, 1e-4, 1e-3)
    found = split.detection_rates(boostlocal.load(arguments.output or arguments.score), rates)
    rows = ((f"1e{math.log10(rate):.0f}", share) for rate, share in zip(rates, found, strict=True))
    print_table(["False positives per window", "People found"], rows)


if __name__ == "__main__":
    main()
