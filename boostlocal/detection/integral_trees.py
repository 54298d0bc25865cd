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
    owners = zip((weak for stage in stages for weak in stage.weaks), weaks, strict=True)
    features = [weak.features[i] for weak, splits in owners for i in reversed(splits.features)]
    counts = np.array([len(splits.links) for splits in weaks])
    ends = counts.cumsum()[np.cumsum([len(stage.weaks) for stage in stages]) - 1]
    trees = Trees(
        np.array([(s.threshold, end, s.carry) for s, end in zip(stages, ends, strict=True)], STAGE),
        _nodes_of(weaks, counts),
        np.zeros((len(features), 16, 2), np.int64),
        np.zeros((len(features), 1), np.int64),
    )
    _add_rectangles(trees, features, window)
    _add_grids(trees, features, window)
    return trees


def _nodes_of(weaks: Sequence[Splits], counts: Array) -> Array:
    """The nodes of every tree, each tree's last first, without their features."""
    for splits in weaks:
        check_links(splits.links)
        if len(splits.leaves) != len(splits.links) + 1:
            raise ValueError("a tree needs one leaf more than it has nodes")
    tree = np.arange(len(weaks)).repeat(counts)
    first, links = (counts.cumsum() - counts)[tree], np.concatenate([s.links for s in weaks])
    leaves = np.concatenate([s.leaves for s in weaks])
    nodes = np.zeros(len(tree), NODE)
    nodes["place"], nodes["links"] = np.arange(len(tree)) - first, np.maximum(links, 0)
    nodes["leaves"] = leaves[(first + tree)[:, None] + np.maximum(-links, 0)]
    if thresholds := [s.thresholds for s in weaks if s.thresholds is not None]:
        rows = np.repeat([s.thresholds is not None for s in weaks], counts)
        nodes["threshold"][rows] = np.concatenate(thresholds)
    if subsets := [s.subsets for s in weaks if s.subsets is not None]:
        rows = np.repeat([s.subsets is not None for s in weaks], counts)
        nodes["subset"][rows] = np.concatenate(subsets).view("<u4")
    return nodes[first + counts[tree] - 1 - nodes["place"]]


def _add_rectangles(trees: Trees, features: Sequence[Feature], window: Size) -> None:
    chosen = [i for i, feature in enumerate(features) if feature.response.kind == "number"]
    if not chosen:
        return
    parameters = np.array([features[i].parameters for i in chosen])
    check_rectangles(parameters, window)
    weights = rectangles_of(parameters)[..., 4]
    trees.nodes["weights"][chosen] = weights
    places = trees.nodes["place"].tolist()
    trees.nodes["kind"][chosen] = np.where(
        [i > 0 and places[i - 1] > 0 and features[i] is features[i - 1] for i in chosen],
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
