"""Greedy non-maximum suppression. A grid of the boxes kept so far makes it nearly linear."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t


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


cdef (Py_ssize_t, Py_ssize_t) _place(const double[:, ::1] boxes, int64_t *cells) noexcept nogil:
    """Fill cells with the range of a grid that each box touches, and return the grid's shape."""
    cdef Py_ssize_t i, k, count = boxes.shape[0]
    cdef double cell, area = 0
    cdef double[2] low = [INFINITY, INFINITY], high = [-INFINITY, -INFINITY]
    cdef int64_t[2] last = [0, 0]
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
            cells[4 * i + k] = <int64_t>min(cell, count) if cell > 0 else 0  # NaN gives 0.
            last[k % 2] = max(last[k % 2], cells[4 * i + k])
    return last[1] + 1, last[0] + 1


def suppress(
    const double[:, ::1] boxes,
    double overlap,
    double containment,
    int64_t[::1] workspace,
    int64_t[:, ::1] out,
):
    """Write the kept boxes into out[0] and each box's cluster into out[1], and count the kept.

    workspace holds four numbers for each box, then a grid, then links. The links make a ring of
    (kept box, next) for each cell, and the grid has its last link, so that a search meets the
    boxes in their order. Returns -1 if there is no room for the grid or the links.
    """
    cdef Py_ssize_t i, x, y, link, last, other, best, rows, columns, room, used = 0, count = 0
    cdef int64_t *cells = &workspace[0]
    cdef int64_t *grid = cells + 4 * boxes.shape[0]
    cdef int64_t *links
    with nogil:
        rows, columns = _place(boxes, cells)
        room = workspace.shape[0] - 4 * boxes.shape[0] - rows * columns
        if room < 0:
            with gil:
                return -1
        links = grid + rows * columns
        for i in range(rows * columns):
            grid[i] = -1
        for i in range(boxes.shape[0]):
            best = i
            for y in range(cells[4 * i + 1], cells[4 * i + 3] + 1):
                for x in range(cells[4 * i], cells[4 * i + 2] + 1):
                    link = last = grid[y * columns + x]
                    while link >= 0:
                        link = links[link + 1]
                        other = links[link]
                        if other >= best:
                            break
                        if _is_suppressed(&boxes[i, 0], &boxes[other, 0], overlap, containment):
                            best = other
                            break
                        if link == last:
                            break
            if best != i:
                out[1, i] = out[1, best]
                continue
            out[0, count], out[1, i] = i, count
            count += 1
            for y in range(cells[4 * i + 1], cells[4 * i + 3] + 1):
                for x in range(cells[4 * i], cells[4 * i + 2] + 1):
                    if used + 2 > room:
                        with gil:
                            return -1
                    links[used], links[used + 1], last = i, used, grid[y * columns + x]
                    if last >= 0:
                        links[used + 1] = links[last + 1]
                        links[last + 1] = used
                    grid[y * columns + x] = used
                    used += 2
    return count


def vote(
    const double[:, :] values,
    const double[::1] weights,
    const int64_t[::1] clusters,
    double[:, ::1] means,
):
    """Fill means with each cluster's weighted mean of the values, then with its total weight.

    means starts as zeros.
    """
    cdef Py_ssize_t i, k, size = values.shape[1]
    with nogil:
        for i in range(values.shape[0]):
            for k in range(size):
                means[clusters[i], k] += weights[i] * values[i, k]
            means[clusters[i], size] += weights[i]
        for i in range(means.shape[0]):
            for k in range(size):
                means[i, k] /= means[i, size]
