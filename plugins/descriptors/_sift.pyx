"""Signed gradient votes, and their pooling into SIFT descriptors."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memset

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef enum:
    BINS = 8
    CELLS = 4
    LENGTH = CELLS * CELLS * BINS
    LONGEST = 64

LONGEST_SIDE = LONGEST


def vote(const uint8_t[:, :, ::1] grey, uint8_t[:, :, :, ::1] votes):
    """Fill votes (count, height, width, 8), but for the outermost pixels."""
    cdef Py_ssize_t n, y, width = grey.shape[2]
    with nogil:
        for n in range(grey.shape[0]):
            for y in range(1, grey.shape[1] - 1):
                vote_row(&grey[n, y, 0], width, &votes[n, y, 0, 0])


cdef void vote_row(const uint8_t *row, Py_ssize_t width, uint8_t *votes) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t right, down, left, up, across, upright
    for x in range(1, width - 1):
        right, down = row[x + 1] - row[x - 1], row[x + width] - row[x - width]
        left, up = -right, -down
        across, upright = higher(right, left), higher(down, up)
        votes[BINS * x] = along_axis(right - upright)
        votes[BINS * x + 1] = along_diagonal(right, down)
        votes[BINS * x + 2] = along_axis(down - across)
        votes[BINS * x + 3] = along_diagonal(left, down)
        votes[BINS * x + 4] = along_axis(left - upright)
        votes[BINS * x + 5] = along_diagonal(left, up)
        votes[BINS * x + 6] = along_axis(up - across)
        votes[BINS * x + 7] = along_diagonal(right, up)


cdef inline int16_t higher(int16_t first, int16_t second) noexcept nogil:
    return first if first > second else second


cdef inline uint8_t along_axis(int16_t excess) noexcept nogil:
    return <int16_t>(higher(excess, 0) * 91 + 64) >> 7


cdef inline uint8_t along_diagonal(int16_t first, int16_t second) noexcept nogil:
    return higher(first if first < second else second, 0)


# Along one axis, each pixel's weight in cell `first` and the next. Cells count from 1 here, and
# 0 and 5 take what spills over.
cdef struct Shares:
    int first[LONGEST]
    float near[LONGEST]
    float far[LONGEST]


cdef void share_out(Shares *shares, int length) noexcept nogil:
    cdef int i
    cdef double place, fade
    for i in range(length):
        place = (i + 0.5) * CELLS / length + 0.5
        # A Gaussian whose deviation is half the side, without exp, which differs between CPUs.
        fade = 1 - (place - 2.5) * (place - 2.5) / 64
        fade *= fade
        fade *= fade
        fade *= fade
        shares.first[i] = <int>place
        shares.far[i] = fade * (place - <int>place)
        shares.near[i] = fade - shares.far[i]


cdef void pool(
    const uint8_t *votes, Py_ssize_t stride, const Shares *across, const Shares *down,
    int width, int height, float *out,
) noexcept nogil:
    cdef float bands[CELLS + 2][LONGEST * BINS]
    cdef float cells[CELLS + 2][BINS]
    cdef Py_ssize_t x, y, i, band
    for band in range(CELLS + 2):
        memset(bands[band], 0, width * BINS * sizeof(float))
    for y in range(height):
        band = down.first[y]
        add_row(votes + y * stride, width * BINS, down.near[y], down.far[y], bands[band])
    for band in range(CELLS):
        memset(cells, 0, sizeof(cells))
        for x in range(width):
            for i in range(BINS):
                cells[across.first[x]][i] += across.near[x] * bands[band + 1][x * BINS + i]
                cells[across.first[x] + 1][i] += across.far[x] * bands[band + 1][x * BINS + i]
        for x in range(CELLS):
            for i in range(BINS):
                out[(band * CELLS + x) * BINS + i] = cells[x + 1][i]


cdef inline void add_row(
    const uint8_t *votes, Py_ssize_t count, float near, float far, float *bands
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float value
    for i in range(count):
        value = votes[i]
        bands[i] += near * value
        bands[LONGEST * BINS + i] += far * value


cdef float length_of(const float *vector) noexcept nogil:
    cdef float squares[BINS]
    cdef float total = 0
    cdef Py_ssize_t cell, i
    memset(squares, 0, sizeof(squares))
    for cell in range(CELLS * CELLS):
        for i in range(BINS):
            squares[i] += vector[cell * BINS + i] * vector[cell * BINS + i]
    for i in range(BINS):
        total += squares[i]
    return sqrtf(total)


cdef void respond(
    const void *parameters, Py_ssize_t parameter_count, const boostlocal_plane *planes,
    const boostlocal_windows *windows, void *out,
) noexcept nogil:
    cdef const int32_t *region = <const int32_t *>parameters
    cdef Py_ssize_t n, i, stride = planes.width * BINS
    cdef const uint8_t *corner = <const uint8_t *>planes.data + region[1] * stride + region[0] * BINS
    cdef Shares across, down
    cdef float *vector
    cdef float limit, scale
    cdef float noise = <float>(region[2] * region[3]) / <float>16  # Keeps a flat region faint.
    share_out(&across, region[2])
    share_out(&down, region[3])
    for n in range(windows.count):
        vector = <float *>out + n * LENGTH
        pool(
            corner + window_origin(planes, windows, n), stride, &across, &down,
            region[2], region[3], vector,
        )
        limit = <float>0.2 * length_of(vector)
        for i in range(LENGTH):
            vector[i] = vector[i] if vector[i] < limit else limit
        scale = <float>1 / (length_of(vector) + noise)
        for i in range(LENGTH):
            vector[i] *= scale


cdef boostlocal_feature_v1 functions = boostlocal_feature_v1(respond)
capsule = feature_capsule(&functions)
