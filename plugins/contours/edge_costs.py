"""The oriented distance transform of an image's edges, from which all matching reads."""

from dataclasses import dataclass

import numpy as np
from boostlocal_plugins.contours import _edges

from boostlocal.plugin import GREY, Bytes, Images, Plane

DIRECTIONS = 8  # Over half a turn, clockwise from the horizontal.
PIXEL_COST = 16  # The cost of lying one pixel from an edge.
NO_EDGE = 3 * PIXEL_COST

_WIDEST_IMAGE = 2**15 - 1  # Matching counts in 16 bits. The scan's tiles are far narrower.


@dataclass(frozen=True)
class EdgeCosts(Plane):
    """uint8 for each pixel and direction: the least cost of matching it to an edge (Eq. 4.3).

    Edges are the ridges of the Sobel gradient. The cost adds the distance, a pixel for each step
    of direction (α = 4 for a right angle), and up to `NO_EDGE` for an edge that hardly stands out
    from the 7 x 7 pixels around it. It is capped at `NO_EDGE`.
    """

    @property
    def halo(self) -> int:
        return 6

    def compute(self, images: Images) -> Bytes:
        grey = images.plane(GREY)
        if grey.shape[2] > _WIDEST_IMAGE:
            raise ValueError(f"edges are matched in images up to {_WIDEST_IMAGE} pixels wide")
        costs = np.full((*grey.shape, DIRECTIONS), NO_EDGE, np.uint8)
        if min(grey.shape[1:]) > 2 * self.halo:
            gradients = np.zeros((4, *grey.shape[1:]), np.int16)
            _edges.fill_costs(grey, gradients, np.empty_like(costs[0]), costs)
        return costs


EDGE_COSTS = EdgeCosts()
