"""Corrects a detection's box by a linear map of what lies in and around it."""

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.io.model_file import REFINER_GRID
from boostlocal.plugin import project

_CONTEXT = 1.5
_LARGEST_CORRECTION = 0.5
_BOXES_AT_ONCE = 1024


def describe(channels: Bytes, xyxy: Floats) -> Array:
    """Float32 (boxes, channels, 2 * grid ** 2 + 1): brightness and edges on a grid, then a 1."""
    centres, sides = (xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]
    around = np.hstack([centres - _CONTEXT * sides / 2, centres + _CONTEXT * sides / 2])
    patches = pixels.cut_boxes(channels, around, (2 * REFINER_GRID, 2 * REFINER_GRID), margin=1)
    values = patches.astype(np.int32)
    edges = np.abs(values[..., 1:-1, 2:] - values[..., 1:-1, :-2])
    edges += np.abs(values[..., 2:, 1:-1] - values[..., :-2, 1:-1])
    parts = [_standardised(_pooled(plane)) for plane in (values[..., 1:-1, 1:-1], edges)]
    return np.concatenate([*parts, np.ones((*patches.shape[:2], 1))], axis=2, dtype=np.float32)


def corrections_between(found: Floats, true: Floats) -> Floats:
    """How far each side must move, in the found box's widths and heights."""
    return (true - found) / np.tile(found[:, 2:] - found[:, :2], 2)


def refined(channels: Bytes, xyxy: Floats, refiner: Array) -> Floats:
    weights = refiner.reshape(4, -1)
    moves = np.empty_like(xyxy)
    for start in range(0, len(xyxy), _BOXES_AT_ONCE):
        part = slice(start, start + _BOXES_AT_ONCE)
        rows = describe(channels[: refiner.shape[1]], xyxy[part]).reshape(1, -1, weights.shape[1])
        moves[part] = np.column_stack([project(rows, side[None])[0] for side in weights])
    moves = np.nan_to_num(moves).clip(-0.9 * _LARGEST_CORRECTION, 0.9 * _LARGEST_CORRECTION)
    return xyxy + moves * np.tile(xyxy[:, 2:] - xyxy[:, :2], 2)


def _pooled(values: Array) -> Array:
    cells = values.reshape(*values.shape[:2], REFINER_GRID, 2, REFINER_GRID, 2)
    return cells.sum(axis=(3, 5), dtype=np.int64).reshape(*values.shape[:2], -1)


def _standardised(sums: Array) -> Floats:
    # Integer sums round nowhere, so every CPU agrees. The constant keeps flat noise small.
    count = sums.shape[2]
    total = sums.sum(axis=2, keepdims=True)
    spread = count * (sums * sums).sum(axis=2, keepdims=True) - total * total
    return (count * sums - total) / np.sqrt(spread + (8 * count) ** 2)
