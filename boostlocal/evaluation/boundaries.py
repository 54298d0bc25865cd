"""How well an outline follows an object's true boundary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boostlocal.core.arrays import Floats

_SAMPLES_OF_A_TOLERANCE = 16
_FINEST_TOLERANCE = 0.001
_PAIRS_AT_ONCE = 1 << 20


class BoundaryScore(NamedTuple):
    """The share of the true boundary that was found, and of what was found that is on it."""

    coverage: float
    precision: float


def boundary_score(
    found: ArrayLike, truth: ArrayLike, *, tolerance: float = 0.04, closed: bool = True
) -> BoundaryScore:
    """Compare an outline with the true one, as Ferrari, Jurie and Schmid do.

    Parameters
    ----------
    found : shape (N, 2)
        The (x, y) of a polygon's corners, or of loose points if `closed` is false. Both figures
        are 0 when there are none.
    truth : shape (M, 2)
        The corners of the true polygon.
    tolerance
        A point is matched within this share of the diagonal of the true polygon's box.
    """
    points, corners = _as_points(found, "found"), _as_points(truth, "truth")
    if len(corners) < 2 or not np.ptp(corners, axis=0).any():
        raise ValueError("truth needs at least two different points")
    if not _FINEST_TOLERANCE <= tolerance <= 1:
        raise ValueError(
            f"tolerance is a share of the diagonal from {_FINEST_TOLERANCE} to 1, got {tolerance}"
        )
    if not len(points):
        return BoundaryScore(0.0, 0.0)
    reach = tolerance * float(np.hypot(*np.ptp(corners, axis=0)))
    boundary = evenly_along(corners, reach / _SAMPLES_OF_A_TOLERANCE)
    if closed:
        points = evenly_along(points, reach / _SAMPLES_OF_A_TOLERANCE)
    return BoundaryScore(_share_near(boundary, points, reach), _share_near(points, boundary, reach))


def evenly_along(corners: Floats, spacing: float, most: int = 20_000) -> Floats:
    """Points about `spacing` apart around a polygon, so that its sides count by their length."""
    ring = np.vstack([corners, corners[:1]])
    travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(ring, axis=0).T))])
    count = int(np.clip(np.ceil(travelled[-1] / spacing), 1, most))
    stops = np.linspace(0, travelled[-1], count, endpoint=False)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in ring.T])


def _share_near(points: Floats, others: Floats, reach: float) -> float:
    parts = np.array_split(points, len(points) * len(others) // _PAIRS_AT_ONCE + 1)
    squares = ((p[:, :1] - others[:, 0]) ** 2 + (p[:, 1:] - others[:, 1]) ** 2 for p in parts)
    return sum(int((square.min(axis=1) <= reach**2).sum()) for square in squares) / len(points)


def _as_points(values: ArrayLike, name: str) -> Floats:
    points = np.asarray(values, np.float64)
    if not points.size:
        return np.empty((0, 2))
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"{name} must be rows of (x, y), got shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return points
