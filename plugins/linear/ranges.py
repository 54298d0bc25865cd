"""A table over even ranges of one value."""

import numpy as np

from boostlocal.plugin import Array, Bytes, Problem, Weak

RANGES = 32
_DEVIATIONS = 3.0  # On each side of the mean, that the ranges cover.
_LARGEST_NUMBER = 1e15


def spread(values: Array, problem: Problem) -> tuple[Array, Array]:
    """The scale and shift that lay each row of values (candidates, samples) over the ranges."""
    weights = problem.weights.astype(np.float32)
    means = values @ weights
    deviations = np.sqrt((values - means[:, None]) ** 2 @ weights)
    scales = RANGES / (2 * _DEVIATIONS) / np.maximum(deviations, 1e-4)
    return scales, RANGES / 2 - scales * means


def ranges_of(positions: Array) -> Bytes:
    return np.minimum(np.maximum(positions, 0), RANGES - 1).astype(np.uint8)


def partition(values: Array, problem: Problem) -> tuple[Bytes, int]:
    scales, shifts = spread(values, problem)
    return ranges_of(values * scales[:, None] + shifts[:, None]), RANGES


def fit_table(positions: Array, problem: Problem) -> Array:
    """The booster's output for each range, after sharing its masses with its neighbours."""
    masses = np.pad(problem.masses(ranges_of(positions), RANGES), ((1, 1), (0, 0)), "edge")
    return problem.outputs((masses[:-2] + 2 * masses[1:-1] + masses[2:]) / 4).astype(np.float32)


def look_up(tables: Array, positions: Array) -> Array:
    """Outputs (weaks, windows) from tables (weaks, RANGES)."""
    return tables.take(ranges_of(positions) + np.arange(0, tables.size, RANGES)[:, None])


def check_magnitudes(weak: Weak) -> None:
    if not all((np.abs(array) <= _LARGEST_NUMBER).all() for array in weak.state.values()):
        raise ValueError("its state holds a number that could overflow")
