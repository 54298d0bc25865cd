"""Finds hard negatives by running the cascade so far over the backgrounds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import areas, intersections, overlaps
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.detection.rotation import Turn
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.tail import cut_patches
from boostlocal.detection.workers import Workers
from boostlocal.io.photos import Photo
from boostlocal.training.library import Library

# Work is counted in windows of the fused scan, never in seconds, so that one seed gives one model.
USUAL_WORK = 250e6
_WORK_OF_A_DRAW = 100_000
_WORK_OF_A_TAIL_WINDOW = 60
_MOST_WINDOWS_OF_A_DRAW = 600_000
_TASKS_OF_A_WAVE = 8
_WORK_OF_A_WAVE = 100e6
_FIRST_TAIL_BATCH = 2048
_NEGATIVE_OVERLAP = 0.3


class Harvest(NamedTuple):
    """Negatives, and what was scanned and found on the way to them."""

    crops: list[Bytes]
    windows: float = 0.0
    passed: float = 0.0
    work: float = 0.0
    draws: int = 0

    @classmethod
    def total(cls, parts: Sequence["Harvest"]) -> "Harvest":
        counts = (sum(column) for column in list(zip(*parts, strict=True))[1:])
        return cls([crops for part in parts for crops in part.crops], *counts)

    @property
    def count(self) -> int:
        return sum(map(len, self.crops))


class _Draw(NamedTuple):
    photo: Photo
    seed: tuple[int, ...]
    disguised: bool


@dataclass(frozen=True)
class Miner:
    """Draws from an endless, seeded series of backgrounds.

    The first pass shows each photo as it is. Later ones turn, flip and re-tone it, since a
    cascade soon rejects all that it has seen.
    """

    photos: Sequence[Photo]
    library: Library
    halo: int
    workers: Workers
    seed: tuple[int, ...]

    def mine(
        self, scanner: Scanner, wanted: int, first_draw: int, work: float, late: Callable[[], bool]
    ) -> Harvest:
        """Collect about `wanted` negatives, unless `work` or the time runs out first."""
        quota = max(wanted // int(np.clip(2 * len(self.photos), 64, 512)), 8)
        task = partial(_harvest_all, scanner, self.library, self.halo, quota)
        done, size = Harvest([]), 1
        while done.count < wanted and done.work < work and not (done.count and late()):
            numbers = first_draw + done.draws + np.arange(_TASKS_OF_A_WAVE * size).reshape(-1, size)
            tasks = [[self._draw(number) for number in row] for row in numbers.tolist()]
            done = Harvest.total([done, *self.workers.map(task, tasks)])
            needed = (wanted - done.count) / max(done.count, 1)
            affordable = min(work - done.work, _WORK_OF_A_WAVE) / done.work
            size = max(math.ceil(min(needed, affordable) * done.draws / _TASKS_OF_A_WAVE), 1)
        return done

    def _draw(self, number: int) -> _Draw:
        cycle, position = divmod(number, len(self.photos))
        return _Draw(self.photos[position], (*self.seed, number), disguised=cycle > 0)


def _harvest_all(
    scanner: Scanner, library: Library, halo: int, quota: int, draws: list[_Draw]
) -> Harvest:
    return Harvest.total([_harvest(scanner, library, halo, quota, draw) for draw in draws])


def _harvest(scanner: Scanner, library: Library, halo: int, quota: int, draw: _Draw) -> Harvest:
    rng, cascade, photo = np.random.default_rng(draw.seed), scanner.cascade, draw.photo
    channels, factor = library.read(photo)
    own = (photo.labels == cascade.label) | photo.ignored
    objects, ignored = photo.xyxy[own] * factor, photo.ignored[own]
    if draw.disguised:
        channels, objects = _disguised(channels, objects, rng)

    # Sizes below the model's own give more negatives, but enlarged ones are unnaturally smooth.
    unit = min(cascade.box[2:])
    usual = cascade.min_size * factor
    smallest = min(usual, max(usual / 2, unit)) if len(objects) else min(usual, unit)
    smallest *= scanner.scan.scale_factor ** rng.uniform(-0.5, 0.5)
    plan = scanner.plan((channels.shape[2], channels.shape[1]), smallest, None)
    if not len(plan.tiles):
        return Harvest([], work=_WORK_OF_A_DRAW, draws=1)
    tiles = rng.permutation(plan.tiles)
    sizes = tiles[:, 3].astype(np.int64) * tiles[:, 4]
    within = np.cumsum(sizes) - sizes < _MOST_WINDOWS_OF_A_DRAW
    octaves = pixels.octaves_of(channels, plan.last_octave)
    hits = scanner.head.scan(octaves, plan, tiles[within])

    found, tried = [], 0
    order = rng.permutation(len(hits.score))
    while tried < len(order) and sum(len(part.score) for part in found) < quota:
        batch = hits.take(order[tried : 8 * tried + _FIRST_TAIL_BATCH])
        tried += len(batch.score)
        batch = batch.take(_clear_of(objects, ignored, scanner, plan, batch, channels))
        found.append(scanner.tail.finish(octaves, plan, batch))
    passed = Hits.joined(found)
    chosen = passed.take(np.arange(min(quota, len(passed.score))))
    corners = np.column_stack([chosen.x, chosen.y]) - halo
    size = (cascade.window[0] + 2 * halo, cascade.window[1] + 2 * halo)
    windows = float(sizes[within].sum())
    return Harvest(
        [cut_patches(octaves, plan, chosen.level, corners, size)],
        windows,
        len(passed.score) * len(order) / max(tried, 1),
        _WORK_OF_A_DRAW + windows + _WORK_OF_A_TAIL_WINDOW * tried * bool(scanner.tail),
        draws=1,
    )


def _clear_of(
    objects: Floats, ignored: Array, scanner: Scanner, plan: Plan, hits: Hits, channels: Bytes
) -> Array:
    """Which windows are surely not on an object."""
    if not len(objects):
        return np.ones(len(hits.score), bool)
    limits = np.tile(channels.shape[:0:-1], 2)
    boxes = scanner.style.boxes(scanner.cascade, plan, hits).clip(0, limits)
    in_crowd = intersections(boxes, objects[ignored]) > _NEGATIVE_OVERLAP * areas(boxes)[:, None]
    return (overlaps(boxes, objects) < _NEGATIVE_OVERLAP).all(axis=1) & ~in_crowd.any(axis=1)


def _disguised(channels: Bytes, xyxy: Floats, rng: np.random.Generator) -> tuple[Bytes, Floats]:
    _, height, width = channels.shape
    if rng.random() < 0.5:
        channels, xyxy = (
            channels[:, :, ::-1],
            xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0) * 2,
        )
    if rng.random() < 0.4:
        channels, xyxy = channels[:, ::-1], xyxy[:, [0, 3, 2, 1]] * (1, -1, 1, -1) + (0, height) * 2
    if rng.random() < 0.3:
        channels, xyxy = channels.transpose(0, 2, 1), xyxy[:, [1, 0, 3, 2]]
    channels = channels.copy()
    if not len(xyxy) and rng.random() < 0.5:
        size = (channels.shape[2], channels.shape[1])
        channels = Turn(size, rng.uniform(-30, 30), canvas=size).apply(channels, reflect=True)
    if rng.random() < 0.5:
        levels = np.linspace(0, 1, 256) ** math.exp(rng.uniform(-0.5, 0.5))
        levels = 0.5 + (levels - 0.5) * math.exp(rng.uniform(-0.8, 0.6))
        levels = levels[::-1] if rng.random() < 0.25 else levels
        channels[0] = np.rint(255 * levels.clip(0, 1)).astype(np.uint8).take(channels[0])
    return channels, xyxy
