"""Finds hard negatives by running the cascade so far over the backgrounds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import areas, intersections, iou
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.window_batches import cut_patches
from boostlocal.io.photos import Photo
from boostlocal.parallel.workers import Workers
from boostlocal.training.augment import augment_background, mix_colours, wrong_colours
from boostlocal.training.image_cache import ImageCache

# Work is counted in windows of the fused scan, never in seconds, so that one seed gives one model.
USUAL_WORK = 250e6
_WORK_OF_A_DRAW = 100_000
_WORK_OF_A_TAIL_WINDOW = 60
_MOST_WINDOWS_OF_A_DRAW = 600_000
_TASKS_OF_A_BATCH = 8
_WORK_OF_A_BATCH = 100e6
_FIRST_TAIL_BATCH = 2048
_NEGATIVE_OVERLAP = 0.35


class MinedNegatives(NamedTuple):
    """Negatives and their scores, with counts of the windows scanned and passed to find them."""

    crops: Bytes
    scores: Floats
    windows: float = 0.0
    passed: float = 0.0
    work: float = 0.0
    draws: int = 0

    @classmethod
    def total(cls, parts: Sequence["MinedNegatives"]) -> "MinedNegatives":
        crops, scores, *counts = zip(*parts, strict=True)
        return cls(np.concatenate(crops), np.concatenate(scores), *map(sum, counts))

    def hardest(self, count: int) -> "MinedNegatives":
        rows = np.argsort(-self.scores, kind="stable")[:count]
        return self._replace(crops=self.crops[rows], scores=self.scores[rows])


class _Request(NamedTuple):
    """What to take from each draw: up to `quota` windows that score at least `cutoff`."""

    scanner: Scanner
    images: ImageCache
    labels: Sequence[str]
    recolours: bool
    halo: int
    quota: int
    hardest_first: bool
    cutoff: float = -math.inf


class _Draw(NamedTuple):
    """One background photo, with the seed of all that is random in mining it."""

    photo: Photo
    seed: tuple[int, ...]
    augmented: bool


@dataclass(frozen=True)
class Miner:
    """Draws from an endless, seeded series of backgrounds.

    The first pass shows each photo as it is. Later passes augment it, since a cascade soon
    rejects all that it has seen. Objects with one of the `labels` are no background.
    """

    photos: Sequence[Photo]
    images: ImageCache
    halo: int
    workers: Workers
    seed: tuple[int, ...]
    labels: Sequence[str]
    recolours: bool

    @property
    def most_oversampling(self) -> float:
        """Less in labelled photos, whose very hardest windows are mostly unlabelled objects."""
        labelled = any(len(photo.xyxy) and not photo.is_crop for photo in self.photos)
        return 8 if labelled else 30

    def mine(
        self,
        scanner: Scanner,
        wanted: int,
        oversampling: float,
        first_draw: int,
        work: float,
        out_of_time: Callable[[], bool],
    ) -> MinedNegatives:
        """Keep the hardest `wanted` of `oversampling` times as many, if work and time allow."""
        quota = max(wanted // int(np.clip(2 * len(self.photos), 64, 512)), 8)
        request = _Request(
            scanner, self.images, self.labels, self.recolours, self.halo, quota, oversampling > 1
        )
        parts: list[MinedNegatives] = []
        draws, size = 0, 1
        while True:
            numbers = first_draw + draws + np.arange(_TASKS_OF_A_BATCH * size).reshape(-1, size)
            tasks = [[self._draw(number) for number in row] for row in numbers.tolist()]
            parts += self.workers.map(partial(_mine_all, request), tasks)
            done = MinedNegatives.total(parts).hardest(wanted)
            count, draws, parts = len(done.scores), done.draws, [done]
            lacking = max(wanted / max(count, 1), wanted * oversampling / max(done.passed, 1)) - 1
            if lacking <= 0 or done.work >= work or (count and out_of_time()):
                return done
            if count == wanted:
                request = request._replace(cutoff=done.scores[-1])
            affordable = min(work - done.work, _WORK_OF_A_BATCH) / done.work
            size = math.ceil(min(lacking, affordable) * draws / _TASKS_OF_A_BATCH)

    def _draw(self, number: int) -> _Draw:
        cycle, position = divmod(number, len(self.photos))
        photo = self.photos[position]
        # A correction shows look-alikes, which a flip or other tones could make true objects.
        return _Draw(photo, (*self.seed, number), augmented=cycle > 0 and not photo.is_correction)


def _mine_all(request: _Request, draws: list[_Draw]) -> MinedNegatives:
    return MinedNegatives.total([_mine_one(request, draw) for draw in draws])


def _mine_one(request: _Request, draw: _Draw) -> MinedNegatives:
    scanner, images, labels, recolours, halo, quota, hardest_first, cutoff = request
    rng, cascade, photo = np.random.default_rng(draw.seed), scanner.cascade, draw.photo
    size = (cascade.window[0] + 2 * halo, cascade.window[1] + 2 * halo)
    channels, factor = images.read(photo)
    own = np.isin(photo.labels, labels) | photo.ignored
    objects, ignored = photo.xyxy[own] * factor, photo.ignored[own]
    if photo.is_crop:  # Side by side, the ends of two objects can look like one.
        beside = objects + (channels.shape[2], 0) * 2
        channels, objects, ignored = (
            np.tile(channels, 2),
            np.vstack([objects, beside]),
            np.tile(ignored, 2),
        )
    if draw.augmented:
        channels, objects = augment_background(channels, objects, rng)
    if recolours and not np.array_equal(matrix := wrong_colours(1, rng), [np.eye(3)]):
        channels = mix_colours(channels[None], matrix)[0]

    # Sizes below the model's own give more negatives, but enlarged ones are unnaturally smooth.
    unit = min(cascade.box[2:])
    usual = cascade.min_size * factor
    smallest = min(usual, max(usual / 2, unit)) if len(objects) else min(usual, unit)
    smallest *= scanner.scan.scale_factor ** rng.uniform(-0.5, 0.5)
    plan = scanner.plan((channels.shape[2], channels.shape[1]), smallest, None)
    if not len(plan.tiles):
        nothing = np.empty((0, len(channels), *size[::-1]), np.uint8)
        return MinedNegatives(nothing, np.empty(0), work=_WORK_OF_A_DRAW, draws=1)
    tiles = rng.permutation(plan.tiles)
    sizes = tiles[:, 3].astype(np.int64) * tiles[:, 4]
    within = np.cumsum(sizes) - sizes < _MOST_WINDOWS_OF_A_DRAW
    octaves = pixels.octaves_of(channels, plan.last_octave)
    hits = scanner.fused.scan(octaves, plan, tiles[within])

    found: list[Hits] = []
    tried = 0
    shuffled = rng.permutation(len(hits.score))
    enough = math.inf if hardest_first and not scanner.plugin_stages else quota
    while tried < len(shuffled) and sum(len(part.score) for part in found) < enough:
        batch = hits.take(shuffled[tried : 8 * tried + _FIRST_TAIL_BATCH])
        tried += len(batch.score)
        batch = batch.take(_clear_of(objects, ignored, scanner, plan, batch, channels))
        found.append(scanner.plugin_stages.finish(octaves, plan, batch))
    passed = Hits.joined(found)
    rows = np.flatnonzero(passed.score >= cutoff)
    if hardest_first:
        rows = rows[np.argsort(-passed.score[rows], kind="stable")]
    chosen = passed.take(rows[:quota])
    corners = np.column_stack([chosen.x, chosen.y]) - halo
    windows = float(sizes[within].sum())
    return MinedNegatives(
        cut_patches(octaves, plan, chosen.level, corners, size),
        chosen.score,
        windows,
        len(passed.score) * len(shuffled) / max(tried, 1),
        _WORK_OF_A_DRAW + windows + _WORK_OF_A_TAIL_WINDOW * tried * bool(scanner.plugin_stages),
        draws=1,
    )


def _clear_of(
    objects: Floats, ignored: Array, scanner: Scanner, plan: Plan, hits: Hits, channels: Bytes
) -> Array:
    """Which windows are surely not on an object."""
    if not len(objects):
        return np.ones(len(hits.score), bool)
    limits = np.tile(channels.shape[:0:-1], 2)
    boxes = scanner.rules.boxes(scanner.cascade, plan, hits).clip(0, limits)
    in_crowd = intersections(boxes, objects[ignored]) > _NEGATIVE_OVERLAP * areas(boxes)[:, None]
    return (iou(boxes, objects).max(axis=1) < _NEGATIVE_OVERLAP) & ~in_crowd.any(axis=1)
