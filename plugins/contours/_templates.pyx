"""Finds the edge in each positive that best matches each straight template (Eq. 4.2)."""

from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t


cdef enum:
    POINTS = 5
    MOST_SHIFTS = 33


def match(
    const uint8_t[:, ::1] costs,
    const int32_t[:, :, ::1] places,
    const int32_t[:, ::1] directions,
    const int32_t[:, ::1] turn_costs,
    const int32_t[::1] shift_costs,
    int8_t[:, :, ::1] shifts,
    int16_t[:, ::1] misfits,
):
    """Shift each point across its template, by dynamic programming.

    costs[positive] is a flat plane, and places[template, point, shift] a pixel's start in it.
    From one point to the next the shift changes by an index into directions[template] and
    turn_costs[template], whose middle is no change. Fills shifts[template, positive, point],
    and misfits[template, positive] with the sum of the plane's costs along the match.
    """
    cdef Py_ssize_t positive, template
    if places.shape[1] != POINTS or places.shape[2] > MOST_SHIFTS:
        raise ValueError(f"a template has {POINTS} points and at most {MOST_SHIFTS} shifts")
    with nogil:
        for positive in range(costs.shape[0]):
            for template in range(places.shape[0]):
                misfits[template, positive] = follow(
                    &costs[positive, 0], &places[template, 0, 0], places.shape[2],
                    &directions[template, 0], &turn_costs[template, 0], directions.shape[1] // 2,
                    &shift_costs[0], &shifts[template, positive, 0],
                )


cdef int follow(
    const uint8_t *costs, const int32_t *places, int count, const int32_t *directions,
    const int32_t *turn_costs, int slack, const int32_t *shift_costs, int8_t *shifts,
) noexcept nogil:
    # A total carries the shift that it came from in its low byte.
    cdef int32_t totals[POINTS][MOST_SHIFTS]
    cdef int point, shift, before, turn, total, best, misfit = 0
    for shift in range(count):
        totals[0][shift] = shift_costs[shift] << 8
    for point in range(1, POINTS):
        for shift in range(count):
            best = 1 << 30
            for before in range(max(shift - slack, 0), min(shift + slack + 1, count)):
                turn = shift - before + slack
                total = costs[places[point * count + shift] + directions[turn]] + turn_costs[turn]
                if point == 1:
                    total += costs[places[before] + directions[turn]]
                best = min(best, (totals[point - 1][before] & ~255) + (total << 8) + before)
            totals[point][shift] = best + (shift_costs[shift] << 8)
    shift = 0
    for before in range(count):
        if totals[POINTS - 1][before] >> 8 < totals[POINTS - 1][shift] >> 8:
            shift = before
    misfit = totals[POINTS - 1][shift] >> 8
    for point in range(POINTS - 1, -1, -1):
        before = totals[point][shift] & 255
        shifts[point] = shift - count // 2
        misfit -= shift_costs[shift] + (turn_costs[shift - before + slack] if point else 0)
        shift = before
    return misfit
