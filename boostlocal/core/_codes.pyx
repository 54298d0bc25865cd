"""Binary codes. Bit i is set where neighbour i is at least the centre. Callers check bounds."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

ctypedef fused sum_t:
    uint16_t
    uint32_t

cdef enum:
    RUN = 1024
    WIDEST_ADDED = 12  # Up to here, adding whole rows in vectors beats a running sum.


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


def block_sums(const uint8_t[:, ::1] image, sum_t[::1] column_sums, sum_t[:, ::1] sums):
    """Fill sums with the sum of each block; sums is smaller than image by a block less a pixel.

    column_sums is scratch for a row of the image, and starts as zeros.
    """
    cdef Py_ssize_t y, x, shift, length = image.shape[1], count = sums.shape[1]
    cdef Py_ssize_t width = length - count + 1, height = image.shape[0] - sums.shape[0] + 1
    cdef sum_t *columns = &column_sums[0]
    cdef sum_t *out
    cdef sum_t total
    cdef const uint8_t *row
    with nogil:
        for y in range(image.shape[0]):
            row = &image[y, 0]
            for x in range(length):
                columns[x] += row[x]
            if y < height - 1:
                continue
            out, row = &sums[y + 1 - height, 0], &image[y + 1 - height, 0]
            if width <= WIDEST_ADDED:
                for x in range(count):
                    out[x] = columns[x]
                for shift in range(1, width):
                    for x in range(count):
                        out[x] += columns[x + shift]
            else:
                total = 0
                for x in range(width - 1):
                    total += columns[x]
                for x in range(count):
                    out[x] = total + columns[x + width - 1]
                    total += columns[x + width - 1] - columns[x]
            for x in range(length):
                columns[x] -= row[x]


def code_map(const sum_t[:, ::1] sums, const int64_t[:, ::1] corners, uint8_t[:, ::1] codes):
    """Fill codes[y, x] from the sums at the nine corners moved by (x, y), centre first."""
    cdef Py_ssize_t y, x, bit, start, count
    cdef sum_t run[RUN]  # A local array aliases nothing, so its loops are vectorised.
    cdef const sum_t *blocks[9]
    cdef sum_t code
    cdef uint8_t *out
    with nogil:
        for y in range(codes.shape[0]):
            start = 0
            while start < codes.shape[1]:
                count, out = min(codes.shape[1] - start, <Py_ssize_t>RUN), &codes[y, start]
                for bit in range(9):
                    blocks[bit] = &sums[y + corners[bit, 1], start + corners[bit, 0]]
                for x in range(count):
                    code = 0
                    for bit in range(8):
                        code = 2 * code + (blocks[8 - bit][x] >= blocks[0][x])
                    run[x] = code
                for x in range(count):
                    out[x] = <uint8_t>run[x]
                start += count
