"""The histogram intersection SVM on whole levels. curves[d, q] is the sum over support vectors of
their signed multiplier times min(q, their level in component d)."""

import numpy as np

from libc.stdint cimport uint8_t


cdef enum:
    LEVELS = 32


cdef inline float value_of(
    const uint8_t *levels, const float *curves, Py_ssize_t size
) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t d
    for d in range(size):
        total += curves[d * LEVELS + levels[d] % LEVELS]
    return total


def train(
    const uint8_t[:, ::1] levels,
    const double[::1] signs,
    const double[::1] limits,
    double constant,
    int passes,
    float[:, ::1] curves,
):
    """Coordinate descent on the dual, into zeroed curves (size, LEVELS). Each multiplier stays
    within its limit. `constant` is added to the kernel, and stands in for a bias."""
    cdef double[::1] multipliers = np.zeros(levels.shape[0])
    cdef double[::1] diagonal = np.sum(levels, axis=1) + constant
    cdef float minima[LEVELS][LEVELS]
    cdef double bias = 0, margin, updated
    cdef float change
    cdef float *curve
    cdef const float *minimum
    cdef Py_ssize_t _, n, d, q, size = levels.shape[1]
    with nogil:
        for d in range(LEVELS):
            for q in range(LEVELS):
                minima[d][q] = min(d, q)
        for _ in range(passes):
            for n in range(levels.shape[0]):
                margin = signs[n] * (value_of(&levels[n, 0], &curves[0, 0], size) + bias)
                updated = min(max(multipliers[n] + (1 - margin) / diagonal[n], 0), limits[n])
                change = <float>((updated - multipliers[n]) * signs[n])
                if change == 0:
                    continue
                multipliers[n] = updated
                bias += change * constant
                for d in range(size):
                    curve, minimum = &curves[d, 0], minima[levels[n, d] % LEVELS]
                    for q in range(LEVELS):
                        curve[q] += change * minimum[q]


def evaluate(const uint8_t[:, :, ::1] levels, const float[:, :, ::1] curves, float[:, ::1] out):
    """Fill out[f, n] with the sum over d of curves[f, d, levels[f, n, d]]."""
    cdef Py_ssize_t f, n
    with nogil:
        for f in range(levels.shape[0]):
            for n in range(levels.shape[1]):
                out[f, n] = value_of(&levels[f, n, 0], &curves[f, 0, 0], levels.shape[2])
