"""Boosts one method after another on the same samples, so that only the method differs."""

import time
from dataclasses import dataclass
from functools import cache

import inria
import numpy as np
from crops import MARGIN, PERSON_CORNERS, boosted, cut, jittered

from boostlocal import Detector
from boostlocal.boosting import Method, Samples
from boostlocal.io.images import read_channels
from boostlocal.plugin import Context, Windows, evaluator_of

STEPS = 60
RATES = np.geomspace(3e-5, 3e-4, 5)
SMALL_RUN = inria.GEOMETRY | {"samples": 3000, "mining": 0.05, "refine": False, "progress": False}
_CANDIDATES = 18
_NEGATIVES = 5000
_TEST_NEGATIVES = 6000
_COPIES = 2


@dataclass(frozen=True)
class Result:
    """`found` has a row for each seed, with each test person's share of RATES that finds them."""

    found: np.ndarray
    training_time: float
    scan_time: float
    losses: np.ndarray | None = None

    def lead_over(self, other: "Result") -> tuple[float, float]:
        """The lead in points of detection rate, and its standard error over people and seeds."""
        gaps = 100 * (self.found - other.found)
        variances = [gaps.mean(axis=1 - i).var(ddof=1) / gaps.shape[i] for i in (0, 1)]
        return gaps.mean(), np.sqrt(sum(variances))


class Arena:
    """The training people, and the background windows that a short binary cascade lets through."""

    def __init__(self, split: inria.Split, seeds: int) -> None:
        self._split, self._seeds, rng = split, range(seeds), np.random.default_rng(0)
        gate = split.train(steps=64, recall_loss=0.01, **SMALL_RUN)
        people = jittered(split.people, _COPIES, rng)
        negatives, _ = self._hardest(gate, split.scenes, _NEGATIVES)
        self._samples = Samples(np.concatenate([people, negatives]), MARGIN, budget=2 << 30)
        self._labels = np.repeat(np.int8([1, -1]), [len(people), len(negatives)])
        self._positives = Windows.of_crops(people[::8], MARGIN)
        tested = [cut(crop, PERSON_CORNERS) for crop in inria.with_mirrors(split.test_people)]
        negatives, self._window_count = self._hardest(gate, split.test_scenes, _TEST_NEGATIVES)
        self._test = Samples(np.concatenate([*tested, negatives]), MARGIN, budget=2 << 30)
        self.boosted, self.trained = cache(self._boosted), cache(self._trained)

    def _boosted(self, features: str, candidates: int = _CANDIDATES, **names: str) -> Result:
        """STEPS rounds on the shared samples, each trying so many features in all."""
        method = Method.named(features, **names)
        runs = [self._boost(method, candidates, seed) for seed in self._seeds]
        found, *others = map(np.array, zip(*runs, strict=True))
        return Result(found, *(values.mean(axis=0) for values in others))

    def _trained(self, **settings: object) -> Result:
        """Whole soft cascades, for what depends on rejection."""
        runs, photos = [], [read_channels(path, False)[0] for path in self._split.test_scenes[::10]]
        for seed in self._seeds:
            start = time.process_time()
            detector = self._split.train(seed=seed, n_threads=1, **SMALL_RUN | settings)
            middle = time.process_time()
            for photo in photos:
                detector.detect(photo, step=4, n_threads=1)
            times = middle - start, time.process_time() - middle
            runs.append((self._found(*self._split.scores(detector)), *times))
        found, training, scan = map(np.array, zip(*runs, strict=True))
        return Result(found, training.mean(), scan.mean())

    def _boost(self, method: Method, candidates: int, seed: int) -> tuple:
        samples, labels, rng = self._samples, self._labels, np.random.default_rng(seed)
        context = Context(samples.size, (0, 0, *samples.size), rng, positives=self._positives)
        for kind in method.feature_types:  # Planes are shared, so no method is charged for them.
            for batch in (samples, self._test):
                batch.responses(kind, kind.propose(context, 4))
        # The learners that combine types try 18 of each at an effort of 1.
        combining = method.learners and len(method.feature_types) > 1
        effort = 1 if combining else candidates / sum(k.candidates for k in method.feature_types)
        weaks, losses, start = [], [], time.process_time()
        rounds = boosted(
            method, samples, labels, context, [], STEPS, effort=effort, local_searches=0
        )
        for weak, scores in rounds:
            weaks.append(weak)
            losses.append(np.logaddexp(0, -2 * labels * scores).mean())
        middle = time.process_time()
        tested = evaluator_of(weaks)(self._test).sum(axis=0)
        people, false = np.split(tested, [2 * len(self._split.test_people)])
        found = self._found(people, false, self._window_count)
        return found, middle - start, time.process_time() - middle, losses

    def _found(self, people: np.ndarray, false: np.ndarray, windows: int) -> np.ndarray:
        found = [people > inria.threshold_at(rate, false, windows) for rate in RATES]
        return np.reshape(found, (2 * len(RATES), -1)).mean(axis=0)

    def _hardest(self, gate: Detector, scenes: list, count: int) -> tuple[np.ndarray, int]:
        scans = [inria.scan(gate, path) for path in scenes]
        bar = np.sort(np.concatenate([found.scores for found, _ in scans]))[-count:][0]
        crops = [
            cut(path, found.xyxy[found.scores >= bar])
            for path, (found, _) in zip(scenes, scans, strict=True)
        ]
        return np.concatenate(crops), sum(windows for _, windows in scans)
