"""Finds the pairs of boxes that overlap, without a table of all pairs."""

from libc.stdint cimport int64_t, uint8_t


def find_pairs(
    const double[:, ::1] first,
    const double[:, ::1] second,
    const int64_t[::1] starts,
    double least,
    bint of_first,
    int64_t[:, ::1] pairs,
    double[::1] shares,
):
    """Write the pairs whose intersection is at least `least` of their union, or of the first box.

    second is sorted by its left side, and no box before starts[i] reaches first[i]. Returns the
    number of pairs. If that is more than there is room for, the rest were not written.
    """
    cdef Py_ssize_t i, j, count = 0
    cdef double across, down, common, whole
    cdef const double *box
    cdef const double *other
    with nogil:
        for i in range(first.shape[0]):
            box = &first[i, 0]
            for j in range(starts[i], second.shape[0]):
                other = &second[j, 0]
                if other[0] >= box[2]:
                    break
                down = min(box[3], other[3]) - max(box[1], other[1])
                across = min(box[2], other[2]) - max(box[0], other[0])
                if down <= 0 or across <= 0:
                    continue
                common = across * down
                whole = (box[2] - box[0]) * (box[3] - box[1])
                if not of_first:
                    whole = whole + (other[2] - other[0]) * (other[3] - other[1]) - common
                if common / whole >= least:
                    if count < shares.shape[0]:
                        pairs[count, 0], pairs[count, 1] = i, j
                        shares[count] = common / whole
                    count += 1
    return count


def assign_greedily(
    const int64_t[::1] first,
    const int64_t[::1] second,
    uint8_t[::1] first_taken,
    uint8_t[::1] second_taken,
    uint8_t[::1] kept,
):
    """Mark each pair whose members no earlier marked pair has. The last three start as zeros."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(first.shape[0]):
            if not (first_taken[first[i]] or second_taken[second[i]]):
                first_taken[first[i]] = second_taken[second[i]] = kept[i] = 1
