"""Histograms and structure vectors of cells, and the running sums that they are read from."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef extern from "lanes.h" nogil:
    void add_votes(uint16_t *row_sum, const uint16_t *votes, const uint16_t *above, uint16_t *out)
    void add_block(int32_t *totals, const uint16_t *top, const uint16_t *bottom, Py_ssize_t width)


cdef enum:
    BINS = 8
    LENGTH = 4 * BINS
    EXACT_AREA = 257  # So many votes of 255 fit in 16 bits.
    NOISE = 2  # Added to each pixel's magnitude in the norm, so that faint noise stays faint.

LONGEST_CELL = 128


def sum_votes(
    const uint8_t[:, :, ::1] grey, const uint16_t[:, :, ::1] votes, uint16_t[:, :, :, ::1] sums
):
    """Fill sums, one larger than grey each way. The outermost pixels do not vote."""
    cdef Py_ssize_t n, y, x, height = grey.shape[1], width = grey.shape[2]
    cdef Py_ssize_t stride = (width + 1) * BINS
    cdef const uint16_t *flat = &votes[255, 255, 0]
    cdef const uint8_t *row
    cdef uint16_t *out
    cdef uint16_t row_sum[BINS]
    with nogil:
        for n in range(grey.shape[0]):
            memset(&sums[n, 0, 0, 0], 0, 2 * stride * min(height + 1, 2))
            memset(&sums[n, height, 0, 0], 0, 2 * stride)
            for y in range(1, height - 1):
                row, out = &grey[n, y, 0], &sums[n, y + 1, 0, 0]
                memset(row_sum, 0, sizeof(row_sum))
                memset(out, 0, 2 * BINS * min(width + 1, 2))
                memset(out + width * BINS, 0, 2 * BINS)
                for x in range(1, width - 1):
                    add_votes(
                        row_sum,
                        flat + BINS * (
                            511 * (row[x + width] - row[x - width]) + row[x + 1] - row[x - 1]
                        ),
                        out + (x + 1) * BINS - stride,
                        out + (x + 1) * BINS,
                    )


def sum_moments(const uint8_t[:, :, ::1] grey, uint64_t[:, :, ::1] sums):
    """Fill sums[n, y, x] from the pixels left of x in row y, bar the outermost."""
    cdef Py_ssize_t n, y, x, height = grey.shape[1], width = grey.shape[2]
    cdef const uint8_t *row
    cdef uint64_t *out
    cdef int dx, dy
    with nogil:
        for n in range(grey.shape[0]):
            memset(&sums[n, 0, 0], 0, 8 * (height + 1) * (width + 1))
            for y in range(1, height - 1):
                row, out = &grey[n, y, 0], &sums[n, y, 0]
                for x in range(1, width - 1):
                    dx, dy = row[x + 1] - row[x - 1], row[x + width] - row[x - width]
                    out[x + 1] = <uint32_t><int32_t>(sqrtf(dx * dx + dy * dy) + <float>0.5)
                for x in range(1, width - 1):
                    out[x + 1] = out[x] + out[x + 1] * (1 + (<uint64_t>x << 32))


cdef void histograms(
    const int32_t *cells,
    const boostlocal_plane *plane,
    const boostlocal_windows *windows,
    float *out,
    Py_ssize_t size,
) noexcept nogil:
    """Write the L1-normalised histograms of four cells at the start of each vector of `size`."""
    cdef Py_ssize_t width = cells[0], height = cells[1], stride = plane.width * BINS
    cdef Py_ssize_t strip = EXACT_AREA // width, n, c, i, top, bottom
    cdef const uint16_t *origin
    cdef const uint16_t *cell
    cdef int32_t totals[LENGTH]
    cdef int32_t norm
    cdef float scale
    for n in range(windows.count):
        origin = <const uint16_t *>plane.data + window_origin(plane, windows, n)
        memset(totals, 0, sizeof(totals))
        top = 0
        while top < height:
            bottom = min(top + strip, height)
            for c in range(4):
                cell = origin + cells[3 + 2 * c] * stride + cells[2 + 2 * c] * BINS
                add_block(
                    totals + c * BINS, cell + top * stride, cell + bottom * stride, width * BINS
                )
            top = bottom
        norm = 4 * NOISE * width * height
        for i in range(LENGTH):
            norm += totals[i]
        scale = <float>1 / <float>norm
        for i in range(LENGTH):
            out[n * size + i] = <float>totals[i] * scale


cdef inline void half_cell(
    const uint64_t *centre,
    Py_ssize_t down,
    Py_ssize_t half_width,
    Py_ssize_t rows,
    uint32_t x,
    int32_t *masses,
    int32_t *across,
    int32_t *upright,
) noexcept nogil:
    """The mass and moments, in half pixels, of the four sectors on one side of a cell's centre."""
    cdef uint64_t totals[4]
    cdef uint64_t repeated[4]  # Summed again after each row, which weighs rows by their distance.
    cdef Py_ssize_t row, s, steep
    for s in range(4):
        totals[s] = repeated[s] = 0
    for row in range(rows):
        steep = min(row + 1, half_width)
        totals[0] += centre[-steep] - centre[-half_width]
        totals[1] += centre[0] - centre[-steep]
        totals[2] += centre[steep] - centre[0]
        totals[3] += centre[half_width] - centre[steep]
        for s in range(4):
            repeated[s] += totals[s]
        centre += down
    for s in range(4):
        masses[s] = <int32_t><uint32_t>totals[s]
        across[s] = <int32_t>(2 * <uint32_t>(totals[s] >> 32) - (2 * x - 1) * <uint32_t>totals[s])
        upright[s] = <int32_t>((2 * rows + 1) * <uint32_t>totals[s] - 2 * <uint32_t>repeated[s])


