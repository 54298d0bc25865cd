"""Lowe's descriptor, upright, on a region of any shape."""

from dataclasses import dataclass

import numpy as np
from boostlocal_plugins._shared.regions import RegionDescriptor
from boostlocal_plugins.descriptors import _sift

from boostlocal.plugin import (
    GREY,
    Array,
    Bytes,
    Floats,
    Images,
    Plane,
    Response,
)


@dataclass(frozen=True)
class SignedVotes(Plane):
    """uint8 for each pixel and each of eight directions, clockwise from the right.

    The central difference is written as a sum of steps along the two directions on either side
    of it. The lengths of those steps, over the root of two, are the votes.
    """

    halo = 1

    def compute(self, images: Images) -> Bytes:
        grey = images.plane(GREY)
        votes = np.zeros((*grey.shape, 8), np.uint8)
        _sift.vote(grey, votes)
        return votes


class Sift(RegionDescriptor):
    """SIFT: eight signed directions in each of 4 x 4 overlapping cells.

    A feature is its region's x, y, width and height. Votes are shared between the nearest cells
    and fade towards the rim. The vector is scaled to length 1, clipped at 0.2 and scaled again.
    """

    name = "sift"
    response = Response("vector", 128, non_negative=True)
    capsule = _sift.capsule
    fixed_planes = (SignedVotes(),)
    halo = 1
    smallest_window = (10, 10)
    candidates = 8
    shortest_side, longest_side = 4, _sift.LONGEST_SIDE

    def cost(self, parameters: Array) -> Floats:
        return 50 + parameters[:, 2] * parameters[:, 3] / 3
