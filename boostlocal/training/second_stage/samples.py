"""Draws the augmented crops that a look learns from, with their targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.boxes import areas, centres, sides
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection.looks import (
    around,
    last_octave,
    octave_for,
    offsets_between,
    shifted,
    within,
)
from boostlocal.io.photos import Photo
from boostlocal.parallel.threads import map_threads
from boostlocal.training import augment
from boostlocal.training.crop_weights import weight_of_a_crop
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.proposals import Proposals
from boostlocal.training.second_stage.loss import Targets
from boostlocal.training.second_stage.schedule import LookPlan

_ON_OBJECT = 0.3
_SAME_BOX = 0.75
_CROPS_AT_ONCE = 384
_PROPOSAL_JITTER = np.array([0.2, 0.2, 0.24, 0.24])  # In a look's offsets, as is the next.
_OBJECT_JITTER = np.array([5, 5, 5.6, 5.6])
_BLURRED_SHARE, _HIDDEN_SHARE, _SWAPPED_SHARE = 0.2, 0.15, 0.1
_SWAPPED_SHARE_OF_CROPS = 0.4  # A crop has few surroundings of its own.
_RELIT_SHARE, _NOISE = 0.5, 12.0  # A crop has finer pixels than a window, which keep more noise.
_MOST_BLUR, _MOST_SPREAD = 1.3, 1.0  # In octaves, and then in the pixels of that octave.
_REFLECTED_SHARE = 0.4
_EXACT_TILT = 0.2
# Some samples are given a very wrong size, so that an unusual size alone rejects no object.
_WRONG_SIZE_SHARE, _SIZE_NOISE, _WRONG_SIZE_NOISE = 0.25, 0.1, 0.7

Describe = Callable[[Bytes, Floats], Array]


@dataclass(frozen=True)
class Sampler:
    """The labelled photos of a run. `Proposals.photos` are places in `photos`."""

    photos: Sequence[Photo]
    labels: Sequence[str]
    images: ImageCache
    threads: int

    @cached_property
    def objects(self) -> Proposals:
        """The labelled boxes. Their scores make a rare label's likelier to be drawn."""
        places = np.repeat(np.arange(len(self.photos)), [len(xyxy) for xyxy, _ in self._truths])
        xyxy, labels = map(np.concatenate, zip(*self._truths, strict=True))
        weights = self.weights[places]
        return Proposals(places, xyxy, weights * np.bincount(labels, weights)[labels] ** -0.5)

    @cached_property
    def weights(self) -> Floats:
        """How much an object in each photo counts."""
        is_crop = np.array([photo.is_crop for photo in self.photos], bool)
        in_crops = is_crop.repeat([len(xyxy) for xyxy, _ in self._truths])
        return np.where(is_crop, weight_of_a_crop(in_crops), 1.0)

    @cached_property
    def _truths(self) -> list[tuple[Floats, Array]]:
        numbers = {label: number for number, label in enumerate(self.labels)}
        truths = []
        for photo in self.photos:
            own = photo.is_object(self.labels)
            labels = [numbers[label] for label in photo.labels[own].tolist()]
            truths.append((photo.xyxy[own], np.array(labels, np.intp)))
        return truths

    def split(self, proposals: Proposals) -> tuple[Proposals, Proposals]:
        """The proposals that are on an object, and those that are surely on the background."""
        ious, known = np.zeros(len(proposals.photos)), np.zeros(len(proposals.photos), bool)
        for place, rows in by_photo(proposals.photos):
            ious[rows], _, _, known[rows] = self._match(place, proposals.xyxy[rows])
        on_object = ious > _ON_OBJECT
        return proposals.take(known & on_object), proposals.take(known & ~on_object)

    def choose(
        self,
        plan: LookPlan,
        count: int,
        pools: tuple[Proposals, Proposals],
        among: Array,
        shape: Floats | None,
        rng: np.random.Generator,
    ) -> Proposals:
        """Boxes in the photos marked by `among`: jittered proposals, by score, and objects.

        Objects take the `shape`, of area 1, if the look will see only boxes of that shape.
        """
        parts = []
        for pool, share in zip(pools, plan.shares, strict=True):
            some = _drawn(pool, among, int(share * count), rng)
            jitter = rng.normal(size=some.xyxy.shape) * _PROPOSAL_JITTER
            parts.append(some._replace(xyxy=shifted(some.xyxy, jitter)))
        some = _drawn(self.objects, among, count - sum(len(part.photos) for part in parts), rng)
        xyxy = some.xyxy
        if shape is not None:
            xyxy = around(centres(xyxy), np.sqrt(areas(xyxy))[:, None] * shape)
        spreads = plan.jitter * _OBJECT_JITTER * rng.uniform(0.3, 1.5, (len(xyxy), 1))
        parts.append(some._replace(xyxy=shifted(xyxy, rng.normal(size=xyxy.shape) * spreads)))
        return Proposals.joined(parts)

    def draw(
        self,
        boxes: Proposals,
        crop: tuple[Size, int, float],
        augmentation: augment.Augmentation,
        describe: Describe,
        rng: np.random.Generator,
        clip: bool = True,
    ) -> tuple[Array, Targets]:
        """What `describe` makes of each box's crop and sides, and the targets, in photo order.

        `crop` is the window, its halo and its context. Boxes of unknown truth are left out.
        """
        boxes = boxes.take(np.argsort(boxes.photos, kind="stable"))

        def draw_from(job: tuple[int, np.random.Generator]) -> tuple[Array, ...]:
            some, own = boxes.take(slice(job[0], job[0] + _CROPS_AT_ONCE)), job[1]
            parts = [
                self._cut(place, some.xyxy[rows], crop, augmentation, own, clip)
                for place, rows in by_photo(some.photos)
            ]
            crops, box_sides, swap_shares, *targets = map(np.concatenate, zip(*parts, strict=True))
            if not len(crops):
                return ()
            if strength := augmentation.strength:
                ious, offsets, _, exactness = targets
                swapped = own.random(len(crops)) < swap_shares * strength
                # Background gets a like seam, around some other sample's box.
                moves = np.where(ious[:, None] > _ON_OBJECT, offsets, own.permutation(offsets))
                unit = np.tile([-1.0, -1, 1, 1], (len(crops), 1)) * (0.53 / crop[2])
                augment.swap_surroundings(crops, 0.5 + shifted(unit, moves), swapped, own)
                exactness[swapped] = 0
                hidden = own.random(len(crops)) < _HIDDEN_SHARE * strength
                augment.occlude(crops, crops[:, :, ::-1], hidden, own)
                crops = augment.recoloured(crops, ious > _ON_OBJECT, augmentation, own)
                lit = own.random(len(crops)) < _RELIT_SHARE
                crops[lit, 0] = augment.relit(crops[lit, 0], strength, _NOISE, own)
            wrong = own.random((len(crops), 1)) < _WRONG_SIZE_SHARE
            box_sides *= np.exp(own.normal(0, np.where(wrong, _WRONG_SIZE_NOISE, _SIZE_NOISE)))
            return describe(crops, box_sides), *targets

        starts = range(0, len(boxes.photos), _CROPS_AT_ONCE)
        jobs = list(zip(starts, rng.spawn(len(starts)), strict=True))
        parts = filter(None, map_threads(draw_from, jobs, self.threads))
        described, *targets = map(np.concatenate, zip(*parts, strict=True))
        return described, Targets(*targets)

    def _match(self, place: int, xyxy: Floats) -> tuple[Floats, Floats, Array, Array]:
        """Each box's best IoU, that object's box and labels, and whether the truth is known."""
        photo, (truth, numbers) = self.photos[place], self._truths[place]
        ious, targets, labels = np.zeros(len(xyxy)), xyxy.copy(), np.zeros((len(xyxy), 2), np.intp)
        first, second, overlap = overlapping_pairs(xyxy, truth, 0.1)
        np.maximum.at(ious, first, overlap)
        best = overlap == ious[first]
        targets[first[best]], labels[first[best]] = truth[second[best]], numbers[second[best], None]
        twin = (overlap > _SAME_BOX * ious[first]) & (numbers[second] != labels[first, 0])
        twin &= overlap > 0.5
        labels[first[twin], 1] = numbers[second[twin]]
        # Other objects may stand unlabelled at a crop's edge.
        unknown = (ious == 0) & photo.is_crop | (not photo.is_complete)
        if photo.ignored.any():
            ignored = photo.xyxy[photo.ignored]
            unknown[overlapping_pairs(xyxy, ignored, _ON_OBJECT).first] = True
            unknown[overlapping_pairs(xyxy, ignored, 0.7, of_first=True).first] = True
        return ious, targets, labels, (ious > 0.5) | ~unknown

    def _cut(
        self,
        place: int,
        xyxy: Floats,
        crop: tuple[Size, int, float],
        augmentation: augment.Augmentation,
        rng: np.random.Generator,
        clip: bool,
    ) -> tuple[Array, ...]:
        """Tilted, flipped crops of one photo, with box sides, chances of a swap, and targets."""
        (window, halo, context), photo = crop, self.photos[place]
        channels, factor = self.images.read(photo)
        if clip:
            xyxy = within(xyxy, (channels.shape[2] / factor, channels.shape[1] / factor))
        ious, targets, labels, known = self._match(place, xyxy)
        xyxy, ious, targets, labels = xyxy[known], ious[known], targets[known], labels[known]
        count, box_sides = len(xyxy), sides(xyxy)
        tilts, flips = augment.random_tilts_and_flips(count, augmentation, rng)

        # The object as it appears once the photo is tilted about the box's centre, then flipped.
        moves = np.einsum("nji,nj->ni", tilts, centres(targets) - centres(xyxy))
        tilted = np.sqrt(np.einsum("nji,nj->ni", tilts**2, sides(targets) ** 2))
        offsets = offsets_between(xyxy, around(centres(xyxy) + moves, tilted))
        offsets[:, :2] = np.einsum("nji,nj->ni", flips, offsets[:, :2])
        turned = flips[:, :1, 0] == 0
        offsets[:, 2:] = np.where(turned, offsets[:, :1:-1], offsets[:, 2:])

        size = (window[0] + 2 * halo, window[1] + 2 * halo)
        ratios = box_sides * (factor * context / np.array(window))
        linear = tilts * ratios[:, None] @ flips
        origins = centres(xyxy) * factor - linear @ size / 2
        matrices = np.concatenate([linear, origins[..., None]], axis=2)
        blurred = rng.random(count) < _BLURRED_SHARE * augmentation.strength
        blurs = blurred * rng.uniform(0, _MOST_BLUR, count)
        depths = octave_for(ratios, last_octave(channels) + 1, blurs)
        spreads = blurred * rng.uniform(0, _MOST_SPREAD, count)
        crops = np.empty((count, len(channels), *size[::-1]), np.uint8)
        # The scene went on beyond a crop. But if it were always mirrored there, repeated edges
        # would mean background, and an object that fills an image would be missed.
        reflect = photo.is_crop and rng.random() < _REFLECTED_SHARE
        for depth, octave in enumerate(pixels.octaves_of(channels, depths.max(initial=0))):
            if (rows := depths == depth).any():
                own = matrices[rows] / 2**depth
                crops[rows] = pixels.warp(octave, own, size, spreads[rows], reflect)
        # Only the object's outline could say how a tilt changes its box.
        exactness = 1 / (1 + ((tilts[:, 0, 1] ** 2 + tilts[:, 1, 0] ** 2) / _EXACT_TILT**2) ** 2)
        box_sides = np.where(turned, box_sides[:, ::-1], box_sides)
        swap_share = _SWAPPED_SHARE_OF_CROPS if photo.is_crop else _SWAPPED_SHARE
        return crops, box_sides, np.full(count, swap_share), ious, offsets, labels, exactness


def by_photo(places: Array) -> list[tuple[int, Array]]:
    """Each photo's place, with its rows."""
    order = np.argsort(places, kind="stable")
    distinct, starts = np.unique(places[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def _drawn(pool: Proposals, among: Array, count: int, rng: np.random.Generator) -> Proposals:
    """`count` of the pool with a chance in proportion to their scores, or none if it is empty."""
    weights = pool.scores * among[pool.photos]
    if not weights.any():
        return pool.take(np.empty(0, np.intp))
    return pool.take(rng.choice(len(weights), count, p=weights / weights.sum()))
