"""Turns a feature's responses into a learner's inputs."""

from libc.stdint cimport int32_t, uint8_t


def quantise(
    const float[:, ::1] values, float low, float factor, uint8_t[:, ::1] out, Py_ssize_t first
):
    """Write (values - low) * factor, clipped to a byte, into out's columns from first on."""
    cdef Py_ssize_t i, d, size = values.shape[1]
    cdef float scaled, least = 0, most = 255
    cdef const float *source
    cdef uint8_t *target
    with nogil:
        for i in range(values.shape[0]):
            source, target = &values[i, 0], &out[i, first]
            for d in range(size):
                scaled = (source[d] - low) * factor
                scaled = scaled if scaled > least else least
                target[d] = <uint8_t><int32_t>(scaled if scaled < most else most)
