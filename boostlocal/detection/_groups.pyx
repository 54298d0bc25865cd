"""The two passes of OpenCV's grouping, over boxes given as (x, y, width, height)."""

from libc.math cimport rint
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport llabs


cdef inline int64_t _root(int64_t *parents, int64_t member) noexcept nogil:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


def connect(const int64_t[:, ::1] boxes, double eps, int64_t[::1] parents):
    """Turn parents, which starts as 0, 1, 2 ..., into one member of each box's cluster.
    The boxes are sorted by x."""
    cdef Py_ssize_t i, j
    cdef const int64_t *a
    cdef const int64_t *b
    cdef double reach, slack
    with nogil:
        for i in range(boxes.shape[0]):
            a = &boxes[i, 0]
            reach = eps * (a[2] + a[3]) * 0.5
            for j in range(i + 1, boxes.shape[0]):
                b = &boxes[j, 0]
                if b[0] - a[0] > reach:
                    break
                slack = eps * (min(a[2], b[2]) + min(a[3], b[3])) * 0.5
                if (
                    llabs(a[1] - b[1]) <= slack
                    and b[0] - a[0] <= slack
                    and llabs(a[0] + a[2] - b[0] - b[2]) <= slack
                    and llabs(a[1] + a[3] - b[1] - b[3]) <= slack
                ):
                    parents[_root(&parents[0], j)] = _root(&parents[0], i)
        for i in range(boxes.shape[0]):
            parents[i] = _root(&parents[0], i)


def mark_nested(
    const int64_t[:, ::1] boxes,
    const int64_t[::1] counts,
    double eps,
    int64_t fewest,
    uint8_t[::1] nested,
):
    """Mark each box that lies in a stronger one of at least `fewest` members."""
    cdef Py_ssize_t i, j
    cdef const int64_t *inner
    cdef const int64_t *outer
    cdef double dx, dy
    with nogil:
        for j in range(boxes.shape[0]):
            if counts[j] < fewest:
                continue
            outer = &boxes[j, 0]
            dx, dy = rint(outer[2] * eps), rint(outer[3] * eps)
            for i in range(boxes.shape[0]):
                inner = &boxes[i, 0]
                nested[i] |= (
                    inner[0] >= outer[0] - dx
                    and inner[1] >= outer[1] - dy
                    and inner[0] + inner[2] <= outer[0] + outer[2] + dx
                    and inner[1] + inner[3] <= outer[1] + outer[3] + dy
                    and (counts[i] < 3 or counts[j] > max(3, counts[i]))
                    and i != j
                )
