"""The matching cost of a chain of deformable edges (Eq. 4.5 and 4.8). shapes.py gives the layout.

The three modes are searched one after another, each on its own levels, which takes 31 trials
and not 900. Points are clamped to the window, so no parameters can lead outside it.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef enum:
    DIRECTIONS = 8
    FRACTION_BITS = 4
    PIXEL_COST = 16
    POINTS = 5
    MOST_EDGES = 12
    MOST_POINTS = MOST_EDGES * POINTS
    MODES = 3
    AXES = 3  # x, y and direction
    EDGE_BYTES = POINTS * AXES * 2
    LANES = 16  # The levels of one mode, padded to whole vectors.

cdef int[MODES] LEVELS = [15, 10, 6]
# Each level's share of its mode, from -1 to 1, in 16384ths.
cdef int16_t SHARES[MODES][LANES]


cdef void fill_shares() noexcept:
    cdef int mode, level, last
    for mode in range(MODES):
        last = LEVELS[mode] - 1
        for level in range(LANES):
            SHARES[mode][level] = 16384 * (2 * min(level, last) - last) // last


fill_shares()


cdef struct Pose:
    int16_t points[MOST_POINTS][AXES]


# One edge at each level of a mode: where its points read, and their summed distance from the mean.
cdef struct Trials:
    int32_t offsets[POINTS][LANES]
    int16_t distances[LANES]


cdef struct Chain:
    int edges
    int16_t last_x, last_y, plane_width
    Pose mean
    Pose modes[MODES]  # Four times over, to be scaled by SHARES.
    Trials first[MOST_EDGES]  # The first mode starts from the mean in every window.


cdef void prepare(
    Chain *chain, const int32_t *parameters, Py_ssize_t width, Py_ssize_t height,
    Py_ssize_t plane_width,
) noexcept nogil:
    cdef int edge, point, axis, mode
    cdef const int32_t *values
    chain.edges, chain.plane_width = parameters[0], plane_width
    chain.last_x, chain.last_y = width - 1, height - 1
    for point in range(chain.edges * POINTS):
        values = parameters + 1 + point * (1 + MODES) * AXES
        for axis in range(AXES):
            chain.mean.points[point][axis] = values[axis]
            for mode in range(MODES):
                chain.modes[mode].points[point][axis] = 4 * values[(1 + mode) * AXES + axis]
    for edge in range(chain.edges):
        lay_out(chain, &chain.mean, 0, edge, &chain.first[edge])


cdef inline int16_t moved(int16_t start, int16_t mode, int16_t share) noexcept nogil:
    return start + <int16_t>((mode * share) >> 16)


cdef inline int16_t lower(int16_t first, int16_t second) noexcept nogil:
    return first if first < second else second


cdef inline int16_t higher(int16_t first, int16_t second) noexcept nogil:
    return first if first > second else second


cdef inline int16_t length(int16_t x, int16_t y) noexcept nogil:
    """Within 7% of the Euclidean one."""
    x, y = higher(x, -x), higher(y, -y)
    return higher(x, y) + (<int16_t>(3 * lower(x, y)) >> 3)


cdef void lay_out(
    const Chain *chain, const Pose *pose, int mode, int edge, Trials *trials
) noexcept nogil:
    # Local copies in 16 bits let the compiler take eight levels at once.
    cdef int16_t last_x = chain.last_x, last_y = chain.last_y, width = chain.plane_width
    cdef int16_t x, y, direction, column, row
    cdef int16_t[AXES] start, move, mean
    cdef int16_t[LANES] shares, distances
    cdef int point, axis, level
    for level in range(LANES):
        shares[level], distances[level] = SHARES[mode][level], 0
    for point in range(POINTS):
        for axis in range(AXES):
            start[axis] = pose.points[edge * POINTS + point][axis]
            move[axis] = chain.modes[mode].points[edge * POINTS + point][axis]
            mean[axis] = chain.mean.points[edge * POINTS + point][axis]
        for level in range((LEVELS[mode] + 7) & ~7):
            x = moved(start[0], move[0], shares[level])
            y = moved(start[1], move[1], shares[level])
            direction = moved(start[2], move[2], shares[level]) >> FRACTION_BITS
            column = lower(higher(x >> FRACTION_BITS, 0), last_x) * DIRECTIONS
            row = lower(higher(y >> FRACTION_BITS, 0), last_y) * DIRECTIONS
            column += direction & (DIRECTIONS - 1)
            trials.offsets[point][level] = row * width + column
            distances[level] += length(x - mean[0], y - mean[1])
    memcpy(trials.distances, distances, sizeof(distances))


cdef inline int32_t settle(
    const Chain *chain, const uint8_t *costs, Pose *pose, int mode, int levels
) noexcept nogil:
    """Move the pose to the first of the mode's best levels, and give the summed cost there."""
    cdef int32_t[LANES] totals, strains
    cdef Trials own[2]
    cdef const Trials *trials = NULL
    cdef const Trials *before
    cdef int edge, point, level, axis, total, least = 1 << 30
    for level in range(LANES):
        totals[level] = strains[level] = 0
    for edge in range(chain.edges):
        before = trials
        trials = &chain.first[edge]
        if mode:
            trials = &own[edge & 1]
            lay_out(chain, pose, mode, edge, &own[edge & 1])
        for level in range(levels):
            total = 0
            for point in range(POINTS):
                total += costs[trials.offsets[point][level]]
            totals[level] += total
        if edge:
            for level in range(LANES):
                strains[level] += abs(trials.distances[level] - before.distances[level])
    for level in range(levels):
        total = totals[level] + strains[level] + (strains[level] >> 2)  # β is 1.25.
        least = min(least, total * LANES + level)
    cdef int16_t share = SHARES[mode][least & (LANES - 1)]
    for point in range(chain.edges * POINTS):
        for axis in range(AXES):
            pose.points[point][axis] = moved(
                pose.points[point][axis], chain.modes[mode].points[point][axis], share
            )
    return least // LANES


