"""Runs a network's layers on bytes."""

from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memcpy

from boostlocal.core._simd cimport active, bl_kernels, bl_layer


def run(
    const int32_t[:, ::1] sizes,
    const int32_t[::1] origins,
    const int32_t[::1] offsets,
    const int8_t[::1] weights,
    const float[::1] scales,
    const float[::1] biases,
    const uint8_t[:, ::1] inputs,
    Py_ssize_t first_target,
    uint8_t[:, ::1] values,
    float[:, ::1] out,
):
    """Fill out from the last layer. The others write into values, from first_target on.

    A row of sizes holds a layer's numbers of origins, offsets and units. Its parts follow those of
    the layer before in the other arrays; see `bl_layer`. values has room for a few samples.
    """
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t i, count, done = 0, last = sizes.shape[0] - 1
    cdef bl_layer layer
    with nogil:
        while done < inputs.shape[0]:
            count = min(inputs.shape[0] - done, values.shape[0])
            for i in range(count):
                memcpy(&values[i, 0], &inputs[done + i, 0], inputs.shape[1])
            layer = bl_layer(
                &origins[0], &offsets[0], &weights[0], &scales[0], &biases[0], 0, 0, 0, first_target
            )
            for i in range(last + 1):
                layer.places, layer.reads, layer.units = sizes[i, 0], sizes[i, 1], sizes[i, 2]
                kernels.run_layer(
                    &layer, &values[0, 0], values.shape[1], count,
                    &out[done, 0] if i == last else NULL,
                )
                layer.origins += layer.places
                layer.offsets += layer.reads
                layer.weights += 4 * layer.reads * layer.units
                layer.scales += layer.units
                layer.biases += layer.units
                layer.target += layer.places * layer.units
            done += count
