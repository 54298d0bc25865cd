"""Cuts turned and scaled patches into interleaved planes. Callers size the outputs.

Unlike the trainer's warp, it moves three channels at once, as 16-bit lanes of one word.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from boostlocal.core._simd cimport active, bl_kernels


def pack(const uint8_t[:, :, ::1] channels, uint64_t[:, ::1] words):
    """Fill words, one larger each way than one or three channels, whose last pixels repeat."""
    cdef Py_ssize_t y, x, height = channels.shape[1], width = channels.shape[2]
    cdef Py_ssize_t plane = height * width if channels.shape[0] == 3 else 0
    cdef const uint8_t *source
    cdef uint64_t *row
    with nogil:
        for y in range(height + 1):
            source, row = &channels[0, min(y, height - 1), 0], &words[y, 0]
            for x in range(width):
                row[x] = (
                    source[x]
                    | <uint64_t>source[plane + x] << 16
                    | <uint64_t>source[2 * plane + x] << 32
                )
            row[width] = row[width - 1]


cdef inline uint64_t _mix(uint64_t first, uint64_t second, uint64_t share) noexcept nogil:
    """In each lane, go share / 256 of the way, and round. Borrows between lanes cancel."""
    return ((first << 8) + (second - first) * share + 0x8000800080ULL) >> 8 & 0xff00ff00ffULL


def warp_layers(
    const uint64_t[:, ::1] words,
    const int64_t[:, ::1] maps,
    Py_ssize_t width,
    Py_ssize_t height,
    uint8_t[:, ::1] planes,
):
    """Fill planes[c, (y * width + x) * len(maps) + k] from (a x + b y + c, d x + e y + f).

    maps[k] = (a, b, c, d, e, f) has 16 fractional bits. The edges of words repeat outwards.
    """
    cdef Py_ssize_t k, y, x, layers = maps.shape[0], stride = words.shape[1]
    cdef Py_ssize_t pitch = planes.shape[1] if planes.shape[0] == 3 else 0
    cdef int64_t last_u = (stride - 2) << 16, last_v = (words.shape[0] - 2) << 16
    cdef int64_t u, v, du, dv, across, down
    cdef const uint64_t *source = &words[0, 0]
    cdef const uint64_t *top
    cdef uint64_t mixed
    cdef uint8_t *row
    with nogil:
        for y in range(height):
            for k in range(layers):
                u, v = maps[k, 1] * y + maps[k, 2], maps[k, 4] * y + maps[k, 5]
                du, dv = maps[k, 0], maps[k, 3]
                row = &planes[0, y * width * layers + k]
                for x in range(width):
                    across, down = min(max(u, 0), last_u), min(max(v, 0), last_v)
                    top = source + (down >> 16) * stride + (across >> 16)
                    mixed = _mix(
                        _mix(top[0], top[1], across >> 8 & 255),
                        _mix(top[stride], top[stride + 1], across >> 8 & 255),
                        down >> 8 & 255,
                    )
                    # With one plane, all three go to it, and grey comes last.
                    row[x * layers + 2 * pitch] = <uint8_t>(mixed >> 32)
                    row[x * layers + pitch] = <uint8_t>(mixed >> 16)
                    row[x * layers] = <uint8_t>mixed
                    u += du
                    v += dv


def derive_planes(uint8_t[::1] planes, const int64_t[:, ::1] recipes, Py_ssize_t size):
    """For each (target, a, b, as_distance), fill size bytes with two runs' mean or distance."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t i
    with nogil:
        for i in range(recipes.shape[0]):
            (kernels.distance if recipes[i, 3] else kernels.average)(
                &planes[recipes[i, 1]], &planes[recipes[i, 2]], &planes[recipes[i, 0]], size
            )
