"""Makes a cascade a source of proposals: how many it passes, and how soon it rejects the rest."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection.candidates import propose
from boostlocal.detection.scanner import Scanner
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Scan
from boostlocal.parallel.threads import map_threads
from boostlocal.training import augment
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.thresholds import RecallSchedule

# The mean number of proposals in a photo. They set a threshold, so no single photo meets a cap.
_FOR_EACH_PHOTO, _FOR_EACH_OBJECT, _FOR_EACH_WINDOW = 60, 5, 1 / 3000
_MORE_FOR_TRAINING = 2
_PHOTOS_TO_COUNT_IN, _WINDOWS_TO_COUNT_IN = (16, 200), 3e6
_PRUNING_LOSS = 0.02
_FEWEST_TO_PRUNE_BY = 200
_ENOUGH_IOU = 0.35  # From here, a look can move a box onto its object.
_SCANS, _MOST_SCANNED_WINDOWS = 300, 1e8


class Proposals(NamedTuple):
    """Boxes in the photos of a list: the place of each one's photo, and its score."""

    photos: Array
    xyxy: Floats
    scores: Floats

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array | slice) -> "Proposals":
        return Proposals(*(column[rows] for column in self))

    def best(self, count: int) -> "Proposals":
        return self.take(np.argsort(-self.scores, kind="stable")[:count])


class Proposer(NamedTuple):
    """Cascades as the model will have them, and as they propose more boxes for training."""

    cascades: tuple[Cascade, ...]
    lenient: tuple[Cascade, ...]
    recall: float


def proposer_of(
    cascades: Sequence[Cascade],
    outputs: Sequence[Array],
    photos: Sequence[Photo],
    labels: Sequence[str],
    scan: Scan,
    images: ImageCache,
    threads: int,
    factor: float,
) -> Proposer:
    """Raise the thresholds of finished cascades, by what they find in some photos.

    `outputs` holds, for each cascade, its weak classifiers' outputs on held-out positives.
    They will propose `factor` times the usual number of boxes.
    """
    affordable = _WINDOWS_TO_COUNT_IN / _mean_windows(cascades[0], photos, scan, images)
    photos = photos[: int(np.clip(affordable, *_PHOTOS_TO_COUNT_IN))]
    raw = [replace(cascade, floor=0.0, weight=1.0) for cascade in cascades]
    found, windows = _scan(raw, photos, scan, images, 1, threads)
    truths = [photo.xyxy[photo.is_object(labels)] for photo in photos]
    objects = sum(map(len, truths))
    usual = _FOR_EACH_PHOTO * len(photos) + _FOR_EACH_OBJECT * objects + _FOR_EACH_WINDOW * windows
    wanted = max(factor * usual, 1)
    # However few boxes the model is to propose, its looks need many false ones to learn from.
    for_training = _MORE_FOR_TRAINING * max(wanted, math.sqrt(factor) * usual)
    found = found.best(len(found.scores))
    ranked = found.scores

    def pruned_to(count: float) -> tuple[Cascade, ...]:
        cutoff = ranked[int(count)] if count < len(ranked) else -math.inf
        weight = 1 / max(float(ranked[: int(count)].std()), 0.1) if len(ranked) else 1.0
        return tuple(_pruned(*pair, cutoff, weight) for pair in zip(cascades, outputs, strict=True))

    best = found.take(slice(int(wanted)))
    reached = sum(
        len(set(overlapping_pairs(truth, best.xyxy[best.photos == place], _ENOUGH_IOU).first))
        for place, truth in enumerate(truths)
    )
    recall = reached / objects if objects else 1.0
    return Proposer(pruned_to(wanted), pruned_to(for_training), recall)


def training_proposals(
    proposer: Proposer,
    photos: Sequence[Photo],
    scan: Scan,
    images: ImageCache,
    threads: int,
    hurry: bool,
) -> Proposals:
    """What the lenient cascades propose. Few photos are scanned several times, on other windows."""
    affordable = _MOST_SCANNED_WINDOWS / _mean_windows(proposer.lenient[0], photos, scan, images)
    passes = int(np.clip(round(min(_SCANS, affordable) / len(photos)), 1, 1 if hurry else 8))
    return _scan(proposer.lenient, photos, scan, images, passes, threads)[0]


def _mean_windows(
    cascade: Cascade, photos: Sequence[Photo], scan: Scan, images: ImageCache
) -> float:
    """About how many windows a photo has, judged by the first few."""
    plan, counts = Scanner(cascade, scan).plan, []
    for channels, factor in map(images.read, photos[:8]):
        size = channels.shape[2], channels.shape[1]
        counts.append(plan(size, cascade.min_size * factor, None).window_count)
    return max(float(np.mean(counts)), 1)


def _scan(
    cascades: Sequence[Cascade],
    photos: Sequence[Photo],
    scan: Scan,
    images: ImageCache,
    passes: int,
    threads: int,
) -> tuple[Proposals, int]:
    """Each later pass shifts the levels, and every second one mirrors. Also counts the windows."""
    scanners = [Scanner(cascade, scan) for cascade in cascades]

    def scan_one(job: int) -> tuple[Array, Floats, Floats, int]:
        place, turn = divmod(job, passes)
        channels, factor = images.read(photos[place])
        shift = factor * scan.scale_factor ** (turn / passes)
        sizes = [(cascade.min_size * shift, None) for cascade in cascades]
        shown = np.ascontiguousarray(channels[..., ::-1]) if turn % 2 else channels
        found = propose(scanners, shown, sizes)[1]
        xyxy = augment.mirror(channels, found.xyxy)[1] if turn % 2 else found.xyxy
        windows = scanners[0].plan((shown.shape[2], shown.shape[1]), *sizes[0]).window_count
        return np.full(len(xyxy), place), xyxy / factor, found.evidence[:, 0], windows

    *columns, windows = zip(
        *map_threads(scan_one, range(passes * len(photos)), threads), strict=True
    )
    return Proposals(*map(np.concatenate, columns)), sum(windows)


def _pruned(cascade: Cascade, outputs: Array, cutoff: float, weight: float) -> Cascade:
    """Reject as early as the positives that end above `cutoff` allow: direct backward pruning."""
    totals = outputs.sum(axis=0)
    count = max(np.count_nonzero(totals >= cutoff), _FEWEST_TO_PRUNE_BY)
    passing = outputs[:, np.argsort(-totals, kind="stable")[:count]]
    recall = RecallSchedule(passing.shape[1], 100, len(outputs), _PRUNING_LOSS)
    # With few positives near the cutoff, their lowest scores say little about where it lies.
    spare = max(passing.sum(axis=0).min() - max(cutoff, cascade.floor), 0)
    depths = np.arange(1, len(outputs) + 1) / len(outputs)
    least = np.array([recall.advance(row) for row in passing]) - spare * np.sqrt(depths)
    least[-1] = cutoff
    stages = tuple(
        replace(stage, threshold=round(max(stage.threshold, bound), 3))
        for stage, bound in zip(cascade.stages, least.tolist(), strict=True)
    )
    return replace(cascade, stages=stages, floor=stages[-1].threshold, weight=weight)
