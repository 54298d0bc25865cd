"""Changes the colours of crops."""

from libc.stdint cimport int32_t, uint8_t


def mix(
    const uint8_t[:, :, ::1] crops,
    const float[:, :, ::1] matrices,
    const float[:, ::1] offsets,
    uint8_t[:, :, ::1] out,
):
    """Fill out[i] with matrices[i] @ crops[i] + offsets[i], clipped and rounded down.

    Crops have shape (count, 1 or 3, pixels), and matrices always three columns.
    """
    cdef Py_ssize_t i, channel, x, size = crops.shape[2], last = crops.shape[1] - 1
    cdef const uint8_t *grey
    cdef const uint8_t *blue
    cdef const uint8_t *red
    cdef uint8_t *target
    cdef float a, b, c, offset, value, least = 0, most = 255
    with nogil:
        for i in range(crops.shape[0]):
            grey, blue, red = &crops[i, 0, 0], &crops[i, last // 2, 0], &crops[i, last, 0]
            for channel in range(last + 1):
                a, b, c = matrices[i, channel, 0], matrices[i, channel, 1], matrices[i, channel, 2]
                offset, target = offsets[i, channel], &out[i, channel, 0]
                for x in range(size):
                    value = a * grey[x] + b * blue[x] + c * red[x] + offset
                    value = value if value > least else least
                    target[x] = <uint8_t><int32_t>(value if value < most else most)
