"""Changes the colours and the light of crops."""

from libc.stdint cimport int32_t, uint8_t


cdef inline uint8_t _byte(float value) noexcept nogil:
    cdef float least = 0, most = 255
    value = value if value > least else least
    return <uint8_t><int32_t>(value if value < most else most)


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
    cdef float a, b, c, offset
    with nogil:
        for i in range(crops.shape[0]):
            grey, blue, red = &crops[i, 0, 0], &crops[i, last // 2, 0], &crops[i, last, 0]
            for channel in range(last + 1):
                a, b, c = matrices[i, channel, 0], matrices[i, channel, 1], matrices[i, channel, 2]
                offset, target = offsets[i, channel], &out[i, channel, 0]
                for x in range(size):
                    target[x] = _byte(a * grey[x] + b * blue[x] + c * red[x] + offset)


def relight(
    uint8_t[:, :, ::1] crops,
    const float[:, ::1] tones,
    const float[:, ::1] across,
    const float[:, ::1] down,
    const float[::1] offsets,
    const float[:, :, ::1] noise,
):
    """Replace each pixel p with tones[p] * across[x] * down[y] + offset + noise, as a byte."""
    cdef Py_ssize_t i, x, y, width = crops.shape[2]
    cdef uint8_t *row
    cdef const float *tone
    cdef const float *gains
    cdef const float *errors
    cdef float gain, offset
    with nogil:
        for i in range(crops.shape[0]):
            tone, gains, offset = &tones[i, 0], &across[i, 0], offsets[i]
            for y in range(crops.shape[1]):
                row, errors, gain = &crops[i, y, 0], &noise[i, y, 0], down[i, y]
                for x in range(width):
                    row[x] = _byte(tone[row[x]] * gains[x] * gain + offset + errors[x])
