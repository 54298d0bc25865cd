"""The labelled objects of one view, from which any number of augmented windows are drawn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.io.photos import Photo
from boostlocal.parallel.threads import map_threads
from boostlocal.training.augment import Augmentation, distorted, random_affines
from boostlocal.training.crop_weights import weight_of_a_crop
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.views import View

_BUDGET = 400 << 20
_FINEST_RATIO = 1.5  # Patches keep from 1.5 to 3 of their own pixels for each window pixel.
_CROPS_AT_ONCE = 512


class _Patch(NamedTuple):
    channels: Bytes
    centre: Floats
    ratio: float
    is_crop: bool


class Positives:
    """Each object with its surroundings, at a little more than the window's resolution."""

    def __init__(
        self, photos: Sequence[Photo], view: View, halo: int, images: ImageCache, threads: int
    ) -> None:
        self._view, self._threads = view, threads
        self._shape = (1 + 2 * images.colour, view.window[1] + 2 * halo, view.window[0] + 2 * halo)
        self._reach = 0.65 * math.hypot(*self._shape[1:])
        photos = [photo for photo in photos if len(view.boxes_in(photo))]
        # Photos are padded as a scan pads them, by repeating the edge. Crops are padded by
        # reflection, since the scene went on beyond their edges.
        self._reflect = all(photo.is_crop for photo in photos)
        patches: list[_Patch] = []
        for start in range(0, len(photos), _CROPS_AT_ONCE // 8):
            some = photos[start : start + _CROPS_AT_ONCE // 8]
            cut = map_threads(lambda photo: self._cut(photo, images), some, threads)
            patches += [patch for of_photo in cut for patch in of_photo]
            if len(patches) * patches[0].channels.nbytes > _BUDGET:
                break
        self.photo_count = min(len(photos), start + _CROPS_AT_ONCE // 8)
        self._pixels = np.concatenate([patch.channels.ravel() for patch in patches])
        sizes = np.array([patch.channels.size for patch in patches])
        sides = [patch.channels.shape[:0:-1] for patch in patches]
        self._layouts = np.column_stack([np.cumsum(sizes) - sizes, sides])
        self._centres = np.array([patch.centre for patch in patches])
        self._ratios = np.array([patch.ratio for patch in patches])
        self._in_crops = np.array([patch.is_crop for patch in patches])

    def __len__(self) -> int:
        return len(self._ratios)

    def plain(self, most: int) -> Bytes:
        """Up to `most` of the objects as they were labelled."""
        rows = np.arange(min(most, len(self)))
        return self._warp(rows, np.tile(np.eye(2, 3), (len(rows), 1, 1)), np.full(len(rows), 0.2))

    def augmented(
        self, count: int, augmentation: Augmentation, clutter: Bytes, rng: np.random.Generator
    ) -> Bytes:
        """Windows that use the objects about equally often. `clutter` serves to hide parts."""
        rows = rng.permutation(len(self))
        if (weight := weight_of_a_crop(self._in_crops)) < 1:
            rows = rows[~self._in_crops[rows] | (rng.random(len(rows)) < weight)]
        rows = np.resize(rows, count)
        starts = range(0, count, _CROPS_AT_ONCE)

        def draw(job: tuple[int, np.random.Generator]) -> Bytes:
            some, own = rows[job[0] : job[0] + _CROPS_AT_ONCE], job[1]
            affines, blurs = random_affines(len(some), augmentation, own)
            crops = self._warp(some, affines, blurs)
            return distorted(crops, augmentation, clutter, own)

        jobs = list(zip(starts, rng.spawn(len(starts)), strict=True))
        return np.concatenate(map_threads(draw, jobs, self._threads))

    def _warp(self, rows: Array, poses: Floats, blurs: Floats) -> Bytes:
        """Poses act about the window's centre, and blurs are in window pixels."""
        ratios = self._ratios[rows]
        matrices = poses * ratios[:, None, None]
        middle = np.array(self._shape[:0:-1]) / 2
        matrices[:, :, 2] += self._centres[rows] - (matrices[:, :, :2] * middle).sum(axis=2)
        return pixels.warp_many(
            self._pixels, self._layouts[rows], matrices, self._shape, blurs * ratios, self._reflect
        )

    def _cut(self, photo: Photo, images: ImageCache) -> list[_Patch]:
        channels, factor = images.read(photo)
        patches = []
        for box in self._view.boxes_in(photo) * factor:
            centre, size = (box[:2] + box[2:]) / 2, np.array(channels.shape[:0:-1])
            ratio = math.sqrt(np.prod(box[2:] - box[:2]) / math.prod(self._view.box[2:]))
            low = np.clip(centre - self._reach * ratio, 0, size - 1).astype(int)
            high = np.clip(centre + self._reach * ratio + 2, low + 1, size).astype(int)
            patch = np.ascontiguousarray(channels[:, low[1] : high[1], low[0] : high[0]])
            centre = centre - low
            while ratio >= 2 * _FINEST_RATIO and min(patch.shape[1:]) > 1:
                patch, centre, ratio = pixels.halve(patch), centre / 2, ratio / 2
            patches.append(_Patch(patch, centre, ratio, photo.is_crop))
        return patches
