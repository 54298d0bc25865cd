"""Region covariance in its tangent space (thesis 7.2.2)."""

import numpy as np
from boostlocal_plugins._shared.regions import bounded_regions, check_bounded
from boostlocal_plugins.covariance import _tangent

from boostlocal.plugin import (
    GREY,
    Array,
    Context,
    FeatureType,
    Floats,
    NativeFeatureType,
    Response,
    Size,
    check_rows,
    hookimpl,
)

_ROWS, _COLUMNS = np.triu_indices(7)
_POSITIVES_IN_A_MEAN = 64
_LARGEST_WHITENING = 100.0


class Covariance(NativeFeatureType):
    """The covariance of position, intensity and derivatives, in the tangent space at the mean.

    A feature is a region's x, y, width and height, then the upper triangle of W, the inverse
    square root of the positives' mean covariance there. The response is the upper triangle of
    log(W C W), with the entries off the diagonal times the root of 2.
    """

    name = "covariance"
    response = Response("vector", len(_ROWS))
    capsule = _tangent.COVARIANCE
    fixed_planes = (GREY,)
    smallest_window = (6, 6)
    candidates = 16

    def propose(self, context: Context, count: int) -> Array:
        regions = bounded_regions(context, count, self.smallest_window, _tangent.LONGEST_SIDE)
        rows = np.hstack([regions, np.tile(_ROWS == _COLUMNS, (count, 1))], dtype=np.float32)
        if context.positives is not None and len(context.positives):
            some = context.rng.permutation(len(context.positives))[:_POSITIVES_IN_A_MEAN]
            rows[:, 4:] = _whitening(self.respond(rows, context.positives.take(some)).mean(axis=1))
        return rows

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4 + len(_ROWS), np.float32)
        check_bounded(parameters, window, (3, 3), _tangent.LONGEST_SIDE)
        if (parameters[:, :4] % 1).any() or (np.abs(parameters[:, 4:]) > _LARGEST_WHITENING).any():
            raise ValueError("a region is not in whole pixels, or a mean is nearly singular")

    def cost(self, parameters: Array) -> Floats:
        return 150 + parameters[:, 2:4].prod(axis=1, dtype=np.float64) / 4


def _whitening(mean_logarithms: Array) -> Array:
    """The upper triangles of exp(-L / 2), for tangent vectors L at the identity."""
    matrices = np.zeros((len(mean_logarithms), 7, 7))
    matrices[:, _ROWS, _COLUMNS] = mean_logarithms / np.where(_ROWS == _COLUMNS, 1, np.sqrt(2))
    values, vectors = np.linalg.eigh(matrices, "U")
    return (vectors * np.exp(-values / 2)[:, None] @ vectors.mT)[:, _ROWS, _COLUMNS]


@hookimpl
def register_features() -> list[FeatureType]:
    return [Covariance()]
