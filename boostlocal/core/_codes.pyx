"""Binary codes. Bit i is set where neighbour i is at least the centre. Callers check bounds."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

ctypedef fused sum_t:
    uint16_t
    uint32_t

cdef enum:
    RUN = 1024


def compare_means(
    const uint8_t[::1] plane,
    const int64_t[::1] origins,
    const int64_t[:, ::1] offsets,
    uint8_t[:, ::1] codes,
):
    """Fill codes[f, n] from plane at origins[n] plus the nine offsets[f], centre first."""
    cdef Py_ssize_t f, n, bit
    cdef const uint8_t *window
    cdef unsigned int code, centre
    with nogil:
        for n in range(origins.shape[0]):
            window = &plane[origins[n]]
            for f in range(offsets.shape[0]):
                centre = window[offsets[f, 0]]
                code = 0
                for bit in range(8):
                    code |= <unsigned int>(window[offsets[f, bit + 1]] >= centre) << bit
                codes[f, n] = code


cdef inline uint32_t _block(const uint32_t *corner, int64_t across, int64_t down) noexcept nogil:
    return corner[0] - corner[across] - corner[down] + corner[down + across]


def compare_sums(
    const uint32_t[::1] table,
    const int64_t[::1] origins,
    const int64_t[:, ::1] offsets,
    const int64_t[:, ::1] sizes,
    uint8_t[:, ::1] codes,
):
    """As compare_means, on exact sums; sizes[f] holds the offsets of a block's far sides."""
    cdef Py_ssize_t f, n, bit
    cdef const uint32_t *window
    cdef uint32_t code, centre
    cdef int64_t across, down
    with nogil:
        for n in range(origins.shape[0]):
            window = &table[origins[n]]
            for f in range(offsets.shape[0]):
                across, down = sizes[f, 0], sizes[f, 1]
                centre = _block(window + offsets[f, 0], across, down)
                code = 0
                for bit in range(8):
                    code |= (
                        <uint32_t>(_block(window + offsets[f, bit + 1], across, down) >= centre)
                        << bit
                    )
                codes[f, n] = code


def code_map(
    sum_t[:, ::1] table,
    Py_ssize_t width,
    Py_ssize_t height,
    const int64_t[:, ::1] corners,
    uint8_t[:, ::1] codes,
):
    """Fill codes[y, x] from the nine blocks at corners moved by (x, y), centre first.

    The integral image in table is overwritten with the blocks' sums.
    """
    cdef Py_ssize_t y, x, bit, start, count, columns = table.shape[1] - width
    cdef sum_t run[RUN]  # A local array aliases nothing, so its loops are vectorised.
    cdef const sum_t *blocks[9]
    cdef sum_t *top
    cdef sum_t *bottom
    cdef sum_t code
    cdef uint8_t *out
    with nogil:
        for y in range(table.shape[0] - height):
            top, bottom = &table[y, 0], &table[y + height, 0]
            for x in range(columns):
                top[x] = top[x] - top[x + width] - bottom[x] + bottom[x + width]
        for y in range(codes.shape[0]):
            start = 0
            while start < codes.shape[1]:
                count, out = min(codes.shape[1] - start, <Py_ssize_t>RUN), &codes[y, start]
                for bit in range(9):
                    blocks[bit] = &table[y + corners[bit, 1], start + corners[bit, 0]]
                for x in range(count):
                    code = 0
                    for bit in range(8):
                        code = 2 * code + (blocks[8 - bit][x] >= blocks[0][x])
                    run[x] = code
                for x in range(count):
                    out[x] = <uint8_t>run[x]
                start += count
