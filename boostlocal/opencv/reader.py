"""Turns an OpenCV cascade into an ordinary model, validated in full."""

from functools import partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from boostlocal.builtin.features.binary import grids
from boostlocal.builtin.features.binary.lab import LocalAssembledBinary
from boostlocal.builtin.features.haar.feature import Haar
from boostlocal.builtin.learners.tree import Tree
from boostlocal.core.arrays import Array, Size
from boostlocal.core.maps import GRID
from boostlocal.model import LONGEST_WINDOW_SIDE, Cascade, Model, Scan, Stage
from boostlocal.opencv.layouts import Numbers, RawCascade, RawTree, each, parse
from boostlocal.plugin import Feature, FeatureType, State, Weak
from boostlocal.plugin.sums import MOST_NODES

MOST_BYTES = 32 << 20
SCAN = Scan("opencv", step=2, scale_factor=1.1, overhang=0)
MIN_NEIGHBOURS = 3

_STAGE_SLACK = np.float32(1e-5)
_LARGEST_SCORE = 1e30  # That a model file holds.
_HAAR, _LBP, _TREE = Haar(), LocalAssembledBinary(exact=True), Tree()
_STUMP_LINKS = np.array([(0, -1)], np.int32)
_STUMP_LINKS.flags.writeable = False

# OpenCV's codes have the top left cell in the highest bit, and LAB's have it in the lowest.
_MIRRORED_CODES = np.array([int(f"{code:08b}"[::-1], 2) for code in range(256)])


def read_model(content: bytes, label: str = "object") -> Model:
    """Read the bytes of an XML file. Raises ValueError with the cause."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is over the limit of {MOST_BYTES >> 20} MB for a cascade")
    raw = parse(content)
    window = _window(raw.window)
    if not raw.stages or not raw.features:
        raise ValueError("it has no stages, or no features")
    features = _features(raw, window)
    only_stumps = all(len(tree.nodes) == 1 for stage in raw.stages for tree in stage.trees)
    read_tree = partial(_weak, features=features, only_stumps=only_stumps)
    stages = []
    for number, stage in enumerate(raw.stages):
        if not stage.trees:
            raise ValueError(f"stage {number} has no trees")
        weaks = each(f"stage {number}, tree", read_tree, stage.trees)
        threshold = float(np.float32(stage.threshold) - _STAGE_SLACK)
        threshold = min(max(threshold, -_LARGEST_SCORE), _LARGEST_SCORE)
        stages.append(Stage(tuple(weaks), threshold, carry=False))
    cascade = Cascade(label, window, (0, 0, *window), tuple(stages), min(window))
    return Model((cascade,), SCAN, threshold=MIN_NEIGHBOURS + 1)


def is_lbp(cascade: Cascade) -> bool:
    return next(cascade.features()).type.name == _LBP.name


def _window(sides: Numbers) -> Size:
    if not all(side % 1 == 0 and 3 <= side <= LONGEST_WINDOW_SIDE for side in sides):
        raise ValueError(
            f"its window is {sides[0]:g}x{sides[1]:g}; "
            f"each side must be from 3 to {LONGEST_WINDOW_SIDE} whole pixels"
        )
    return int(sides[0]), int(sides[1])


def _features(raw: RawCascade, window: Size) -> list[Feature]:
    kind: FeatureType = _LBP if raw.is_lbp else _HAAR
    numbers = np.array(raw.features, np.float64)
    rows = _grids(numbers, window) if raw.is_lbp else numbers.astype(np.float32)
    kind.validate(rows, window)
    return [Feature(kind, row) for row in rows]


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


def _weak(tree: RawTree, features: list[Feature], only_stumps: bool) -> Weak:
    _check_indices(tree, len(features))
    nodes = tree.nodes if only_stumps else _parents_first(tree.nodes)
    if len(tree.leaves) != len(nodes) + 1:
        raise ValueError(f"it has {len(tree.leaves)} leaves for {len(nodes)} nodes: a bad index")
    # In a cascade of stumps, OpenCV ignores the links in the file.
    links = _STUMP_LINKS if only_stumps else np.array([node[:2] for node in nodes], np.int32)
    state: State = {"links": links, "leaves": np.array(tree.leaves, np.float32)}
    if features[0].type is _LBP:
        words = np.array([[int(word) % 2**32 for word in node[3:]] for node in nodes], "<u4")
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        state["subsets"] = np.packbits(bits.take(_MIRRORED_CODES, 1), axis=1, bitorder="little")
    else:
        state["thresholds"] = np.array([node[3] for node in nodes], np.float32)
    return Weak(_TREE, tuple([features[int(node[2])] for node in nodes]), state)


def _check_indices(tree: RawTree, feature_count: int) -> None:
    count = len(tree.nodes)
    if not 0 < count <= MOST_NODES:
        raise ValueError(f"a tree has 1 to {MOST_NODES} nodes, got {count}")
    for number, node in enumerate(tree.nodes):
        left, right, feature = node[:3]
        if feature % 1 or not 0 <= feature < feature_count:
            raise ValueError(
                f"node {number} has the bad index {feature:g}; there are {feature_count} features"
            )
        for link in (left, right):
            if link % 1 or not -count <= link < count:
                raise ValueError(f"node {number} links to the bad index {link:g}")


def _parents_first(nodes: list[Numbers]) -> list[Numbers]:
    """Renumber the nodes, if a link leads backwards."""
    edges = [(i, int(link)) for i, node in enumerate(nodes) for link in node[:2] if link > 0]
    if all(parent < child for parent, child in edges):
        return nodes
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
