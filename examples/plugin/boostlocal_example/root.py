"""A mapping."""

import numpy as np

from boostlocal.plugin import Array, Mapping


class Root(Mapping):
    """The square root of each bin, so that small bins count for more."""

    name = "root"
    needs_non_negative = True

    def apply(self, responses: Array, basis: Array) -> Array:
        return np.sqrt(responses)
