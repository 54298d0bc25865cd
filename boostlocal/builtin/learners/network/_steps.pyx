"""The parts of a network's training step that BLAS lacks. A row of values belongs to a sample."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy


def fill(
    const uint8_t[:, ::1] inputs,
    Py_ssize_t start,
    Py_ssize_t size,
    const int64_t[::1] rows,
    const float[::1] means,
    const float[::1] factors,
    float[:, ::1] values,
    Py_ssize_t first,
):
    """Write (input - mean) * factor into values[i], for size inputs of rows[i] from start on.

    means, factors and values are used from column first on.
    """
    cdef Py_ssize_t i, d
    cdef const uint8_t *source
    cdef const float *mean = &means[first]
    cdef const float *factor = &factors[first]
    cdef float *target
    with nogil:
        for i in range(rows.shape[0]):
            source, target = &inputs[rows[i], start], &values[i, first]
            for d in range(size):
                target[d] = (source[d] - mean[d]) * factor[d]


def gather(
    const float[:, ::1] values,
    const int32_t[::1] origins,
    const int32_t[::1] offsets,
    float[:, ::1] patches,
):
    """Fill a row of patches for each sample and origin, with four values from each offset."""
    cdef Py_ssize_t i, place, read, reads = offsets.shape[0]
    cdef const int32_t *steps = &offsets[0]
    cdef const float *source
    cdef float *target = &patches[0, 0]
    with nogil:
        for i in range(values.shape[0]):
            for place in range(origins.shape[0]):
                source = &values[i, origins[place]]
                for read in range(reads):
                    memcpy(target + 4 * read, source + steps[read], 4 * sizeof(float))
                target += 4 * reads


def scatter(
    const float[:, ::1] patches,
    const int32_t[::1] origins,
    const int32_t[::1] offsets,
    float[:, ::1] values,
):
    """Add each number of patches to the value that `gather` would have read for it."""
    cdef Py_ssize_t i, place, read, k
    cdef const float *source = &patches[0, 0]
    cdef float *target
    cdef float sums[4]
    with nogil:
        for i in range(values.shape[0]):
            for place in range(origins.shape[0]):
                for read in range(offsets.shape[0]):
                    target = &values[i, origins[place] + offsets[read]]
                    for k in range(4):
                        sums[k] = target[k] + source[k]
                    memcpy(target, sums, sizeof(sums))
                    source += 4


def activate(
    const float[:, :, ::1] sums, const float[::1] biases, float[:, ::1] values, Py_ssize_t first
):
    """Write max(sums[i] + biases, 0) into values[i], from column first on."""
    cdef Py_ssize_t i, place, unit, units = sums.shape[2]
    cdef float total, zero = 0
    cdef const float *source
    cdef const float *bias = &biases[0]
    cdef float *target
    with nogil:
        for i in range(sums.shape[0]):
            for place in range(sums.shape[1]):
                source, target = &sums[i, place, 0], &values[i, first + place * units]
                for unit in range(units):
                    total = source[unit] + bias[unit]
                    target[unit] = total if total > zero else zero


def take_errors(
    float[:, ::1] errors, const float[:, ::1] values, Py_ssize_t first, float[:, ::1] out
):
    """Move errors[i], from column first on, into out[i], but none of a value that is zero."""
    cdef Py_ssize_t i, d, size = out.shape[1]
    cdef float error, zero = 0
    cdef const float *own
    cdef float *source
    cdef float *target
    with nogil:
        for i in range(out.shape[0]):
            source, own, target = &errors[i, first], &values[i, first], &out[i, 0]
            for d in range(size):
                error, source[d] = source[d], zero
                target[d] = error if own[d] > zero else zero


def adam_step(
    float[::1] weights,
    const float[::1] gradients,
    float[::1] first,
    float[::1] second,
    float rate,
    float decay,
):
    """Update the running moments of the gradients, shrink the weights by decay, and move them."""
    cdef Py_ssize_t i
    cdef float slow = 0.99, fast = 0.9, tiny = 1e-20, one = 1, gradient
    with nogil:
        for i in range(weights.shape[0]):
            # The tiny terms keep the moments of a dead unit from becoming denormal, which is slow.
            gradient = gradients[i]
            first[i] = fast * first[i] + (one - fast) * gradient + tiny
            second[i] = slow * second[i] + (one - slow) * gradient * gradient + tiny
            weights[i] = weights[i] * (one - decay) - rate * first[i] / sqrtf(second[i])
