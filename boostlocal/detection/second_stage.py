"""Turns the windows that a cascade proposes into labelled detections."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import non_maximum_suppression, sides
from boostlocal.detection.candidates import Candidates, least_to_scan, propose
from boostlocal.detection.detections import Detections
from boostlocal.detection.looks import LookRunner
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.suppression import merged, softly_suppressed, voted
from boostlocal.model import BOX_OUTPUTS, SecondStage

_HOPELESS = -5.0  # Under these log-odds, a box is not worth even a low score.
_EARLIER_LOGITS = 0.35  # The weight of the earlier looks in the running mean of label logits.
_SECOND_LABEL_SHARE = 0.3  # With this probability, a box also gets a label from another group.
_LARGEST_LOG_ODDS = 30.0
# A detection with this chance of being right scores 1. F1 peaks at a chance of half the best F1.
_OPERATING_CHANCE = 0.35
SCORE_OF_EVEN_ODDS = 1 / _OPERATING_CHANCE - 1


class SecondStageRunner:
    """A second stage made ready to run. It is safe to share between threads."""

    def __init__(self, stage: SecondStage) -> None:
        self.stage = stage
        self._looks = [LookRunner(look) for look in stage.looks]
        self._labels, self._groups = np.array(stage.labels), np.array(stage.groups)

    def search(
        self,
        scanners: Sequence[Scanner],
        channels: Bytes,
        sizes: tuple[float | None, float | None],
        threads: int,
        factor: float = 1.0,
    ) -> Detections:
        """Both stages on one image, which `channels` hold scaled by `factor`.

        `sizes` bound the shorter side of the corrected boxes.
        """
        found = self.decide(self.candidates(scanners, channels, factor, sizes[0], threads))
        if sizes == (None, None):
            return found
        shorter = sides(found.xyxy).min(axis=1)
        return found[(shorter >= (sizes[0] or 0)) & (shorter <= (sizes[1] or math.inf))]

    def candidates(
        self,
        scanners: Sequence[Scanner],
        channels: Bytes,
        factor: float,
        min_size: float | None = None,
        threads: int = 1,
    ) -> Candidates:
        """What `search` decides about."""
        leasts = [factor * least_to_scan(one, min_size, self.stage.size_slack) for one in scanners]
        # Large windows are few, and suppress smaller ones. Leaving them out would change scores.
        octaves, found = propose(scanners, channels, [(one, None) for one in leasts], threads)
        return self.examine(octaves, found._replace(xyxy=found.xyxy / factor), factor, threads)

    def unread_octaves(self, scanners: Sequence[Scanner], min_size: float | None) -> int:
        """How often an image can be halved, and still fill every window that is cut from it."""
        finest = max(max(look.window) / look.context for look in self.stage.looks)
        spare = min(
            least_to_scan(one, min_size, self.stage.size_slack)
            / max(finest, min(one.cascade.box[2:]))
            for one in scanners
        )
        return max(math.floor(math.log2(spare)), 0)

    def examine(
        self,
        octaves: Sequence[Bytes],
        found: Candidates,
        factor: float = 1.0,
        threads: int = 1,
        in_place: bool = False,
    ) -> Candidates:
        """Take the candidates through the looks, until one finds them unlikely.

        The first look rejects those. A later one lets them leave, and its log-odds stand in for
        the remaining looks'. Unless they stay `in_place`, looks move them, and like ones merge.
        """
        labels, last = self._looks[-1].look.output_count - BOX_OUTPUTS, len(self._looks) - 1
        none = np.empty((0, 4)), np.empty((0, last + 2)), np.empty(0, int), np.empty((0, labels))
        finished = [Candidates(*none)]
        for number, runner in enumerate(self._looks):
            if not len(found.xyxy):
                break
            run = runner.run_once if in_place else runner.run
            xyxy, outputs = run(octaves, found.xyxy, factor, threads)
            log_odds, logits = outputs[:, 0], outputs[:, BOX_OUTPUTS:]
            evidence = np.concatenate([found.evidence, outputs[:, :1]], axis=1)
            if found.label_logits.size:
                logits = logits + _EARLIER_LOGITS * (found.label_logits - logits)
            found = Candidates(found.xyxy if in_place else xyxy, evidence, found.views, logits)
            least = runner.look.threshold if number == 0 < last else _HOPELESS
            # Merging keeps this order, so the likely boxes always come first.
            order = (-log_odds).argsort(kind="stable")
            found = found.take(order[: np.count_nonzero(log_odds >= least)])
            if number == last:
                finished.append(found)
                break
            found = found if in_place else merged(found)
            likely = np.count_nonzero(found.evidence[:, -1] >= runner.look.threshold)
            if likely < len(found.xyxy):
                found, leaving = found.take(slice(likely)), found.take(slice(likely, None))
                columns = np.minimum(np.arange(last + 2), number + 1)  # Repeats the last one.
                finished.append(leaving._replace(evidence=leaving.evidence[:, columns]))
        return Candidates.joined(finished)

    def search_windows(
        self,
        scanners: Sequence[Scanner],
        channels: Bytes,
        sizes: tuple[float | None, float | None],
        threads: int,
    ) -> Detections:
        """As `judge`, for every window of these sizes that passes a cascade."""
        octaves, windows = propose(scanners, channels, [sizes] * len(scanners), threads, overlap=1)
        return self.judge(octaves, windows, threads)

    def judge(self, octaves: Sequence[Bytes], found: Candidates, threads: int = 1) -> Detections:
        """The windows that no look rejects, unmoved, with their log-odds and likeliest labels."""
        found = self.examine(octaves, found, threads=threads, in_place=True)
        labels = self._labels[self._shares(found).argmax(axis=1)]
        return Detections(
            found.xyxy, self._log_odds(found), labels, np.zeros(len(labels)), found.views
        )

    def decide(self, found: Candidates) -> Detections:
        """Score and label the candidates, and keep one for each object."""
        stage, log_odds = self.stage, self._log_odds(found)
        order = (-log_odds).argsort(kind="stable")
        parts = []
        for labels, rows, votes in self._by_group(found, order):
            xyxy = found.xyxy.take(rows, 0)
            clusters = non_maximum_suppression(xyxy, stage.overlap, stage.containment)
            means = voted(np.concatenate([xyxy, votes], axis=1), log_odds[rows], clusters)
            rows, xyxy, votes = rows[clusters.kept], means[:, :4], means[:, 4:]
            chances = softly_suppressed(xyxy, sigmoid(log_odds[rows]), stage)
            scores, angles = _as_scores(chances * votes.max(axis=1)), np.zeros(len(rows))
            best = labels[votes.argmax(axis=1)]
            parts.append(Detections(xyxy, scores, best, angles, found.views[rows]))
        return Detections.joined(parts)

    def across_angles(self, found: Detections, count: float) -> Detections:
        """Keep one detection for each object, of those that `count` distinct angles gave."""
        stage, found = self.stage, found[(-found.scores).argsort(kind="stable")]
        # More angles bring more false alarms but no more objects, so they share the odds.
        scores, kept = found.scores / count, np.zeros(len(found), bool)
        for group in set(stage.groups):
            rows = np.flatnonzero(np.isin(found.labels, self._labels[self._groups == group]))
            clusters = non_maximum_suppression(found.xyxy[rows], stage.overlap, stage.containment)
            rows = rows[clusters.kept]
            before = scores[rows] / (scores[rows] + SCORE_OF_EVEN_ODDS)
            after = softly_suppressed(found.xyxy[rows], before, stage, found.angles[rows])
            kept[rows], doubted = True, after < before
            scores[rows[doubted]] = _as_scores(after[doubted])
        return replace(found, scores=scores)[kept]

    def _by_group(self, found: Candidates, order: Array) -> Iterator[tuple[Array, Array, Floats]]:
        """Each group's labels, its candidates in this order, and their shares of those labels."""
        shares = self._shares(found).take(order, 0)
        if not any(self.stage.groups):
            yield self._labels, order, shares
            return
        best_groups = self._groups[shares.argmax(axis=1)]
        for group in range(max(self.stage.groups) + 1):
            own = shares[:, self._groups == group]
            totals = own.sum(axis=1)
            rows = np.flatnonzero((best_groups == group) | (totals > _SECOND_LABEL_SHARE))
            yield self._labels[self._groups == group], order[rows], own[rows] / totals[rows, None]

    def _log_odds(self, found: Candidates) -> Floats:
        return self.stage.bias + (found.evidence * self.stage.weights).sum(axis=1)

    def _shares(self, found: Candidates) -> Floats:
        """Each label's probability, given that there is an object."""
        several = len(self._labels) > 1
        return softmax(found.label_logits) if several else np.ones((len(found.xyxy), 1))


def _as_scores(chances: Floats) -> Floats:
    chances = np.minimum(chances, 1 - 1e-12)
    return chances / (1 - chances) * SCORE_OF_EVEN_ODDS


def sigmoid(log_odds: Array) -> Array:
    return 1 / (
        1 + np.exp(-np.minimum(np.maximum(log_odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS))
    )


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
