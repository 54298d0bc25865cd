"""Learns deformable edges: matches straight templates to the positives, then PCA (4.2.1)."""

import math
from dataclasses import dataclass

import numpy as np
from boostlocal_plugins.contours import _templates
from boostlocal_plugins.contours.edge_costs import DIRECTIONS, NO_EDGE, PIXEL_COST
from boostlocal_plugins.contours.shapes import MODES, POINTS

from boostlocal.plugin import Array, Bytes, Floats, Size

SHORTEST = 6

_LENGTHS = 3
_MOST_TEMPLATES = 5000
_CLOSEST_CENTRES = 3.0
_REACH = 0.05  # How far a match may lie from its template, as a share of the window's size.
_FARTHEST_SHIFT = 16
_SLACK = 2  # The most pixels by which neighbouring points' shifts differ.
_DISTANCE_SHARE = 0.2  # Of Eq. 4.3's cost: more, and a match would never leave its template.
_LEAST_SPREAD = 0.4  # Pixels. Even identical positives lie between the scan's windows.


@dataclass(frozen=True, eq=False)
class Edges:
    """Deformable edges, and how each matched each positive.

    Attributes
    ----------
    means : shape (edges, POINTS, 2)
    axes : shape (edges, MODES, POINTS, 2)
        The principal components, of length 1.
    spreads : shape (edges, MODES)
        The standard deviation along each.
    coordinates : shape (edges, positives, MODES)
        Each match along the axes.
    misfits : shape (edges, positives)
        The mean cost of a match's points, in pixels.
    """

    means: Floats
    axes: Floats
    spreads: Floats
    coordinates: Array
    misfits: Array

    @property
    def modes(self) -> Floats:
        return 2 * self.spreads[:, :, None, None] * self.axes


def learn_edges(costs: Bytes) -> Edges:
    """Learn from the edge costs (positives, height, width, DIRECTIONS) of whole windows."""
    window = (costs.shape[2], costs.shape[1])
    lines = straight_templates(window)
    shifts, misfits = match_templates(costs, lines)
    weights = match_weights(misfits)
    centres = (weights[:, None] @ shifts)[:, 0]
    moves = shifts - centres[:, None]
    covariances = (moves * weights[..., None]).transpose(0, 2, 1) @ moves
    spreads, axes = principal_axes(covariances + _LEAST_SPREAD**2)
    normals = _normals_of(lines)[:, None]
    return Edges(
        (lines + centres[..., None] * normals).clip(0, window),
        axes[..., None] * normals[:, None],
        spreads,
        moves @ axes.transpose(0, 2, 1).astype(np.float32),
        misfits,
    )


def straight_templates(window: Size) -> Floats:
    """The points (templates, POINTS, 2) of lines from 6 pixels to a third of the window long."""
    lengths = np.unique(np.geomspace(SHORTEST, max(max(window) / 3, SHORTEST), _LENGTHS).round())
    room = math.prod(window) * len(lengths) * DIRECTIONS / _MOST_TEMPLATES
    counts = np.array(window) // max(math.sqrt(room), _CLOSEST_CENTRES)
    across, down = ((np.arange(n) + 0.5) * side / n for n, side in zip(counts, window, strict=True))
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    x, y, length, angle = (v.ravel() for v in np.meshgrid(across, down, lengths, angles))
    along = length[:, None] * ((np.arange(POINTS) + 0.5) / POINTS - 0.5)
    lines = np.stack([x + along.T * np.cos(angle), y + along.T * np.sin(angle)]).T
    return lines[((lines > 0) & (lines < window)).all(axis=(1, 2))]


def match_templates(costs: Bytes, lines: Floats) -> tuple[Array, Array]:
    """Each match's shifts across its line (lines, positives, POINTS), and its misfit in pixels."""
    count, height, width, _ = costs.shape
    reach = int(np.clip(round(_REACH * math.sqrt(width * height)), 2, _FARTHEST_SHIFT))
    tried = np.arange(-reach, reach + 1)
    points = lines[:, :, None] + tried[:, None] * _normals_of(lines)[:, None, None]
    pixels = points.astype(int).clip(0, (width - 1, height - 1))
    step_x, step_y = (lines[:, 1] - lines[:, 0]).T[..., None]
    turns = np.arctan(np.arange(-_SLACK, _SLACK + 1) / np.hypot(step_x, step_y))
    directions = np.rint((np.arctan2(step_y, step_x) + turns) * DIRECTIONS / np.pi) % DIRECTIONS
    unit = _DISTANCE_SHARE * PIXEL_COST
    shifts = np.empty((len(lines), count, POINTS), np.int8)
    misfits = np.empty((len(lines), count), np.int16)
    _templates.match(
        np.ascontiguousarray(costs).reshape(count, -1),
        np.ascontiguousarray(pixels @ (DIRECTIONS, width * DIRECTIONS), np.int32),
        directions.astype(np.int32),
        np.rint(unit * np.abs(turns) * DIRECTIONS / np.pi).astype(np.int32),
        np.rint(unit * np.abs(tried)).astype(np.int32),
        shifts,
        misfits,
    )
    return shifts, misfits / np.float32(POINTS * PIXEL_COST)


def match_weights(misfits: Array) -> Array:
    """Weights that sum to 1 along the last axis: a positive that lacks the edge says little."""
    weights = (1 - misfits * np.float32(PIXEL_COST / NO_EDGE)) ** 4 + np.float32(1e-6)
    return weights / weights.sum(axis=-1, keepdims=True)


def principal_axes(covariances: Array) -> tuple[Floats, Floats]:
    """The largest standard deviations (..., MODES), and their axes (..., MODES, size)."""
    variances, vectors = np.linalg.eigh(covariances.astype(np.float64))
    axes = np.swapaxes(vectors, -1, -2)[..., : -MODES - 1 : -1, :]
    # LAPACK builds differ in the sign that they give an axis.
    signs = np.where(axes @ np.sqrt(np.arange(1, axes.shape[-1] + 1)) < 0, -1, 1)
    return np.sqrt(variances[..., : -MODES - 1 : -1].clip(0)), axes * signs[..., None]


def _normals_of(lines: Floats) -> Floats:
    steps = lines[:, 1] - lines[:, 0]
    return steps[:, ::-1] * (-1, 1) / np.hypot(*steps.T)[:, None]
