"""Turns the windows that a cascade proposes into labelled detections."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import areas, non_maximum_suppression, sides
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection import _looks
from boostlocal.detection.detections import Detections
from boostlocal.detection.looks import LookRunner, last_octave
from boostlocal.detection.scanner import Scanner
from boostlocal.model import BOX_OUTPUTS, Cascade, SecondStage

_PROPOSAL_IOU = 0.45
_SAME_BOX_IOU = 0.72  # Boxes this alike are merged, so the next look sees each object about once.
_HOPELESS = -5.0  # In log-odds.
_FIT_TO_VOTE = 0.55
_EARLIER_LOGITS = 0.35  # The weight of the earlier looks in the running mean of label logits.
_SECOND_LABEL_SHARE = 0.3  # With this probability, a box also gets a label from another group.
_LARGEST_LOG_ODDS = 30.0
# Soft suppression begins at this share of a limit, and takes at most this share of a box's chance.
_SOFT_START, _MOST_DOUBT = 0.55, 0.9
# A detection with this chance of being right scores 1. F1 peaks at a chance of half the best F1.
_OPERATING_CHANCE = 0.35


class Candidates(NamedTuple):
    """Boxes that may hold an object.

    Attributes
    ----------
    evidence : shape (N, 1 + looks so far)
        The cascade's score, then each look's log-odds.
    views
        Which cascade proposed each.
    label_logits : shape (N, labels or 0)
        A running mean over the looks.
    """

    xyxy: Floats
    evidence: Floats
    views: Array
    label_logits: Floats

    @classmethod
    def of(cls, cascade: Cascade, view: int, xyxy: Floats, scores: Floats) -> "Candidates":
        """Windows that have passed a cascade."""
        evidence = (scores[:, None] - cascade.floor) * cascade.weight
        return cls(xyxy, evidence, np.full(len(xyxy), view), np.empty((len(xyxy), 0)))

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array | slice) -> "Candidates":
        xyxy, evidence, views, logits = self
        if isinstance(rows, slice) or rows.dtype == bool:
            return Candidates(xyxy[rows], evidence[rows], views[rows], logits[rows])
        # For whole rows, `take` is several times quicker than indexing.
        return Candidates(
            xyxy.take(rows, 0), evidence.take(rows, 0), views[rows], logits.take(rows, 0)
        )


def propose(
    scanners: Sequence[Scanner],
    channels: Bytes,
    sizes: Sequence[tuple[float | None, float | None]],
    threads: int = 1,
    overlap: float = _PROPOSAL_IOU,
) -> tuple[list[Bytes], Candidates]:
    """The image's octaves, and the locally best windows of each cascade in its range of sizes."""
    image = channels.shape[2], channels.shape[1]
    plans = [scanner.plan(image, *own) for scanner, own in zip(scanners, sizes, strict=True)]
    # Looks cut from the same octaves, whatever range of sizes is scanned.
    needed = last_octave(channels)
    octaves = pixels.octaves_of(channels, max(needed, *(plan.last_octave for plan in plans)))
    parts = []
    for view, (scanner, plan) in enumerate(zip(scanners, plans, strict=True)):
        xyxy, scores = scanner.windows(octaves, plan, threads)
        rows = np.flatnonzero(non_maximum_suppression(xyxy, overlap) == np.arange(len(xyxy)))
        parts.append(Candidates.of(scanner.cascade, view, xyxy[rows], scores[rows]))
    return octaves[: needed + 1], Candidates.joined(parts)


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
    ) -> Detections:
        """Both stages on one image. `sizes` bound the shorter side of the corrected boxes."""
        # Large windows are few, and suppress smaller ones. Leaving them out would change scores.
        scanned = [
            (_least_to_scan(scanner, sizes[0], self.stage.size_slack), None) for scanner in scanners
        ]
        octaves, candidates = propose(scanners, channels, scanned, threads)
        found = self.decide(self.examine(octaves, candidates, threads=threads))
        if sizes == (None, None):
            return found
        shorter = sides(found.xyxy).min(axis=1)
        return found[(shorter >= (sizes[0] or 0)) & (shorter <= (sizes[1] or math.inf))]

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
            least = _HOPELESS if number or not last else runner.look.threshold
            order = (-log_odds).argsort(kind="stable")
            found = found.take(order[: np.count_nonzero(log_odds >= least)])
            if number == last:
                finished.append(found)
                break
            found = found if in_place else _merged(found)
            likely = np.count_nonzero(found.evidence[:, -1] >= runner.look.threshold)
            if likely < len(found.xyxy):
                found, leaving = found.take(slice(likely)), found.take(slice(likely, None))
                columns = np.minimum(np.arange(last + 2), number + 1)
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
        _, windows = propose(scanners, channels, [sizes] * len(scanners), threads, overlap=1)
        return self.judge(channels, windows, threads)

    def judge(self, channels: Bytes, found: Candidates, threads: int = 1) -> Detections:
        """The windows that no look rejects, unmoved, with their log-odds and likeliest labels."""
        octaves = pixels.octaves_of(channels, last_octave(channels))
        found = self.examine(octaves, found, threads=threads, in_place=True)
        labels = self._labels[self._shares(found).argmax(axis=1)]
        return Detections(
            found.xyxy, self._log_odds(found), labels, np.zeros(len(labels)), found.views
        )

    def decide(self, found: Candidates) -> Detections:
        """Score and label the candidates, and keep one for each object."""
        stage, log_odds = self.stage, self._log_odds(found)
        order = (-log_odds).argsort(kind="stable")
        found, log_odds = found.take(order), log_odds[order]
        shares = self._shares(found)
        best_groups = self._groups[shares.argmax(axis=1)]
        parts = []
        for group in range(max(stage.groups) + 1):
            own = shares[:, self._groups == group]
            totals = own.sum(axis=1)
            rows = np.flatnonzero((best_groups == group) | (totals > _SECOND_LABEL_SHARE))
            xyxy, votes = found.xyxy[rows], own[rows] / totals[rows, None]
            leaders = non_maximum_suppression(xyxy, stage.overlap, stage.containment)
            kept = np.flatnonzero(leaders == np.arange(len(rows)))
            means = _voted(np.hstack([xyxy, votes]), log_odds[rows], leaders)[kept]
            rows, votes = rows[kept], means[:, 4:]
            chances = _softly_suppressed(means[:, :4], sigmoid(log_odds[rows]), stage)
            right = np.minimum(chances * votes.max(axis=1), 1 - 1e-12)
            scores = right / (1 - right) * (1 / _OPERATING_CHANCE - 1)
            labels = self._labels[self._groups == group][votes.argmax(axis=1)]
            angles = np.zeros(len(rows))
            parts.append(Detections(means[:, :4], scores, labels, angles, found.views[rows]))
        return Detections.joined(parts)

    def _log_odds(self, found: Candidates) -> Floats:
        return self.stage.bias + (found.evidence * self.stage.weights).sum(axis=1)

    def _shares(self, found: Candidates) -> Floats:
        """Each label's probability, given that there is an object."""
        several = len(self._labels) > 1
        return softmax(found.label_logits) if several else np.ones((len(found.xyxy), 1))


