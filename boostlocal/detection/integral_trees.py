"""Packs stages of trees into the records that the integral-image scan reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.core.blocks import check_comparisons, corners_of
from boostlocal.core.integral import NODE, STAGE, Kind, Table
from boostlocal.model import Stage
from boostlocal.plugin import Feature
from boostlocal.plugin.sums import (
    Splits,
    check_links,
    check_rectangles,
    rectangle_corners,
    rectangles_of,
)

_GRID_CORNERS = np.array([(x, y) for y in range(4) for x in range(4)])


class Trees(NamedTuple):
    """Stages and nodes as in simd/integral.h, but without offsets, which depend on the step.

    Each node reads 16 (x, y) `corners` of the integral image that `tables` names for it.
    """

    stages: Array
    nodes: Array
    corners: Array
    tables: Array

    @property
    def last_table(self) -> Table:
        if self.tables.any():
            return Table.DIAGONALS
        return Table.SUMS if (self.nodes["kind"] == Kind.GRID).all() else Table.SQUARES


def pack_trees(stages: Sequence[Stage], weaks: Sequence[Splits], window: Size) -> Trees:
    """The records of `stages`, whose weak classifiers are `weaks`."""
    ends: list[tuple[float, int, bool]] = []
    rows: list[tuple[object, ...]] = []
    features: list[Feature] = []
    remaining = iter(weaks)
    for stage in stages:
        for weak, splits in zip(stage.weaks, remaining, strict=False):
            rows += _rows_of(splits)
            features += [weak.features[index] for index in reversed(splits.features)]
        ends.append((stage.threshold, len(rows), stage.carry))
    trees = Trees(
        np.array(ends, STAGE),
        np.zeros(len(rows), NODE),
        np.zeros((len(rows), 16, 2), np.int64),
        np.zeros((len(rows), 1), np.int64),
    )
    names = ("place", "links", "leaves", "threshold", "subset")
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        trees.nodes[name] = column
    _add_rectangles(trees, features, window)
    _add_grids(trees, features, window)
    return trees


def _rows_of(splits: Splits) -> Sequence[tuple[object, ...]]:
    """Place, links, leaves, threshold and subset of each node, last first."""
    check_links(splits.links)
    count, leaves = len(splits.links), splits.leaves.tolist()
    thresholds = [0] * count if splits.thresholds is None else splits.thresholds.tolist()
    subsets = [[0] * 8] * count if splits.subsets is None else splits.subsets.view("<u4").tolist()
    return [
        (
            place,
            (max(left, 0), max(right, 0)),
            (leaves[max(-left, 0)], leaves[max(-right, 0)]),
            thresholds[place],
            subsets[place],
        )
        for place, (left, right) in enumerate(splits.links.tolist())
    ][::-1]


def _add_rectangles(trees: Trees, features: Sequence[Feature], window: Size) -> None:
    chosen = [i for i, feature in enumerate(features) if feature.response.kind == "number"]
    if not chosen:
        return
    parameters = np.array([features[i].parameters for i in chosen])
    check_rectangles(parameters, window)
    weights = rectangles_of(parameters)[..., 4]
    trees.nodes["weights"][chosen] = weights
    trees.nodes["kind"][chosen] = np.where(
        [i > 0 and trees.nodes["place"][i - 1] and features[i] is features[i - 1] for i in chosen],
        Kind.SAME_RECTANGLES,
        np.where(weights[:, 2], Kind.THREE_RECTANGLES, Kind.TWO_RECTANGLES),
    )
    trees.corners[chosen, :12] = rectangle_corners(parameters).reshape(-1, 12, 2)
    trees.tables[chosen] = np.where(parameters[:, :1], Table.TILTED, Table.SUMS)


def _add_grids(trees: Trees, features: Sequence[Feature], window: Size) -> None:
    chosen = [i for i, feature in enumerate(features) if feature.response.kind == "code"]
    if not chosen:
        return
    parameters = np.array([features[i].parameters for i in chosen])
    check_comparisons(parameters, window, exact=True)
    trees.nodes["kind"][chosen] = Kind.GRID
    trees.corners[chosen] = (
        corners_of(parameters)[:, 1:2] + _GRID_CORNERS * parameters[:, None, 1:3]
    )
