"""Weighted, regularised least squares for many candidates at once."""

import numpy as np

from boostlocal.plugin import Array, Problem

_LEAST_PENALTY = 0.1
_ROUNDING = 1e-5  # Of a float32 sum of squares, with room to spare.


def regress(vectors: Array, problem: Problem) -> tuple[Array, Array]:
    """Fit the problem's values from vectors (candidates, samples, size): weights and biases.

    The penalty on a weight follows its component's variance, so that the scale of a feature does
    not matter, and grows as fewer samples carry the boosting weight.
    """
    weights, size = problem.weights, vectors.shape[2]
    mean_value = weights @ problem.values
    roots = np.sqrt(weights, where=weights > 1e-20, out=np.zeros_like(weights))
    scaled = vectors * roots.astype(np.float32)[:, None]
    sides = np.array([roots, roots * (problem.values - mean_value)], np.float32)
    means, pulls = np.moveaxis((sides @ scaled).astype(np.float64), 1, 0)
    covariances = scaled.mT @ scaled - means[:, :, None] * means[:, None]
    diagonal = np.arange(size)
    variances = np.maximum(covariances[:, diagonal, diagonal], 0)
    typical = (variances + variances.mean(axis=1, keepdims=True)) / 2
    penalty = _LEAST_PENALTY + size * (weights @ weights)
    floor = _ROUNDING * (means**2).sum(axis=1, keepdims=True) + 1e-12
    covariances[:, diagonal, diagonal] += penalty * typical + floor
    slopes = np.linalg.solve(covariances, pulls[..., None])[..., 0]
    return slopes.astype(np.float32), (mean_value - (slopes * means).sum(axis=1)).astype(np.float32)