cdef void structures(
    const int32_t *cells,
    const boostlocal_plane *plane,
    const boostlocal_windows *windows,
    float *out,
) noexcept nogil:
    """Write the L1-normalised structure vectors of four cells in the second half of each vector."""
    cdef Py_ssize_t half_width = cells[0] // 2, half_height = cells[1] // 2, n, c, i, x, side
    cdef const uint64_t *origin
    cdef const uint64_t *centre
    cdef int32_t masses[LENGTH]
    cdef int32_t across[LENGTH]
    cdef int32_t upright[LENGTH]
    cdef float distances[LENGTH]
    cdef float norms[BINS]
    cdef float a, b, norm
    for n in range(windows.count):
        origin = <const uint64_t *>plane.data + window_origin(plane, windows, n)
        for c in range(4):
            x = cells[2 + 2 * c] + half_width
            centre = origin + (cells[3 + 2 * c] + half_height) * plane.width + x
            for side in range(2):
                i = c * BINS + 4 * side
                half_cell(
                    centre + (side - 1) * plane.width, (2 * side - 1) * plane.width,
                    half_width, half_height, <uint32_t>(windows.x[n] + x),
                    masses + i, across + i, upright + i,
                )
        for i in range(LENGTH):
            a, b = <float>across[i], <float>upright[i]
            distances[i] = sqrtf(a * a + b * b) / <float>(masses[i] + (masses[i] == 0))
        for i in range(BINS):
            norms[i] = distances[i] + distances[i + 8] + distances[i + 16] + distances[i + 24]
        norm = 0
        for i in range(BINS):
            norm += norms[i]
        norm = <float>1 / norm if norm > 0 else 0
        for i in range(LENGTH):
            out[(2 * n + 1) * LENGTH + i] = distances[i] * norm


cdef void hog(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef const int32_t *block = <const int32_t *>parameters
    cdef int32_t cells[10]
    cdef int c
    cells[0], cells[1] = block[2] // 2, block[3] // 2
    for c in range(4):
        cells[2 + 2 * c] = block[0] + c % 2 * cells[0]
        cells[3 + 2 * c] = block[1] + c // 2 * cells[1]
    histograms(cells, planes, windows, <float *>out, LENGTH)


cdef void edge_cells(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    histograms(<const int32_t *>parameters, planes, windows, <float *>out, LENGTH)


cdef void edge_hog(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    histograms(<const int32_t *>parameters, planes, windows, <float *>out, 2 * LENGTH)
    structures(<const int32_t *>parameters, planes + 1, windows, <float *>out)


cdef boostlocal_feature_v1 functions[3]
functions[0].respond, functions[1].respond, functions[2].respond = hog, edge_cells, edge_hog
HOG = feature_capsule(&functions[0])
EDGE_CELLS = feature_capsule(&functions[1])
EDGE_HOG = feature_capsule(&functions[2])
