"""Tables of binary codes that change in every frame: scanning with them, and learning them.

A code's two nibbles are learnt apart. Callers check bounds.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from boostlocal.core._simd cimport BL_WIDEST_VECTOR, active, bl_cascade, bl_kernels


cdef enum:
    FEATURES_AT_ONCE = 128  # Their tables stay in the cache, and their total within 16 bits.
    LANES_AT_ONCE = 4 * BL_WIDEST_VECTOR


def scan_rows(
    const uint8_t[::1] planes,
    const int32_t[:, ::1] offsets,
    const int8_t[:, ::1] tables,
    Py_ssize_t stride,
    int32_t[:, ::1] totals,
):
    """Add every table's output for the window at y * stride + x to totals[y, x].

    Up to a vector's worth of lanes is read beyond each row.
    """
    cdef const bl_kernels *kernels = active()
    cdef int32_t thresholds[FEATURES_AT_ONCE]
    cdef int32_t lanes[LANES_AT_ONCE]
    cdef int32_t scores[LANES_AT_ONCE]
    cdef Py_ssize_t i, y, x, count, first = 0
    cdef bl_cascade cascade
    with nogil:
        for i in range(FEATURES_AT_ONCE):
            thresholds[i] = -32768
        cascade.thresholds = &thresholds[0]
        while first < tables.shape[0]:
            cascade.offsets, cascade.tables = &offsets[first, 0], &tables[first, 0]
            cascade.length = min(tables.shape[0] - first, <Py_ssize_t>FEATURES_AT_ONCE)
            for y in range(totals.shape[0]):
                x = 0
                while x < totals.shape[1]:
                    count = min(totals.shape[1] - x, <Py_ssize_t>LANES_AT_ONCE)
                    kernels.scan(&planes[y * stride + x], &cascade, count, 1, count, lanes, scores)
                    for i in range(count):
                        totals[y, x + i] += scores[i]
                    x += count
            first += cascade.length


def look_up(const uint8_t[:, ::1] codes, const int8_t[:, ::1] tables, double[::1] totals):
    """Fill totals[n] with the sum of tables[f, codes[n, f]]."""
    cdef Py_ssize_t n, f
    cdef const int8_t *entries = &tables[0, 0]
    cdef const uint8_t *sample
    cdef int32_t total
    with nogil:
        for n in range(codes.shape[0]):
            sample, total = &codes[n, 0], 0
            for f in range(codes.shape[1]):
                total += entries[256 * f + sample[f]]
            totals[n] = total


def nibble_histograms(
    const uint8_t[:, ::1] codes, const double[::1] weights, float[:, ::1] counts
):
    """Add weights[n] to counts[2 f] at the low nibble of codes[n, f], and to counts[2 f + 1] at
    its high nibble."""
    cdef Py_ssize_t n, f
    cdef float *bins = &counts[0, 0]
    cdef const uint8_t *sample
    cdef unsigned int code
    cdef float weight
    with nogil:
        for n in range(codes.shape[0]):
            sample, weight = &codes[n, 0], <float>weights[n]
            if weight > 0:
                for f in range(codes.shape[1]):
                    code = sample[f]
                    bins[32 * f + (code & 15)] += weight
                    bins[32 * f + 16 + (code >> 4)] += weight


def join_nibbles(const int8_t[:, ::1] nibbles, int8_t[:, ::1] tables):
    """Set tables[f, code] to nibbles[2 f, code & 15] + nibbles[2 f + 1, code >> 4]."""
    cdef Py_ssize_t f, high, low
    cdef int8_t lows[16]
    cdef int8_t shift
    cdef int8_t *row
    with nogil:
        for f in range(tables.shape[0]):
            memcpy(lows, &nibbles[2 * f, 0], 16)
            for high in range(16):
                shift, row = nibbles[2 * f + 1, high], &tables[f, 16 * high]
                for low in range(16):
                    row[low] = lows[low] + shift


def pick_peaks(double[:, ::1] scores, Py_ssize_t across, Py_ssize_t down, int64_t[::1] picks):
    """Fill picks with flat indices of the highest scores. Each pick rules out, by setting them to
    minus infinity, those up to `across` columns and `down` rows away."""
    cdef Py_ssize_t n, i, y, x, best, rows = scores.shape[0], columns = scores.shape[1]
    cdef const double *flat = &scores[0, 0]
    cdef double highest
    with nogil:
        for n in range(picks.shape[0]):
            best, highest = 0, flat[0]
            for i in range(rows * columns):
                if flat[i] > highest:
                    best, highest = i, flat[i]
            picks[n] = best
            y, x = best // columns, best % columns
            for y in range(max(y - down, 0), min(y + down + 1, rows)):
                for i in range(max(x - across, 0), min(x + across + 1, columns)):
                    scores[y, i] = -INFINITY
