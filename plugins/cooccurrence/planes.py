"""Planes that hold a label for each pixel."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from boostlocal_plugins._shared.orientations import ORIENTATIONS, votes
from boostlocal_plugins.cooccurrence import _counts

from boostlocal.plugin import GREY, BlockMeans, Bytes, Images, Plane

_FAINTEST_GRADIENT = 3


@dataclass(frozen=True)
class UniformPatterns(Plane):
    """The bin of each pixel's LBP(8,1): the 58 uniform codes in rising order, then the rest."""

    halo = 1

    def compute(self, images: Images) -> Bytes:
        grey = images.plane(GREY)
        labels = np.zeros_like(grey)
        _counts.label_patterns(grey, labels)
        return labels


@dataclass(frozen=True)
class Orientations(Plane):
    """The nearest of eight orientations to a channel's gradient, or 8 where it has next to none."""

    channel: int

    @property
    def halo(self) -> int:
        return BlockMeans(self.channel).halo + 1

    def compute(self, images: Images) -> Bytes:
        values = images.plane(BlockMeans(self.channel))
        labels = np.zeros_like(values)
        _counts.label_gradients(values, _nearest_orientations(), labels)
        return labels


@cache
def _nearest_orientations() -> Bytes:
    squares = np.arange(-255, 256) ** 2
    faint = squares[:, None] + squares < _FAINTEST_GRADIENT**2
    return np.where(faint, ORIENTATIONS, votes().argmax(axis=2)).astype(np.uint8)
