"""The arithmetic of boxes that overlap: their votes, their evidence, and their doubts."""

from libc.math cimport exp
from libc.stdint cimport int64_t


def weigh_votes(
    const double[:, :] xyxy,
    const double[:] log_odds,
    const int64_t[::1] kept,
    const int64_t[::1] clusters,
    double least_fit,
    double[::1] weights,
):
    """Fill weights with the square of each box's chance, or 0 if it does not fit its kept box.

    It fits if the two share more than least_fit of the box around both.
    """
    cdef Py_ssize_t i, k, leader
    cdef double fit, chance, start, end, shared
    for i in range(xyxy.shape[0]):
        leader, fit = kept[clusters[i]], 1
        for k in range(2):
            start, end = xyxy[leader, k], xyxy[leader, k + 2]
            shared = max(min(xyxy[i, k + 2], end) - max(xyxy[i, k], start), 0)
            fit *= shared / (max(xyxy[i, k + 2], end) - min(xyxy[i, k], start))
        chance = 1 / (1 + exp(-max(log_odds[i], -30)))
        weights[i] = chance * chance if fit > least_fit else 0


def raise_to_maxima(const double[:, :] values, const int64_t[::1] clusters, double[:, ::1] maxima):
    """Raise each cluster's row of maxima to the values of its members."""
    cdef Py_ssize_t i, k
    for i in range(values.shape[0]):
        for k in range(values.shape[1]):
            maxima[clusters[i], k] = max(maxima[clusters[i], k], values[i, k])


def weigh_doubts(
    const double[:, :] xyxy,
    const double[:] chances,
    const int64_t[:] first,
    const int64_t[:] second,
    const double[:] shares,
    double overlap,
    double containment,
    double start,
    double[::1] doubts,
):
    """Raise the doubt of each pair's later box, up to the earlier one's chance.

    shares are of the first box. The doubt grows as the pair goes from `start` of a limit to all.
    """
    cdef Py_ssize_t pair, i, j
    cdef double iou, ramp
    for pair in range(shares.shape[0]):
        i, j = first[pair], second[pair]
        if i != j:
            iou = shares[pair] / (1 + _area(xyxy, j) / _area(xyxy, i) - shares[pair])
            ramp = min((max(iou / overlap, shares[pair] / containment) - start) / (1 - start), 1)
            doubts[max(i, j)] = max(doubts[max(i, j)], ramp * chances[min(i, j)])


cdef inline double _area(const double[:, :] xyxy, Py_ssize_t i) noexcept nogil:
    return (xyxy[i, 2] - xyxy[i, 0]) * (xyxy[i, 3] - xyxy[i, 1])
