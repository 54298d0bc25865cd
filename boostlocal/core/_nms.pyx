"""Greedy non-maximum suppression. A grid of the boxes kept so far makes it nearly linear."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t


cdef inline bint _is_suppressed(
    const double *box, const double *kept, double overlap, double containment
) noexcept nogil:
    # Most pairs lie apart. One branch for all four sides is far easier to predict than four.
    if (box[2] <= kept[0]) | (kept[2] <= box[0]) | (box[3] <= kept[1]) | (kept[3] <= box[1]):
        return False
    cdef double across = min(box[2], kept[2]) - max(box[0], kept[0])
    cdef double down = min(box[3], kept[3]) - max(box[1], kept[1])
    if across <= 0 or down <= 0:
        return False
    cdef double common = across * down
    cdef double area = (box[2] - box[0]) * (box[3] - box[1])
    cdef double other = (kept[2] - kept[0]) * (kept[3] - kept[1])
    return common > overlap * (area + other - common) or common > containment * min(area, other)


def place(const double[:, ::1] boxes, int32_t[:, ::1] cells):
    """Fill cells with the range of a grid that each box touches, and return the grid's shape."""
    cdef Py_ssize_t i, k, count = boxes.shape[0]
    cdef double cell, area = 0
    cdef double[2] low = [INFINITY, INFINITY], high = [-INFINITY, -INFINITY]
    cdef int32_t[2] last = [0, 0]
    for i in range(count):
        area += (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
        for k in range(4):
            low[k % 2], high[k % 2] = min(low[k % 2], boxes[i, k]), max(high[k % 2], boxes[i, k])
    # Cells are about a box in size, but never many more than the boxes.
    cdef double extent = (high[0] - low[0]) * (high[1] - low[1])
    cdef double per_pixel = sqrt(count / max(extent, area, 1))
    for i in range(count):
        for k in range(4):
            cell = (boxes[i, k] - low[k % 2]) * per_pixel
            cells[i, k] = <int32_t>min(cell, count) if cell > 0 else 0  # NaN gives 0.
            last[k % 2] = max(last[k % 2], cells[i, k])
    return last[1] + 1, last[0] + 1


def suppress(
    const double[:, ::1] boxes,
    const int32_t[:, ::1] cells,
    double overlap,
    double containment,
    int64_t[:, ::1] grid,
    int64_t[:, ::1] links,
    int64_t[::1] suppressors,
):
    """Set suppressors[i] to the first kept box that suppresses box i, or to i if none does.

    cells[i] is the range of grid that boxes[i] touches, ends included; grid starts as -1.
    links holds a ring of (kept box, next) for each cell, and grid its last link, so that a search
    meets the boxes in their order. Returns False if links is too short.
    """
    cdef Py_ssize_t i, x, y, link, last, kept, best, used = 0
    with nogil:
        for i in range(boxes.shape[0]):
            best = i
            for y in range(cells[i, 1], cells[i, 3] + 1):
                for x in range(cells[i, 0], cells[i, 2] + 1):
                    link = last = grid[y, x]
                    while link >= 0:
                        link = links[link, 1]
                        kept = links[link, 0]
                        if kept >= best:
                            break
                        if _is_suppressed(&boxes[i, 0], &boxes[kept, 0], overlap, containment):
                            best = kept
                            break
                        if link == last:
                            break
            suppressors[i] = best
            if best != i:
                continue
            for y in range(cells[i, 1], cells[i, 3] + 1):
                for x in range(cells[i, 0], cells[i, 2] + 1):
                    if used == links.shape[0]:
                        with gil:
                            return False
                    links[used, 0], links[used, 1], last = i, used, grid[y, x]
                    if last >= 0:
                        links[used, 1] = links[last, 1]
                        links[last, 1] = used
                    grid[y, x] = used
                    used += 1
    return True


def vote(
    const double[:, :] values,
    const double[::1] weights,
    const int64_t[::1] suppressors,
    double[:, ::1] means,
):
    """Fill each kept row of means with the weighted mean of the values that it stands for.

    means starts as zeros, and has a column more, for the total weight.
    """
    cdef Py_ssize_t i, k, size = values.shape[1]
    with nogil:
        for i in range(values.shape[0]):
            for k in range(size):
                means[suppressors[i], k] += weights[i] * values[i, k]
            means[suppressors[i], size] += weights[i]
        for i in range(values.shape[0]):
            if suppressors[i] == i:
                for k in range(size):
                    means[i, k] /= means[i, size]
