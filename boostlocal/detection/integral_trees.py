"""Packs stages of trees into the records that the integral-image scan reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.core.blocks import check_comparisons, corners_of
from boostlocal.core.integral import NODE, STAGE, Kind, Table
from boostlocal.model import Stage
from boostlocal.plugin.sums import (
    MOST_NODES,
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


class Forest(NamedTuple):
    """Trees end to end. `links`, `leaves`, `thresholds` and `subsets` are those of their `Splits`.

    Attributes
    ----------
    node_counts
        The number of nodes in each tree.
    features
        What each node reads: a row of `rectangles` or, counting on from those, of `grids`.
    rectangles, grids
        The parameters of weighted rectangles, and of comparisons in a 3 x 3 grid.
    """

    node_counts: Array
    links: Array
    leaves: Array
    thresholds: Array
    subsets: Array
    features: Array
    rectangles: Array
    grids: Array


def number_nodes(node_counts: Array) -> tuple[Array, Array]:
    """For the nodes of trees that lie end to end: each one's tree, and its place in that tree."""
    tree = np.arange(len(node_counts)).repeat(node_counts)
    return tree, np.arange(len(tree)) - (node_counts.cumsum() - node_counts)[tree]


def pack_trees(stages: Sequence[Stage], weaks: Sequence[Splits], window: Size) -> Trees:
    """The records of `stages`, whose weak classifiers are `weaks`."""
    rows = [(len(stage.weaks), stage.threshold, stage.carry) for stage in stages]
    return pack_forest(_forest_of(stages, weaks), rows, window)


def pack_forest(forest: Forest, stages: Sequence[tuple[int, float, bool]], window: Size) -> Trees:
    """The records of these stages, each given as its number of trees, threshold and `carry`."""
    sizes, thresholds, carries = zip(*stages, strict=True)
    records = np.zeros(len(stages), STAGE)
    records["threshold"], records["carry"] = thresholds, carries
    records["end"] = forest.node_counts.cumsum()[np.cumsum(sizes) - 1]
    nodes, features = _nodes_of(forest)
    trees = Trees(
        records, nodes, np.zeros((len(nodes), 16, 2), np.int32), np.zeros((len(nodes), 1), np.int32)
    )
    if len(forest.rectangles):
        _add_rectangles(trees, features, forest.rectangles, window)
    if len(forest.grids):
        _add_grids(trees, features - len(forest.rectangles), forest.grids, window)
    return trees


def _forest_of(stages: Sequence[Stage], weaks: Sequence[Splits]) -> Forest:
    owners = zip((weak for stage in stages for weak in stage.weaks), weaks, strict=True)
    read = [weak.features[i] for weak, splits in owners for i in splits.features]
    if any(not len(s.features) == len(s.links) == len(s.leaves) - 1 for s in weaks):
        raise ValueError("a tree needs a feature for each node, and one leaf more than its nodes")
    rectangles = [feature for feature in dict.fromkeys(read) if feature.response.kind == "number"]
    grids = [feature for feature in dict.fromkeys(read) if feature.response.kind == "code"]
    numbers = {feature: number for number, feature in enumerate(rectangles + grids)}
    counts = np.array([len(splits.links) for splits in weaks])
    thresholds, subsets = np.zeros(len(read), np.float32), np.zeros((len(read), 32), np.uint8)
    for whole, name in ((thresholds, "thresholds"), (subsets, "subsets")):
        parts = [getattr(splits, name) for splits in weaks]
        if given := [part for part in parts if part is not None]:
            whole[np.repeat([part is not None for part in parts], counts)] = np.concatenate(given)
    return Forest(
        counts,
        np.concatenate([splits.links for splits in weaks]),
        np.concatenate([splits.leaves for splits in weaks]),
        thresholds,
        subsets,
        np.array([numbers[feature] for feature in read]),
        np.array([feature.parameters for feature in rectangles]),
        np.array([feature.parameters for feature in grids]),
    )


def _nodes_of(forest: Forest) -> tuple[Array, Array]:
    """The nodes of every tree, each tree's last first, and the number of each one's feature."""
    counts = forest.node_counts
    if not 0 < counts.min() <= counts.max() <= MOST_NODES:
        raise ValueError(f"a tree has 1 to {MOST_NODES} nodes")
    tree, from_last = number_nodes(counts)
    first, count = np.arange(len(tree)) - from_last, counts[tree]
    place = count - 1 - from_last
    order = first + place
    links = forest.links[order]
    backward = (links > 0) & (links <= place[:, None])
    for node in np.nonzero(backward | (links < -count[:, None]) | (links >= count[:, None]))[0]:
        check_links(forest.links[first[node] : first[node] + count[node]])  # It says what is wrong.
    nodes = np.zeros(len(tree), NODE)
    nodes["place"], nodes["links"] = place, np.maximum(links, 0)
    nodes["leaves"] = forest.leaves[(first + tree)[:, None] + np.maximum(-links, 0)]
    nodes["threshold"] = forest.thresholds[order]
    nodes["subset"] = forest.subsets.take(order, axis=0).view("<u4")
    return nodes, forest.features[order]


def _add_rectangles(trees: Trees, features: Array, parameters: Array, window: Size) -> None:
    check_rectangles(parameters, window)
    repeats = np.append(False, (features[1:] == features[:-1]) & (trees.nodes["place"][:-1] > 0))
    chosen = np.flatnonzero(features < len(parameters))
    parameters = parameters[features[chosen]]
    weights = rectangles_of(parameters)[..., 4]
    trees.nodes["weights"][chosen] = weights
    trees.nodes["kind"][chosen] = np.where(
        repeats[chosen],
        Kind.SAME_RECTANGLES,
        np.where(weights[:, 2], Kind.THREE_RECTANGLES, Kind.TWO_RECTANGLES),
    )
    trees.corners[chosen, :12] = rectangle_corners(parameters).reshape(-1, 12, 2)
    trees.tables[chosen] = np.where(parameters[:, :1], Table.TILTED, Table.SUMS)


def _add_grids(trees: Trees, features: Array, parameters: Array, window: Size) -> None:
    check_comparisons(parameters, window, exact=True)
    chosen = np.flatnonzero(features >= 0)
    parameters = parameters[features[chosen]]
    trees.nodes["kind"][chosen] = Kind.GRID
    trees.corners[chosen] = (
        corners_of(parameters)[:, 1:2] + _GRID_CORNERS * parameters[:, None, 1:3]
    )
