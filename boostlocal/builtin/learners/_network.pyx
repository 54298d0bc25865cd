"""A network with one hidden layer: its outputs, and the parts of a training step that BLAS lacks."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t

from boostlocal.core._simd cimport active, bl_kernels


def predict(
    const int16_t[:, ::1] inputs,
    const int16_t[:, ::1] weights,
    const float[::1] scales,
    const float[::1] biases,
    const float[:, ::1] output_weights,
    float[:, ::1] out,
):
    """Add the network's outputs to out. The number of hidden units is a multiple of four.

    A hidden unit is max(scale * (weights . inputs) + bias, 0). Units are added in their order.
    """
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t block, pair, row, unit, i, k, last = inputs.shape[0] - 1
    cdef int32_t products[8]
    cdef float activation
    with nogil:
        for block in range(weights.shape[0] // 4):
            for pair in range(0, last + 1, 2):
                kernels.dot_products(
                    &inputs[pair, 0], &inputs[min(pair + 1, last), 0], &weights[4 * block, 0],
                    inputs.shape[1], products,
                )
                for i in range(4 if pair == last else 8):
                    row, unit = pair + i // 4, 4 * block + i % 4
                    activation = scales[unit] * <float>products[i] + biases[unit]
                    if activation > 0:
                        for k in range(out.shape[1]):
                            out[row, k] += activation * output_weights[unit, k]


def fill_batch(
    const uint8_t[:, ::1] inputs,
    const int64_t[::1] rows,
    const float[::1] means,
    const float[:, ::1] factors,
    float[:, ::1] out,
):
    """Fill out[i] with (inputs[rows[i]] - means) * factors[i]."""
    cdef Py_ssize_t i, d
    cdef const uint8_t *row
    with nogil:
        for i in range(rows.shape[0]):
            row = &inputs[rows[i], 0]
            for d in range(inputs.shape[1]):
                out[i, d] = (row[d] - means[d]) * factors[i, d]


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
