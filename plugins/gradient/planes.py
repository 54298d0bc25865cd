"""Running sums of gradients, which are central differences of the grey image."""

from dataclasses import dataclass

import numpy as np
from boostlocal_plugins._shared.orientations import ORIENTATIONS, votes
from boostlocal_plugins.gradient import _cells

from boostlocal.plugin import GREY, Array, Images, Plane


@dataclass(frozen=True)
class OrientationSums(Plane):
    """The integral image of each orientation's votes, in uint16 that wrap."""

    halo = 1

    def compute(self, images: Images) -> Array:
        grey = images.plane(GREY)
        count, height, width = grey.shape
        sums = np.empty((count, height + 1, width + 1, ORIENTATIONS), np.uint16)
        _cells.sum_votes(grey, votes(), sums)
        return sums


@dataclass(frozen=True)
class RowMoments(Plane):
    """Running sums along each row: of the magnitude, plus 2 ** 32 times magnitude times x."""

    halo = 1

    def compute(self, images: Images) -> Array:
        grey = images.plane(GREY)
        count, height, width = grey.shape
        sums = np.empty((count, height + 1, width + 1), np.uint64)
        _cells.sum_moments(grey, sums)
        return sums
