"""Haar responses on single windows, and the table of tilted sums. Callers check bounds."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


def integrate_tilted(
    const uint8_t[:, :, ::1] images, uint32_t[:, :, ::1] tables, uint32_t[:, ::1] diagonals
):
    """Fill tables, each one larger than its image both ways. diagonals is (2, width + height)
    of scratch: the rows' running sums, added up along each rising and each falling diagonal."""
    cdef Py_ssize_t i, y, x, height = images.shape[1], width = images.shape[2]
    cdef uint32_t row_sum
    cdef uint32_t *rising
    cdef uint32_t *falling
    with nogil:
        for i in range(images.shape[0]):
            diagonals[:, :] = 0
            tables[i, 0, :] = 0
            for y in range(height):
                rising, falling = &diagonals[0, y], &diagonals[1, height - 1 - y]
                row_sum = 0
                tables[i, y + 1, 0] = rising[0]
                for x in range(1, width + 1):
                    falling[x] += row_sum
                    row_sum += images[i, y, x - 1]
                    rising[x] += row_sum
                    tables[i, y + 1, x] = rising[x] - falling[x]


cdef inline uint32_t _block(const uint32_t *window, const int64_t *corners) noexcept nogil:
    return window[corners[0]] - window[corners[1]] - window[corners[2]] + window[corners[3]]


def contrast_factors(
    const uint32_t[::1] sums,
    const uint32_t[::1] squares,
    const int64_t[::1] origins,
    const int64_t[::1] corners,
    double area,
    float[::1] factors,
):
    """Fill factors with 1 / (area * standard deviation) of a block of each window, or 0."""
    cdef Py_ssize_t n
    cdef double total, spread
    with nogil:
        for n in range(origins.shape[0]):
            total = _block(&sums[origins[n]], &corners[0])
            spread = area * _block(&squares[origins[n]], &corners[0]) - total * total
            factors[n] = <float>(1 / sqrt(spread)) if spread > 0 else 0


def respond(
    const uint32_t[::1] table,
    const int64_t[::1] origins,
    const float[::1] factors,
    const int64_t[::1] rows,
    const int64_t[:, :, ::1] corners,
    const float[:, ::1] weights,
    float[:, ::1] responses,
):
    """Fill responses[f] for each f in rows, from the three rectangles at corners[f]."""
    cdef Py_ssize_t i, f, n
    cdef const uint32_t *window
    cdef float total
    with nogil:
        for n in range(origins.shape[0]):
            window = &table[origins[n]]
            for i in range(rows.shape[0]):
                f = rows[i]
                total = weights[f, 0] * <float><int32_t>_block(window, &corners[f, 0, 0])
                total += weights[f, 1] * <float><int32_t>_block(window, &corners[f, 1, 0])
                if weights[f, 2] != 0:
                    total += weights[f, 2] * <float><int32_t>_block(window, &corners[f, 2, 0])
                responses[f, n] = total * factors[n]
