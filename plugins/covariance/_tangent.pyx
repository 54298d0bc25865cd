# distutils: sources = plugins/covariance/logarithm.c
"""The covariance of a region, from exact integer sums."""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memset

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef extern from "logarithm.h" nogil:
    enum: ORDER, ENTRIES, LANES
    void tangent_vectors(float *matrices, const float *whitening, float *vectors)


cdef enum:
    SIDE = 48  # Sums of products over the inside of a region then fit in 32 bits.
    ROOM = (SIDE - 2) * (SIDE - 2)

LONGEST_SIDE = SIDE


cdef void gather(
    const uint8_t *corner, Py_ssize_t stride, Py_ssize_t columns, Py_ssize_t rows, int16_t *values
) noexcept nogil:
    """Write I, |dx|, |dy|, |dxx| and |dyy| of the inner pixels, each ROOM after the last."""
    cdef Py_ssize_t x, y
    cdef const uint8_t *at
    for y in range(rows):
        at = corner + (y + 1) * stride + 1
        for x in range(columns):
            values[x] = at[x]
            values[ROOM + x] = abs(at[x + 1] - at[x - 1])
            values[2 * ROOM + x] = abs(at[x + stride] - at[x - stride])
            values[3 * ROOM + x] = abs(at[x + 1] + at[x - 1] - 2 * at[x])
            values[4 * ROOM + x] = abs(at[x + stride] + at[x - stride] - 2 * at[x])
        values += columns


cdef void covariance_of(const int16_t *values, Py_ssize_t count, float *matrix) noexcept nogil:
    """Write one lane of a matrix, with 1 added to its diagonal so that it is never singular."""
    cdef int32_t sums[ORDER]
    cdef int32_t total
    cdef Py_ssize_t i, j, k
    cdef double scale = 1.0 / (count * count)
    for i in range(ORDER):
        total = 0
        for k in range(count):
            total += values[i * ROOM + k]
        sums[i] = total
        for j in range(i + 1):
            total = 0
            for k in range(count):
                total += values[i * ROOM + k] * values[j * ROOM + k]
            matrix[(i * ORDER + j) * LANES] = matrix[(j * ORDER + i) * LANES] = <float>(
                (<int64_t>total * count - <int64_t>sums[i] * sums[j]) * scale + (i == j)
            )


cdef void respond(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef const float *row = <const float *>parameters
    cdef const uint8_t *corner = (
        <const uint8_t *>planes.data + <Py_ssize_t>row[1] * planes.width + <Py_ssize_t>row[0]
    )
    cdef Py_ssize_t columns = <Py_ssize_t>row[2] - 2, rows = <Py_ssize_t>row[3] - 2
    cdef Py_ssize_t i, n, lanes, first = 0
    cdef int16_t values[ORDER * ROOM]
    cdef float matrices[ORDER * ORDER * LANES]
    cdef float vectors[ENTRIES * LANES]
    for i in range(rows * columns):
        values[i], values[ROOM + i] = i % columns, i // columns
    while first < windows.count:
        lanes = min(windows.count - first, <Py_ssize_t>LANES)
        memset(matrices, 0, sizeof(matrices))
        for n in range(lanes):
            gather(
                corner + window_origin(planes, windows, first + n), planes.width, columns, rows,
                values + 2 * ROOM,
            )
            covariance_of(values, rows * columns, matrices + n)
        tangent_vectors(matrices, row + 4, vectors)
        for n in range(lanes):
            for i in range(ENTRIES):
                (<float *>out)[(first + n) * ENTRIES + i] = vectors[i * LANES + n]
        first += lanes


cdef boostlocal_feature_v1 functions
functions.respond = respond
COVARIANCE = feature_capsule(&functions)
