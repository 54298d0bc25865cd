"""Greedy grouping of boxes. A grid of the leaders so far keeps it near linear."""

from libc.stdint cimport int32_t, int64_t


cdef inline bint _joins(
    const double *box, const double *leader, double overlap, double containment
) noexcept nogil:
    cdef double across = min(box[2], leader[2]) - max(box[0], leader[0])
    cdef double down = min(box[3], leader[3]) - max(box[1], leader[1])
    if across <= 0 or down <= 0:
        return False
    cdef double common = across * down
    cdef double area = (box[2] - box[0]) * (box[3] - box[1])
    cdef double other = (leader[2] - leader[0]) * (leader[3] - leader[1])
    return common > overlap * (area + other - common) or common > containment * min(area, other)


def find_leaders(
    const double[:, ::1] boxes,
    const int32_t[:, ::1] cells,
    double overlap,
    double containment,
    int64_t[:, ::1] grid,
    int64_t[:, ::1] links,
    int64_t[::1] leaders,
):
    """Give each box the first earlier leader that it joins, or make it one.

    cells[i] is the range of grid that boxes[i] touches, ends included; grid starts as -1.
    links holds the grid's lists as (leader, next). Returns False if it is too short.
    """
    cdef Py_ssize_t i, x, y, link, best, used = 0
    with nogil:
        for i in range(boxes.shape[0]):
            best = i
            for y in range(cells[i, 1], cells[i, 3] + 1):
                for x in range(cells[i, 0], cells[i, 2] + 1):
                    link = grid[y, x]
                    while link >= 0:
                        if links[link, 0] < best and _joins(
                            &boxes[i, 0], &boxes[links[link, 0], 0], overlap, containment
                        ):
                            best = links[link, 0]
                        link = links[link, 1]
            leaders[i] = best
            if best != i:
                continue
            for y in range(cells[i, 1], cells[i, 3] + 1):
                for x in range(cells[i, 0], cells[i, 2] + 1):
                    if used == links.shape[0]:
                        with gil:
                            return False
                    links[used, 0], links[used, 1] = i, grid[y, x]
                    grid[y, x] = used
                    used += 1
    return True


def pool(
    const double[:, ::1] boxes, const double[::1] weights, const int64_t[::1] leaders,
    double[:, ::1] sums,
):
    """Add each box's weighted sides, and then its weight, to its leader's row of sums."""
    cdef Py_ssize_t i, side
    with nogil:
        for i in range(boxes.shape[0]):
            for side in range(4):
                sums[leaders[i], side] += weights[i] * boxes[i, side]
            sums[leaders[i], 4] += weights[i]
