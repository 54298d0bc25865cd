"""Turns an OpenCV cascade into an ordinary model, validated in full."""

from graphlib import CycleError, TopologicalSorter
from itertools import islice

import numpy as np

from boostlocal.builtin.features.binary import grids
from boostlocal.builtin.features.binary.lab import LocalAssembledBinary
from boostlocal.builtin.features.haar.feature import Haar
from boostlocal.builtin.learners.tree import Tree
from boostlocal.core.arrays import Array, Size
from boostlocal.core.integral import Table
from boostlocal.core.maps import GRID
from boostlocal.detection.integral_trees import Forest, number_nodes, pack_forest
from boostlocal.detection.opencv_rules import PackedCascade
from boostlocal.model import LONGEST_WINDOW_SIDE, Cascade, Model, Scan, Stage
from boostlocal.opencv.layouts import RawCascade, parse, tree_name
from boostlocal.plugin import Feature, FeatureType, Weak
from boostlocal.plugin.sums import MOST_NODES

MOST_BYTES = 32 << 20
SCAN = Scan("opencv", step=2, scale_factor=1.1, overhang=0)
MIN_NEIGHBOURS = 3

_STAGE_SLACK = np.float32(1e-5)
_LARGEST_SCORE = 1e30  # That a model file holds.
_HAAR, _LBP, _TREE = Haar(), LocalAssembledBinary(exact=True), Tree()

# OpenCV's codes have the top left cell in the highest bit, and LAB's have it in the lowest.
_MIRRORED_CODES = np.array([int(f"{code:08b}"[::-1], 2) for code in range(256)])


def read_model(content: bytes, label: str = "object") -> Model:
    """Read the bytes of an XML file. Raises ValueError with the cause."""
    forest, rows, window = _read(content)
    weaks = iter(_weaks(forest, window))
    stages = tuple(Stage(tuple(islice(weaks, size)), least, carry) for size, least, carry in rows)
    cascade = Cascade(label, window, (0, 0, *window), stages, min(window))
    return Model((cascade,), SCAN, threshold=MIN_NEIGHBOURS + 1)


def read_packed(content: bytes) -> PackedCascade:
    """As `read_model`, for a cascade that is only scanned with."""
    forest, stages, window = _read(content)
    trees = pack_forest(forest, stages, window)
    return PackedCascade("object", window, (0, 0, *window), (), min(window), trees=trees)


def is_lbp(cascade: Cascade) -> bool:
    if isinstance(cascade, PackedCascade):
        return cascade.trees.last_table == Table.SUMS  # Haar features also need the squares.
    return next(cascade.features()).type.name == _LBP.name


def _read(content: bytes) -> tuple[Forest, list[tuple[int, float, bool]], Size]:
    """The arguments of `pack_forest`. Haar features are not checked yet."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is over the limit of {MOST_BYTES >> 20} MB for a cascade")
    raw = parse(content)
    window = _window(raw.window)
    if not raw.tree_counts or not len(raw.features):
        raise ValueError("it has no stages, or no features")
    if 0 in raw.tree_counts:
        raise ValueError(f"stage {raw.tree_counts.index(0)} has no trees")
    thresholds = (np.array(raw.thresholds, np.float32) - _STAGE_SLACK).tolist()
    stages = [
        (size, min(max(threshold, -_LARGEST_SCORE), _LARGEST_SCORE), False)
        for size, threshold in zip(raw.tree_counts, thresholds, strict=True)
    ]
    return _forest(raw, window), stages, window


def _window(sides: list[float]) -> Size:
    if not all(side % 1 == 0 and 3 <= side <= LONGEST_WINDOW_SIDE for side in sides):
        raise ValueError(
            f"its window is {sides[0]:g}x{sides[1]:g}; "
            f"each side must be from 3 to {LONGEST_WINDOW_SIDE} whole pixels"
        )
    return int(sides[0]), int(sides[1])


def _forest(raw: RawCascade, window: Size) -> Forest:
    nodes, none = _checked_nodes(raw), np.empty(0)
    thresholds, subsets = np.zeros(len(nodes), np.float32), np.zeros((len(nodes), 32), np.uint8)
    if raw.is_lbp:
        words = (np.trunc(nodes[:, 3:]) % 2**32).astype("<u4")
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        subsets = np.packbits(bits.take(_MIRRORED_CODES, 1), axis=1, bitorder="little")
    else:
        thresholds[:] = nodes[:, 3]
    return Forest(
        raw.node_counts,
        nodes[:, :2].astype(np.int32),
        raw.leaves.astype(np.float32),
        thresholds,
        subsets,
        nodes[:, 2].astype(np.intp),
        none if raw.is_lbp else raw.features.astype(np.float32),
        _grids(raw.features, window) if raw.is_lbp else none,
    )


def _grids(cells: Array, window: Size) -> Array:
    """LAB's parameters, from the top left cell of each grid."""
    corners, sides = cells[:, :2], cells[:, 2:]
    sound = (corners >= 0) & (sides >= 1) & (corners + 3 * sides <= window)
    wrong = ~sound.all(axis=1) | (cells % 1).any(axis=1)
    if wrong.any():
        raise ValueError(
            f"feature {wrong.argmax()}: the 3x3 grid of the rectangle "
            f"{' '.join(f'{value:g}' for value in cells[wrong][0])} is empty, "
            f"or lies outside the {window[0]}x{window[1]} window"
        )
    places = corners[:, None] + (GRID + 1) * sides[:, None]
    return grids.as_rows(np.zeros(len(cells)), sides, places)


