"""Filters learnt from the training photos without labels, after Coates and Ng."""

import numpy as np

from boostlocal.builtin.features.dense.regions import COLOUR_PLANES, DenseDescriptor
from boostlocal.core._simd import LARGEST_WEIGHT
from boostlocal.plugin import Array, Context, Floats, Response

_FILTERS = 32
_GREY_TAPS, _TAPS = 16, 24  # 4 x 4 grey pixels, and 2 x 2 means of each chroma.
_PATCHES = 16_000
_ITERATIONS = 10
_WEIGHT_SUM = 250  # Of a filter's absolute weights, so that its response fits in 16 bits.


class LearntFilters(DenseDescriptor):
    """32 filters that k-means finds in the objects, pooled in 4 x 4 cells.

    They are applied to 4 x 4 pixels, at every second position. Each response is divided by the
    mean size of all 32 there. Its positive and negative parts are pooled apart.
    """

    name = "filters"
    response = Response("vector", 4 * 4 * 2 * _FILTERS, non_negative=True, grid=(4, 4))
    unit_cost = 1000.0
    weight_count = _TAPS * _FILTERS

    def propose(self, context: Context, count: int) -> Array:
        if self.name not in context.memory:
            context.memory[self.name] = _learn_filters(_patches(context), context.rng)
        weights = np.tile(context.memory[self.name].T.ravel(), (count, 1))
        return np.hstack([super().propose(context, count), weights])


def _patches(context: Context) -> Floats:
    """Random patches (count, taps) of the objects, less their mean brightness."""
    rng, objects = context.rng, context.positives
    if objects is None:
        patches = rng.normal(0, 20, (_PATCHES, _TAPS))
    else:
        chosen = objects.take(rng.integers(len(objects), size=_PATCHES))
        x, y = (rng.integers(0, side - 3, _PATCHES) for side in objects.size)
        patches = np.zeros((_PATCHES, _TAPS))
        parts = []
        for plane in COLOUR_PLANES[: 3 if context.colour else 1]:
            values = objects.plane(plane)
            corners = chosen.origins(values) + y * values.shape[2] + x
            offsets = np.arange(4)[:, None] * values.shape[2] + np.arange(4)
            parts.append(values.reshape(-1)[corners[:, None, None] + offsets] - 128.0)
        patches[:, :_GREY_TAPS] = parts[0].reshape(_PATCHES, -1)
        if context.colour:
            chroma = np.stack(parts[1:], axis=1).reshape(_PATCHES, 2, 2, 2, 2, 2).mean(axis=(3, 5))
            patches[:, _GREY_TAPS:] = 2 * chroma.reshape(_PATCHES, -1)
    patches[:, :_GREY_TAPS] -= patches[:, :_GREY_TAPS].mean(axis=1, keepdims=True)
    return patches


def _learn_filters(patches: Floats, rng: "np.random.Generator") -> Array:
    """Whiten the patches and cluster their directions. Gives int32 weights (filters, taps)."""
    patches = patches / np.sqrt((patches**2).mean(axis=1, keepdims=True) + 20)
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = axes / np.sqrt(variances + 0.1) @ axes.T
    patches = patches @ whitening
    centres = rng.normal(size=(_FILTERS, _TAPS))
    for _ in range(_ITERATIONS):
        fits = patches @ centres.T
        nearest = np.abs(fits).argmax(axis=1)[:, None] == np.arange(_FILTERS)
        centres += (fits * nearest).T @ patches
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    filters = centres @ whitening
    filters[:, _GREY_TAPS:] *= 2  # As the patches' chroma was.
    filters[:, :_GREY_TAPS] -= filters[:, :_GREY_TAPS].mean(axis=1, keepdims=True)
    filters *= _WEIGHT_SUM / np.abs(filters).sum(axis=1).mean()
    filters *= np.minimum((LARGEST_WEIGHT - 1) / np.abs(filters).max(axis=1, keepdims=True), 1)
    # Rounding the running sums keeps the grey weights' sum at zero, so brightness has no effect.
    return np.diff(np.rint(filters.cumsum(axis=1)), prepend=0).astype(np.int32)