cdef int32_t match(const Chain *chain, const uint8_t *costs, Pose *pose) noexcept nogil:
    cdef int edge
    for edge in range(chain.edges):
        memcpy(pose.points[edge * POINTS], chain.mean.points[edge * POINTS], EDGE_BYTES)
    settle(chain, costs, pose, 0, 15)
    settle(chain, costs, pose, 1, 10)
    return settle(chain, costs, pose, 2, 6)


cdef void respond(
    const void *parameters, Py_ssize_t parameter_count, const boostlocal_plane *planes,
    const boostlocal_windows *windows, void *out,
) noexcept nogil:
    cdef Chain chain
    cdef Pose pose
    cdef Py_ssize_t n
    cdef const uint8_t *costs
    prepare(&chain, <const int32_t *>parameters, windows.width, windows.height, planes.width)
    for n in range(windows.count):
        costs = <const uint8_t *>planes.data + window_origin(planes, windows, n)
        (<float *>out)[n] = <float>match(&chain, costs, &pose) / <float>(POINTS * PIXEL_COST)


cdef boostlocal_feature_v1 functions = boostlocal_feature_v1(respond)
capsule = feature_capsule(&functions)


def deform(
    const int32_t[::1] parameters, const uint8_t[:, :, :, ::1] costs, int16_t[:, :, ::1] points
):
    """Fill points (windows, the chain's points, 3) with its best pose in each window's costs."""
    cdef Chain chain
    cdef Pose pose
    cdef Py_ssize_t n
    with nogil:
        prepare(&chain, &parameters[0], costs.shape[2], costs.shape[1], costs.shape[2])
        for n in range(costs.shape[0]):
            match(&chain, &costs[n, 0, 0, 0], &pose)
            memcpy(&points[n, 0, 0], pose.points, chain.edges * EDGE_BYTES)
