"""A chain of deformable edges as a row of parameters.

A row is int32: the number of edges, then for each of their points the mean and three modes, each
as (x, y, direction) in sixteenths of a pixel or of a step of direction. A mode is the move at two
standard deviations. Zeros pad the row.
"""

import numpy as np
from boostlocal_plugins.contours.edge_costs import DIRECTIONS

from boostlocal.plugin import Array, Floats, Size, check_rows

POINTS = 5  # On each edge, evenly spaced.
MODES = 3
MOST_EDGES = 12
FRACTIONS = 16
LONGEST_SIDE = 1024

_EDGE_VALUES = POINTS * (1 + MODES) * 3
_LARGEST_MOVE = 64  # Pixels. With LONGEST_SIDE, keeps poses and distances within 16 bits.


def row_length(most_edges: int) -> int:
    return 1 + most_edges * _EDGE_VALUES


def encode(means: Floats, modes: Floats, most_edges: int) -> Array:
    """Rows for means (chains, edges, POINTS, 2) and modes (chains, MODES, edges, POINTS, 2)."""
    chains, edges = means.shape[:2]
    tangents, swings = np.gradient(means, axis=-2), np.gradient(modes, axis=-2)
    along_x, along_y = tangents[:, None, ..., 0], tangents[:, None, ..., 1]
    turns = (along_x * swings[..., 1] - along_y * swings[..., 0]) / (along_x**2 + along_y**2)
    angles = np.concatenate([np.arctan2(along_y, along_x), np.arctan(turns)], axis=1)
    directions = angles * (DIRECTIONS / np.pi)
    directions[:, 0] = (directions[:, 0] + 0.5) % DIRECTIONS  # The kernel rounds down.
    places = np.concatenate([means[:, None], modes.clip(-_LARGEST_MOVE, _LARGEST_MOVE)], axis=1)
    values = np.moveaxis(np.concatenate([places, directions[..., None]], axis=-1), 1, 3)
    rows = np.zeros((chains, row_length(most_edges)), np.int32)
    rows[:, 0] = edges
    rows[:, 1 : row_length(edges)] = np.rint(FRACTIONS * values).reshape(chains, -1)
    return rows


def values_of(rows: Array) -> Array:
    """A view (rows, points with their padding, mean and modes, axes)."""
    return rows[:, 1:].reshape(len(rows), -1, 1 + MODES, 3)


def mean_points(row: Array) -> Floats:
    """The (x, y) of one chain's points when it is not deformed."""
    return values_of(row[None])[0, : row[0] * POINTS, 0, :2] / FRACTIONS


def landmarks(rows: Array) -> Floats:
    """Each chain's first, middle and last point: (rows, 3, 2)."""
    chosen = (rows[:, :1] * POINTS - 1) * np.arange(3) // 2
    return values_of(rows)[np.arange(len(rows))[:, None], chosen, 0, :2] / FRACTIONS


def check(rows: Array, most_edges: int, window: Size) -> None:
    check_rows(rows, row_length(most_edges))
    if not ((rows[:, 0] >= 1) & (rows[:, 0] <= most_edges)).all():
        raise ValueError(f"a chain has from 1 to {most_edges} edges")
    if max(window) > LONGEST_SIDE:
        raise ValueError(f"the window's sides must be at most {LONGEST_SIDE} pixels")
    means, modes = values_of(rows)[:, :, 0], values_of(rows)[:, :, 1:]
    if not ((means >= 0) & (means <= FRACTIONS * np.array([*window, DIRECTIONS]))).all():
        raise ValueError(f"an edge leaves the {window[0]}x{window[1]} window")
    if not (np.abs(modes / FRACTIONS) <= _LARGEST_MOVE).all():
        raise ValueError(f"an edge deforms by over {_LARGEST_MOVE} pixels")
