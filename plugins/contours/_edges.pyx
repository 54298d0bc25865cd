"""Finds edges, and spreads their costs to the pixels and directions nearby."""

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int16_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memset


cdef enum:
    DIRECTIONS = 8
    PIXEL_COST = 16
    NO_EDGE = 48
    SURROUND = 3  # An edge is compared with the gradients up to this far away.
    SURROUND_AREA = 49
    SPREAD = 2
    NOISE = 12  # Sobel magnitudes up to this are no edge: a step of three grey levels.
    FAINT = 16  # Added to the surroundings, so that faint edges on a plain ground stay weak.

# 1024 tan((k + 1/2) 11.25 degrees): the borders between half directions in a quadrant.
cdef int[8] TANGENTS = [101, 311, 547, 840, 1248, 1916, 3376, 10397]

cdef uint8_t TURN_COSTS[2 * DIRECTIONS][DIRECTIONS]
cdef uint8_t STEP_COSTS[SPREAD + 1][SPREAD + 1]


cdef void fill_tables() noexcept:
    cdef int i, j, turn
    for i in range(2 * DIRECTIONS):
        for j in range(DIRECTIONS):
            turn = abs(i - 2 * j)
            TURN_COSTS[i][j] = min(turn, 2 * DIRECTIONS - turn) * PIXEL_COST // 2
    for i in range(SPREAD + 1):
        for j in range(SPREAD + 1):
            STEP_COSTS[i][j] = <uint8_t>(PIXEL_COST * sqrt(i * i + j * j) + 0.5)


fill_tables()


def fill_costs(
    const uint8_t[:, :, ::1] grey,
    int16_t[:, :, ::1] gradients,
    uint8_t[:, :, ::1] seeds,
    uint8_t[:, :, :, ::1] costs,
):
    """Lower `costs`, which start at NO_EDGE. Images are over 12 pixels each way.

    `gradients` (4, height, width), zeroed, and `seeds` (height, width, 8) are room to work in.
    """
    cdef Py_ssize_t n, height = grey.shape[1], width = grey.shape[2]
    cdef int16_t *across = &gradients[0, 0, 0]
    cdef int16_t *down = &gradients[1, 0, 0]
    cdef int16_t *strength = &gradients[2, 0, 0]
    cdef int16_t *columns = &gradients[3, 0, 0]
    with nogil:
        for n in range(grey.shape[0]):
            sobel(&grey[n, 0, 0], height, width, across, down, strength)
            sum_columns(strength, height, width, columns)
            seed(across, down, strength, columns, height, width, &seeds[0, 0, 0])
            spread(&seeds[0, 0, 0], height, width, &costs[n, 0, 0, 0])


cdef void sobel(
    const uint8_t *grey, Py_ssize_t height, Py_ssize_t width,
    int16_t *across, int16_t *down, int16_t *strength,
) noexcept nogil:
    """Rows run on into each other, which spoils only the first and last column."""
    cdef Py_ssize_t i
    cdef int16_t falling, rising
    for i in range(width + 1, (height - 1) * width - 1):
        falling = grey[i + width + 1] - grey[i - width - 1]
        rising = grey[i - width + 1] - grey[i + width - 1]
        across[i] = falling + rising + 2 * (grey[i + 1] - grey[i - 1])
        down[i] = falling - rising + 2 * (grey[i + width] - grey[i - width])
    for i in range(height * width):
        strength[i] = <int16_t>sqrtf(across[i] * across[i] + down[i] * down[i])


cdef void sum_columns(
    const int16_t *strength, Py_ssize_t height, Py_ssize_t width, int16_t *columns
) noexcept nogil:
    cdef Py_ssize_t i, row
    cdef int16_t total
    for i in range(SURROUND * width, (height - SURROUND) * width):
        total = 0
        for row in range(-SURROUND, SURROUND + 1):
            total += strength[i + row * width]
        columns[i] = total


cdef void seed(
    const int16_t *across, const int16_t *down, const int16_t *strength, const int16_t *columns,
    Py_ssize_t height, Py_ssize_t width, uint8_t *seeds,
) noexcept nogil:
    """Give each edge pixel its cost in each direction."""
    cdef Py_ssize_t i, step, diagonal
    cdef int k, x, y, half_steps, around, weakness
    memset(seeds, NO_EDGE, height * width * DIRECTIONS)
    for i in range((SURROUND + 1) * width, (height - SURROUND - 1) * width):
        x, y = abs(across[i]), abs(down[i])
        diagonal = width + 1 - 2 * ((across[i] ^ down[i]) < 0)
        step = (12 * y >= 5 * x) * (diagonal - 1) + (12 * x < 5 * y) * (width - diagonal) + 1
        if not (
            (strength[i] > NOISE)
            & (strength[i] >= strength[i - step])
            & (strength[i] > strength[i + step])
        ):
            continue
        around, half_steps = FAINT * SURROUND_AREA, 0
        for k in range(-SURROUND, SURROUND + 1):
            around += columns[i + k]
        # An edge twice as strong as its surroundings costs nothing.
        weakness = max(NO_EDGE - NO_EDGE * SURROUND_AREA * strength[i] // (2 * around), 0)
        for k in range(8):
            half_steps += 1024 * x > TANGENTS[k] * y
        if (across[i] ^ down[i]) >= 0:
            half_steps = (2 * DIRECTIONS - half_steps) % (2 * DIRECTIONS)
        for k in range(DIRECTIONS):
            seeds[i * DIRECTIONS + k] = weakness + TURN_COSTS[half_steps][k]


cdef void spread(
    const uint8_t *seeds, Py_ssize_t height, Py_ssize_t width, uint8_t *costs
) noexcept nogil:
    cdef Py_ssize_t y, dy, i, row = width * DIRECTIONS
    cdef const uint8_t *near
    cdef uint8_t *out
    cdef uint8_t level, one, two, straight, beside, beyond
    for y in range(SURROUND + 1 + SPREAD, height - SURROUND - 1 - SPREAD):
        out = costs + y * row
        for dy in range(-SPREAD, SPREAD + 1):
            near = seeds + (y + dy) * row
            straight = STEP_COSTS[abs(<int>dy)][0]
            beside = STEP_COSTS[abs(<int>dy)][1]
            beyond = STEP_COSTS[abs(<int>dy)][2]
            for i in range(SPREAD * DIRECTIONS, row - SPREAD * DIRECTIONS):
                level = near[i] + straight
                one = least(near[i - DIRECTIONS], near[i + DIRECTIONS]) + beside
                two = least(near[i - 2 * DIRECTIONS], near[i + 2 * DIRECTIONS]) + beyond
                out[i] = least(least(out[i], level), least(one, two))


cdef inline uint8_t least(uint8_t first, uint8_t second) noexcept nogil:
    return first if first < second else second
