"""The running sums that Haar features read."""

from dataclasses import dataclass

import numpy as np

from boostlocal.builtin.features.haar import _haar
from boostlocal.plugin import GREY, Array, Images, Integral, Plane


@dataclass(frozen=True)
class _Squares(Plane):
    def compute(self, images: Images) -> Array:
        return np.square(images.plane(GREY), dtype=np.uint32)


@dataclass(frozen=True)
class _TiltedIntegral(Plane):
    """uint32: the sum of the triangle that opens upwards from the pixel (x - 1, y - 1).

    It is off by a constant along each diagonal, which cancels in a tilted rectangle.
    """

    def compute(self, images: Images) -> Array:
        grey = images.plane(GREY)
        count, height, width = grey.shape
        tables = np.empty((count, height + 1, width + 1), np.uint32)
        _haar.integrate_tilted(grey, tables, np.empty((2, width + height), np.uint32))
        return tables


SUMS = Integral(GREY)
SQUARE_SUMS = Integral(_Squares())
TILTED_SUMS = _TiltedIntegral()
