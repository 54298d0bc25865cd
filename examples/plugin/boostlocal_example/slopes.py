"""A compiled feature type: Python describes it, and _slopes.pyx computes it."""

import numpy as np

from boostlocal.plugin import (
    Array,
    Context,
    NativeFeatureType,
    Response,
    Size,
    check_regions,
    check_rows,
    random_regions,
)
from boostlocal_example import _slopes


class Slopes(NativeFeatureType):
    """Where brightness rises along a region's two diagonals, in three steps each."""

    name = "slopes"
    response = Response("code", 64)
    capsule = _slopes.capsule
    unit_cost = 3.0
    candidates = 200

    def propose(self, context: Context, count: int) -> Array:
        return random_regions(context, count)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4, np.int32)
        check_regions(parameters, window)
