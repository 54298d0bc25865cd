"""The gradient of a look's loss."""

from libc.math cimport expf
from libc.stdint cimport int64_t


def gradient(
    const float[:, ::1] earlier,
    const float[:, ::1] wanted,
    const float[:, ::1] weights,
    const int64_t[:, ::1] labels,
    float huber_width,
    float smoothing,
    const int64_t[::1] rows,
    float[:, ::1] scores,
):
    """Add earlier[rows] to scores, and then replace them with their gradients.

    wanted holds the chance of an object and the offsets; the columns after those are the labels'.
    weights holds those of the offsets and of the labels. Each of two labels counts half.
    """
    cdef Py_ssize_t i, k, row, first = wanted.shape[1], end = scores.shape[1]
    cdef float top, total, error
    with nogil:
        for i in range(rows.shape[0]):
            row = rows[i]
            for k in range(end):
                scores[i, k] += earlier[row, k]
            scores[i, 0] = 1 / (1 + expf(min(-scores[i, 0], 30))) - wanted[row, 0]
            for k in range(1, first):
                error = min(max(scores[i, k] - wanted[row, k], -huber_width), huber_width)
                scores[i, k] = error * weights[row, 0]
            if end == first:
                continue
            top, total = scores[i, first], 0
            for k in range(first, end):
                top = max(top, scores[i, k])
            for k in range(first, end):
                scores[i, k] = expf(scores[i, k] - top)
                total += scores[i, k]
            for k in range(first, end):
                scores[i, k] = (scores[i, k] / total - smoothing / (end - first)) * weights[row, 1]
            for k in range(2):
                scores[i, first + labels[row, k]] -= (1 - smoothing) / 2 * weights[row, 1]
