"""The tracker of the thesis (3.2.2): ten weak classifiers, chosen anew in every frame."""

from collections import deque

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.pixels import cut_boxes, to_channels
from boostlocal.plugin import (
    Context,
    Evidence,
    Feature,
    Images,
    Problem,
    Weak,
    Windows,
    evaluator_of,
)
from boostlocal.tracking.poses import Box, Pose, object_size_for

WEAKS = 10
CANDIDATES = 20  # For each weak classifier.
SAMPLES = 50  # Of each class, in each frame.
FRAMES = 3
SIDES = (24, 64)  # Smaller and larger objects are scaled to these.
NEGATIVE_RADIUS, SEARCH_RADIUS = 8, 20  # Negatives lie between these; positives are the nearest.

_SHIFTS = (
    np.mgrid[: 2 * SEARCH_RADIUS + 1, : 2 * SEARCH_RADIUS + 1].reshape(2, -1).T - SEARCH_RADIUS
)
_SHIFTS = _SHIFTS[np.argsort((_SHIFTS**2).sum(axis=1), kind="stable")]  # Nearest first.
_NEAR, _ALL = np.searchsorted(np.hypot(*_SHIFTS.T), (NEGATIVE_RADIUS, SEARCH_RADIUS + 0.01))
_LABELS = np.array([1, -1], np.int8).repeat(SAMPLES)


class ThesisTracker:
    """Keeps the box's size, reads no colour, and takes any feature type."""

    def __init__(self, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> None:
        self._method, self._rng = method, rng
        self._window = object_size_for(box, float(np.clip(np.sqrt(box[2] * box[3]), *SIDES)))
        method.check_window(self._window)
        self._margin = SEARCH_RADIUS + method.halo
        self._pose = Pose.of_box(box, self._window)
        self._recent: deque[tuple[Bytes, Array]] = deque(maxlen=FRAMES)
        self._learn(to_channels(frame, colour=False))

    def update(self, frame: Bytes) -> tuple[Box, float, bool]:
        grey = to_channels(frame, colour=False)
        shifts = _SHIFTS[:_ALL]
        scores = self._evaluate(self._windows(self._patch(grey)[None], shifts[None])).sum(axis=0)
        best = scores >= scores.max()
        moved = self._pose.moved(*shifts[best].mean(axis=0).tolist())
        self._pose = moved.within(frame.shape[1], frame.shape[0])
        score = float(scores.max()) / self._usual_score
        self._learn(grey)
        return self._pose.box(self._window), score, score <= 0

    def correct(self, frame: Bytes, box: Box) -> None:
        self._pose = Pose.of_box(box, self._window)
        self._learn(to_channels(frame, colour=False))

    def _patch(self, grey: Bytes) -> Bytes:
        x, y, width, height = self._pose.box(self._window)
        xyxy = np.array([(x, y, x + width, y + height)])
        return cut_boxes(grey, xyxy, self._window, self._margin)[0]

    def _windows(self, patches: Bytes, shifts: Array) -> Windows:
        """The windows at shifts (patches, count, 2) from the middle of each patch."""
        x, y = (shifts.reshape(-1, 2) + self._margin).T
        index = np.arange(len(patches)).repeat(shifts.shape[1])
        return Windows(Images(patches), index, x, y, self._window)

    def _learn(self, grey: Bytes) -> None:
        negatives = self._rng.choice(_SHIFTS[_NEAR:_ALL], SAMPLES, replace=False)
        self._recent.append((self._patch(grey), np.concatenate([_SHIFTS[:SAMPLES], negatives])))
        windows = self._windows(*map(np.array, zip(*self._recent, strict=True)))
        labels = np.tile(_LABELS, len(self._recent))
        frames = np.arange(len(labels)).reshape(len(self._recent), -1)
        booster, scores = self._method.booster, np.zeros(len(labels))
        candidates = _Candidates(self._method, windows, labels, self._rng)
        weaks = []
        for rows in self._rng.permutation(len(candidates.bins)).reshape(WEAKS, -1):
            problem = Problem(labels, booster.weigh(scores, labels), booster, 1 / len(labels))
            history = [candidates.evidence(rows, problem, samples) for samples in frames]
            weak, outputs = candidates.fit(
                rows[self._method.criterion.rank(history).argmin()], problem
            )
            weaks.append(weak)
            scores += outputs
        self._evaluate = evaluator_of(weaks)
        self._usual_score = max(float(scores[labels > 0].mean()), 1e-6)


class _Candidates:
    """One frame's random features for all its rounds, with their responses on the samples."""

    def __init__(
        self, method: Method, windows: Windows, labels: Array, rng: np.random.Generator
    ) -> None:
        self._method = method
        positives = windows.take(np.flatnonzero(labels > 0))
        context = Context(windows.size, (0, 0, *windows.size), rng, positives=positives)
        targets = method.booster.weigh(np.zeros(len(labels)), labels)
        even = Problem(labels, targets, method.booster, 1 / len(labels))
        self._features: list[tuple[Feature, Array]] = []
        columns, self._bin_count = [], 1
        for kind in method.feature_types:
            parameters = kind.propose(context, -(-WEAKS * CANDIDATES // len(method.feature_types)))
            responses = windows.responses(kind, parameters)
            bins, count = method.learner_for(kind).partition(responses, kind.response, even)
            self._bin_count = max(self._bin_count, count)
            pairs = zip(parameters, responses, strict=True)
            self._features += [(Feature(kind, row), response) for row, response in pairs]
            columns.append((bins, kind.diversity(parameters), kind.cost(parameters)))
        # A feature type may propose a few more or fewer than it was asked for.
        self._kept = np.arange(WEAKS * CANDIDATES) % len(self._features)
        self.bins, self._diversity, self._cost = (
            np.concatenate(column)[self._kept] for column in zip(*columns, strict=True)
        )

    def evidence(self, rows: Array, problem: Problem, samples: Array) -> Evidence:
        """How some candidates do on one frame's samples."""
        bins = self.bins[rows][:, samples]
        facts = (self._diversity[rows], self._cost[rows], 1.0)
        return Evidence(problem.take(samples), bins, self._bin_count, *facts)

    def fit(self, row: int, problem: Problem) -> tuple[Weak, Array]:
        """One candidate as a weak classifier, and its outputs on the samples."""
        feature, responses = self._features[self._kept[row]]
        learner = self._method.learner_for(feature.type)
        state = learner.fit(responses, feature.response, problem)
        return Weak(learner, (feature,), state), learner.predict(state, responses)
