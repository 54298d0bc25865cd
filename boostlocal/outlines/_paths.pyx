"""Cheapest paths on a grid, by sweeping it forwards and backwards until nothing improves."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t


def relax(
    const int32_t[:, :, ::1] costs,
    const int32_t[:, ::1] moves,
    int32_t[:, ::1] totals,
    int8_t[:, ::1] came_by,
):
    """Lower each total to that of the cheapest path from any pixel, and note its last move.

    A move is (x, y, layer, length). It costs its length times the sum of costs[layer] at both
    ends. Callers check the shapes, and that costs are positive and no sum overflows.
    """
    cdef Py_ssize_t height = totals.shape[0], width = totals.shape[1]
    cdef Py_ssize_t row, column, x, y, to_x, to_y, move, layer
    cdef int32_t total
    cdef uint8_t[:, ::1] changed = np.ones((height, width), np.uint8)
    cdef bint improved = True, forwards = True
    with nogil:
        while improved:
            improved, forwards = False, not forwards
            for row in range(height):
                y = row if forwards else height - 1 - row
                for column in range(width):
                    x = column if forwards else width - 1 - column
                    if not changed[y, x]:
                        continue
                    changed[y, x] = False
                    for move in range(moves.shape[0]):
                        to_x, to_y, layer = x + moves[move, 0], y + moves[move, 1], moves[move, 2]
                        if not (0 <= to_x < width and 0 <= to_y < height):
                            continue
                        total = totals[y, x] + moves[move, 3] * (
                            costs[layer, y, x] + costs[layer, to_y, to_x]
                        )
                        if total < totals[to_y, to_x]:
                            totals[to_y, to_x], came_by[to_y, to_x] = total, move
                            changed[to_y, to_x] = improved = True
