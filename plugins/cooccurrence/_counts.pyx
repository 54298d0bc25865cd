"""Labels pixels, and counts the labels of a region singly or in pairs."""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef enum:
    SIDE = 64
    LEVELS = 4
    PATTERNS = 59
    LABELS = 9  # The most that a pair feature has.


cdef struct Pairs:
    int32_t x, y, width, height, u, v, channel, level, pattern
    int32_t edges[7]


LONGEST_SIDE = SIDE

cdef uint8_t uniform_bin[256]
cdef uint8_t cluster[256]
# For each Haar pattern: blocks across and down, then x and y of two added and two taken blocks.
cdef int haar_taps[4][10]
haar_taps[0][:] = [2, 1, 0, 0, 0, 0, 1, 0, 1, 0]
haar_taps[1][:] = [1, 2, 0, 0, 0, 0, 0, 1, 0, 1]
haar_taps[2][:] = [3, 1, 0, 0, 2, 0, 1, 0, 1, 0]
haar_taps[3][:] = [2, 2, 0, 0, 1, 1, 1, 0, 0, 1]


cdef fill_tables():
    uniform = [c for c in range(256) if (c ^ (c >> 1 | c << 7) & 255).bit_count() <= 2]
    memset(uniform_bin, PATTERNS - 1, 256)
    memset(cluster, LABELS - 1, 256)
    for position, code in enumerate(uniform):
        uniform_bin[code], cluster[code] = position, code.bit_count() % 8


fill_tables()


cdef inline void label_row(
    const uint8_t *centres,
    Py_ssize_t across,
    Py_ssize_t down,
    Py_ssize_t count,
    const uint8_t *table,
    uint8_t *labels,
) noexcept nogil:
    """Look up the LBP codes of at most SIDE pixels. Bits go clockwise from the top left."""
    cdef uint8_t codes[SIDE]
    cdef const uint8_t *above = centres - down
    cdef const uint8_t *below = centres + down
    cdef Py_ssize_t x
    cdef uint8_t centre
    for x in range(count):
        centre = centres[x]
        codes[x] = (
            (above[x - across] >= centre)
            | (above[x] >= centre) << 1
            | (above[x + across] >= centre) << 2
            | (centres[x + across] >= centre) << 3
            | (below[x + across] >= centre) << 4
            | (below[x] >= centre) << 5
            | (below[x - across] >= centre) << 6
            | (centres[x - across] >= centre) << 7
        )
    for x in range(count):
        labels[x] = table[codes[x]]


def label_patterns(const uint8_t[:, :, ::1] grey, uint8_t[:, :, ::1] labels):
    """Fill labels with uniform bins. Rows run on into each other, where nothing is read."""
    cdef Py_ssize_t width = grey.shape[2], start = width + 1
    cdef Py_ssize_t stop = grey.shape[0] * grey.shape[1] * width - start
    with nogil:
        while start < stop:
            label_row(
                &grey[0, 0, 0] + start, 1, width, min(stop - start, <Py_ssize_t>SIDE),
                uniform_bin, &labels[0, 0, 0] + start,
            )
            start += SIDE


def label_gradients(
    const uint8_t[:, :, ::1] values, const uint8_t[:, ::1] table, uint8_t[:, :, ::1] labels
):
    """Fill labels with table[dy + 255, dx + 255], likewise."""
    cdef Py_ssize_t i, width = values.shape[2]
    cdef const uint8_t *flat = &table[255, 255]
    cdef const uint8_t *at = &values[0, 0, 0]
    cdef uint8_t *out = &labels[0, 0, 0]
    with nogil:
        for i in range(width, (values.shape[0] * values.shape[1] - 1) * width):
            out[i] = flat[511 * (at[i + width] - at[i - width]) + at[i + 1] - at[i - 1]]


cdef inline const uint8_t *corner_of(
    const Pairs *pairs,
    const boostlocal_plane *plane,
    const boostlocal_windows *windows,
    Py_ssize_t n,
) noexcept nogil:
    cdef const uint8_t *origin = <const uint8_t *>plane.data + window_origin(plane, windows, n)
    return origin + pairs.y * plane.width + pairs.x