def _weaks(forest: Forest, window: Size) -> list[Weak]:
    kind: FeatureType
    if len(forest.grids):
        kind, rows, name, splits = _LBP, forest.grids, "subsets", forest.subsets
    else:
        kind, rows, name, splits = _HAAR, forest.rectangles, "thresholds", forest.thresholds
    kind.validate(rows, window)
    features = [Feature(kind, row) for row in rows]
    read = tuple(features[number] for number in forest.features.tolist())
    weaks, start = [], 0
    for tree, stop in enumerate(forest.node_counts.cumsum().tolist()):
        leaves = forest.leaves[start + tree : stop + tree + 1]
        state = {"links": forest.links[start:stop], "leaves": leaves, name: splits[start:stop]}
        weaks.append(Weak(_TREE, read[start:stop], state))
        start = stop
    return weaks


def _checked_nodes(raw: RawCascade) -> Array:
    """The nodes, with every index in range and every link leading forwards."""
    counts, nodes = raw.node_counts, raw.nodes.copy()

    def fault(tree: int, cause: object) -> ValueError:
        return ValueError(f"{tree_name(raw.tree_counts, tree)}: {cause}")

    for tree in np.flatnonzero((counts < 1) | (counts > MOST_NODES)).tolist():
        raise fault(tree, f"a tree has 1 to {MOST_NODES} nodes, got {counts[tree]}")
    trees, places = number_nodes(counts)
    links, features, bounds = nodes[:, :2], nodes[:, 2], counts[trees, None]
    for node in np.flatnonzero(features != features.round().clip(0, len(raw.features) - 1)):
        cause = f"has the bad index {features[node]:g}; there are {len(raw.features)} features"
        raise fault(trees[node], f"node {places[node]} {cause}")
    for node, side in np.argwhere(links != links.round().clip(-bounds, bounds - 1)):
        cause = f"links to the bad index {links[node, side]:g}"
        raise fault(trees[node], f"node {places[node]} {cause}")
    if len(nodes) == len(counts):  # In a cascade of stumps, OpenCV ignores the links in the file.
        links[:] = 0, -1
    starts = counts.cumsum() - counts
    for tree in dict.fromkeys(trees[((links > 0) & (links <= places[:, None])).any(axis=1)]):
        own = nodes[starts[tree] : starts[tree] + counts[tree]]
        try:
            own[:] = _parents_first(own.tolist())
        except ValueError as error:
            raise fault(tree, error) from None
    return nodes


def _parents_first(nodes: list[list[float]]) -> list[list[float]]:
    """Renumber the nodes of a tree in which a link leads backwards."""
    edges = [(i, int(link)) for i, node in enumerate(nodes) for link in node[:2] if link > 0]
    sorter = TopologicalSorter({number: [0] for number in range(1, len(nodes))})
    for parent, child in edges:
        sorter.add(child, parent)
    try:
        order = list(sorter.static_order())
    except CycleError as error:
        raise ValueError(f"its links form a loop through node {error.args[1][0]}") from None
    return [
        [*(order.index(int(link)) if link > 0 else link for link in node[:2]), *node[2:]]
        for node in (nodes[number] for number in order)
    ]
