"""The shapes of Haar features, and how they are sized and placed."""

import numpy as np

from boostlocal.plugin import Array, Context
from boostlocal.plugin.sums import rectangle_corners, rectangles_of

SMALLEST_SIDE = 4

# Rectangles as (x, y, width, height, weight), in cells. The first covers the whole feature, and
# the weights cancel on a uniform window.
_UNUSED = (0, 0, 0, 0, 0)
_PATTERNS = np.array(
    [
        [(0, 0, 2, 1, -1), (1, 0, 1, 1, 2), _UNUSED],  # Edges.
        [(0, 0, 1, 2, -1), (0, 1, 1, 1, 2), _UNUSED],
        [(0, 0, 3, 1, -1), (1, 0, 1, 1, 3), _UNUSED],  # Lines.
        [(0, 0, 1, 3, -1), (0, 1, 1, 1, 3), _UNUSED],
        [(0, 0, 4, 1, -1), (1, 0, 2, 1, 2), _UNUSED],  # Wide lines.
        [(0, 0, 1, 4, -1), (0, 1, 1, 2, 2), _UNUSED],
        [(0, 0, 3, 3, -1), (1, 1, 1, 1, 9), _UNUSED],  # A spot.
        [(0, 0, 2, 2, -1), (0, 0, 1, 1, 2), (1, 1, 1, 1, 2)],  # A chequer.
    ]
)
_TILTED_SHARE = 0.4  # Of the features that are small enough to be tilted.


def random_features(context: Context, count: int) -> Array:
    """Any pattern anywhere in the region, with small cells likelier than large."""
    rng, (start, room) = context.rng, _room(context)
    patterns = _PATTERNS[rng.integers(len(_PATTERNS), size=count)]
    most = room // patterns[:, 0, 2:4]
    cells = np.minimum(np.exp(rng.uniform(0, np.log(most + 1))).astype(int), most)
    sides = cells * patterns[:, 0, 2:4]
    diagonal = sides.sum(axis=1, keepdims=True)
    tilted = (rng.random(count) < _TILTED_SHARE) & (diagonal[:, 0] <= room.min())
    origins = start + rng.integers(0, room - np.where(tilted[:, None], diagonal, sides) + 1)
    origins[:, 0] += tilted * sides[:, 1]
    return _rows(patterns, tilted, origins, cells)


def features_near(parameters: Array, context: Context, count: int) -> Array:
    """The same pattern, moved by a pixel or with cells a pixel larger or smaller."""
    tilted, pattern = bool(parameters[0]), rectangles_of(parameters[None])[0].astype(int)
    origin = pattern[0, :2].copy()
    moves = (pattern[:, :2] - origin) * (pattern[:, 4:] != 0)
    pattern[:, :2] = moves @ [(1, -1), (1, 1)] // 2 if tilted else moves
    cell = np.maximum(np.gcd.reduce(pattern[:, :4].reshape(-1, 2)), 1)
    pattern[:, :4] //= np.tile(cell, 2)

    changes = np.unique(context.rng.integers(-1, 2, (count, 4)), axis=0)
    changes = changes[changes.any(axis=1) & (cell + changes[:, 2:] > 0).all(axis=1)]
    patterns, tilts = np.tile(pattern, (len(changes), 1, 1)), np.full(len(changes), tilted)
    rows = _rows(patterns, tilts, origin + changes[:, :2], cell + changes[:, 2:])
    outlines, (start, room) = rectangle_corners(rows)[:, 0], _room(context)
    return rows[((outlines >= start) & (outlines <= start + room)).all(axis=(1, 2))]


def _room(context: Context) -> tuple[Array, Array]:
    """The corner and sides of the region, grown until every pattern fits."""
    room = np.maximum(context.region[2:], SMALLEST_SIDE)
    return np.minimum(context.region[:2], context.window - room), room


def _rows(patterns: Array, tilted: Array, origins: Array, cells: Array) -> Array:
    moves, sides = patterns[..., :2] * cells[:, None], patterns[..., 2:4] * cells[:, None]
    moves = np.where(tilted[:, None, None], moves @ [(1, 1), (-1, 1)], moves)
    weights = patterns[..., 4:]
    rectangles = np.dstack([(origins[:, None] + moves) * (weights != 0), sides, weights])
    return np.column_stack([tilted, rectangles.reshape(-1, 15)]).astype(np.float32)