cdef void count_pairs(
    const Pairs *pairs,
    const uint8_t *labels,
    Py_ssize_t stride,
    Py_ssize_t columns,
    Py_ssize_t rows,
    Py_ssize_t kept,
    float *out,
) noexcept nogil:
    """Write the shares of pairs (lower pixel's label, upper pixel's) with both below `kept`."""
    cdef uint16_t falling[LABELS * LABELS]
    cdef uint16_t rising[LABELS * LABELS]
    cdef Py_ssize_t x, y, u = pairs.u, v = pairs.v
    cdef const uint8_t *upper
    cdef const uint8_t *lower
    memset(falling, 0, sizeof(falling))
    memset(rising, 0, sizeof(rising))
    for y in range(rows - v):
        upper, lower = labels + y * stride, labels + (y + v) * stride
        for x in range(columns - u):
            falling[lower[x + u] * LABELS + upper[x]] += 1
            rising[lower[x] * LABELS + upper[x + u]] += 1
    cdef float share = <float>1 / <float>(2 * (rows - v) * (columns - u))
    for y in range(kept):
        for x in range(kept):
            out[y * kept + x] = <float>(falling[y * LABELS + x] + rising[y * LABELS + x]) * share


cdef void lbp_histogram(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef Pairs region
    memcpy(&region, parameters, 4 * sizeof(int32_t))
    cdef int32_t counts[2][PATTERNS]  # Two, so that equal neighbours do not wait on one counter.
    cdef float share = <float>1 / <float>(region.width * region.height)
    cdef const uint8_t *row
    cdef Py_ssize_t n, x, _y
    for n in range(windows.count):
        memset(counts, 0, sizeof(counts))
        row = corner_of(&region, planes, windows, n)
        for _y in range(region.height):
            for x in range(0, region.width - 1, 2):
                counts[0][row[x]] += 1
                counts[1][row[x + 1]] += 1
            counts[0][row[region.width - 1]] += region.width % 2
            row += planes.width
        for x in range(PATTERNS):
            (<float *>out)[n * PATTERNS + x] = <float>(counts[0][x] + counts[1][x]) * share


cdef void cohog(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef Pairs pairs
    memcpy(&pairs, parameters, count * sizeof(int32_t))
    cdef const boostlocal_plane *plane = planes + pairs.channel
    cdef Py_ssize_t n
    for n in range(windows.count):
        count_pairs(
            &pairs, corner_of(&pairs, plane, windows, n), plane.width, pairs.width, pairs.height,
            8, <float *>out + 64 * n,
        )


cdef void colbp(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef Pairs pairs
    memcpy(&pairs, parameters, count * sizeof(int32_t))
    cdef const boostlocal_plane *plane = planes + pairs.channel * LEVELS + pairs.level
    cdef Py_ssize_t n, y, block = 1 << pairs.level, down = block * plane.width
    cdef Py_ssize_t columns = pairs.width + 1 - 3 * block, rows = pairs.height + 1 - 3 * block
    cdef uint8_t labels[SIDE * SIDE]
    cdef const uint8_t *centres
    for n in range(windows.count):
        centres = corner_of(&pairs, plane, windows, n) + down + block
        for y in range(rows):
            label_row(centres + y * plane.width, block, down, columns, cluster, labels + y * SIDE)
        count_pairs(&pairs, labels, SIDE, columns, rows, 9, <float *>out + 81 * n)


cdef void cohaar(
    const void *parameters,
    Py_ssize_t count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    cdef Pairs pairs
    memcpy(&pairs, parameters, count * sizeof(int32_t))
    cdef const boostlocal_plane *plane = planes + pairs.channel * LEVELS + pairs.level
    cdef const int *taps = haar_taps[pairs.pattern]
    cdef Py_ssize_t n, x, y, i, block = 1 << pairs.level
    cdef Py_ssize_t columns = pairs.width + 1 - taps[0] * block
    cdef Py_ssize_t rows = pairs.height + 1 - taps[1] * block
    cdef Py_ssize_t at[4]
    cdef int16_t edges[7]
    cdef int16_t responses[SIDE * SIDE]
    cdef uint8_t labels[SIDE * SIDE]
    cdef uint8_t label
    cdef const uint8_t *row
    for i in range(4):
        at[i] = (taps[3 + 2 * i] * plane.width + taps[2 + 2 * i]) * block
    for i in range(7):
        edges[i] = pairs.edges[i]
    for n in range(windows.count):
        for y in range(rows):
            row = corner_of(&pairs, plane, windows, n) + y * plane.width
            for x in range(columns):
                responses[y * columns + x] = (
                    row[x + at[0]] + row[x + at[1]] - row[x + at[2]] - row[x + at[3]]
                )
        for x in range(rows * columns):
            label = 0
            for i in range(7):
                label += responses[x] >= edges[i]
            labels[x] = label
        count_pairs(&pairs, labels, columns, columns, rows, 8, <float *>out + 64 * n)


cdef boostlocal_feature_v1 functions[4]
functions[0].respond, functions[1].respond = lbp_histogram, cohaar
functions[2].respond, functions[3].respond = colbp, cohog
LBP_HISTOGRAM = feature_capsule(&functions[0])
COHAAR = feature_capsule(&functions[1])
COLBP = feature_capsule(&functions[2])
COHOG = feature_capsule(&functions[3])