def sigmoid(log_odds: Array) -> Array:
    return 1 / (
        1 + np.exp(-np.minimum(np.maximum(log_odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS))
    )


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _least_to_scan(scanner: Scanner, min_size: float | None, slack: float) -> float | None:
    """A smaller size on the model's own levels, so that the same windows propose each object."""
    if min_size is None:
        return None
    own, factor = scanner.cascade.min_size, scanner.scan.scale_factor
    finest = min(scanner.cascade.box[2:]) / 2
    least = max(min_size / slack, min(min_size, own), finest)
    lowest = math.ceil(math.log(finest / own, factor))
    levels = max(math.floor(math.log(least / own, factor)), lowest)
    return own * factor**levels if levels else None


def _merged(found: Candidates) -> Candidates:
    """One candidate for each cluster of like boxes, with the best evidence of its members."""
    leaders = non_maximum_suppression(found.xyxy, _SAME_BOX_IOU)
    xyxy = _voted(found.xyxy, found.evidence[:, -1], leaders)
    evidence = found.evidence.copy()
    np.maximum.at(evidence, leaders, found.evidence)
    kept = (leaders == np.arange(len(leaders))).nonzero()[0]
    return Candidates(xyxy, evidence, found.views, found.label_logits).take(kept)


def _softly_suppressed(xyxy: Floats, chances: Floats, stage: SecondStage) -> Floats:
    """Lower the chance of a box that a likelier one nearly suppresses, as a likely duplicate."""
    if len(xyxy) < 2:
        return chances
    least = _SOFT_START * min(stage.overlap, stage.containment)
    one, other, share = overlapping_pairs(xyxy, xyxy, least, of_first=True)
    size = areas(xyxy)
    iou = share / (1 + size[other] / size[one] - share)
    nearness = np.maximum(iou / stage.overlap, share / stage.containment) * (one != other)
    doubts = np.zeros(len(xyxy))
    ramp = np.minimum((nearness - _SOFT_START) / (1 - _SOFT_START), 1)
    np.maximum.at(doubts, np.maximum(one, other), ramp * chances[np.minimum(one, other)])
    return chances * (1 - _MOST_DOUBT * doubts)


def _voted(values: Floats, log_odds: Floats, leaders: Array) -> Floats:
    """For each leader's row, the mean values of the boxes that it suppresses and closely fits."""
    means = np.zeros((len(values), values.shape[1] + 1))
    _looks.vote(values, log_odds, leaders, _FIT_TO_VOTE, means)
    return means[:, :-1]
