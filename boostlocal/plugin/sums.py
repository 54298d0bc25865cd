"""How plugins describe trees on exact block sums, so that the scan can run them in vectors."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.plugin.base import Response
from boostlocal.plugin.features import FeatureType
from boostlocal.plugin.learners import Learner, Weak
from boostlocal.plugin.parameters import check_rows

MOST_NODES = 1024
_HEAVIEST_WEIGHT = 1e20  # Keeps a weighted sum finite in float32.
_LARGEST_AREA = 2**32 // 255**2  # Keeps a sum of squares within 32 bits.


class RectangleFeatureType(FeatureType):
    """Weighted sums of up to three rectangles of grey pixels, divided by the window's contrast.

    A feature's 16 float32 parameters are `tilted`, then x, y, width, height and weight of each
    rectangle. A tilted one has its top corner at (x, y); its width runs down to the right and its
    height down to the left. The weighted sum is formed in float32, in that order, and multiplied
    by float32(1 / (area * standard deviation)) of the window less a one-pixel border, or by 0 if
    that part is uniform.
    """

    response = Response("number")

    def validate(self, parameters: Array, window: Size) -> None:
        check_rectangles(parameters, window)


class Splits(NamedTuple):
    """A weak classifier as a binary tree, with an entry for each node. Node 0 is the root.

    Attributes
    ----------
    features
        Which of the weak classifier's features each node reads.
    links : int32, shape (nodes, 2)
        Where to go, left and right: to a later node if above 0, and otherwise to leaf -link.
    leaves : float32, shape (nodes + 1,)
        The outputs.
    thresholds : float32, shape (nodes,)
        A number goes left if it is below.
    subsets : uint8, shape (nodes, 32)
        A code goes left if its bit is set, counted from the lowest bit of the first byte.
    """

    features: range | list[int]
    links: Array
    leaves: Array
    thresholds: Array | None = None
    subsets: Array | None = None

    @classmethod
    def of_ranges(cls, edges: Array, outputs: Array) -> "Splits":
        """One output for each range of one number; a value on one of the rising edges goes up."""
        nodes = np.arange(len(edges), dtype=np.int32)
        links = np.column_stack([-nodes, nodes + 1])
        links[-1, 1] = -len(edges)
        return cls([0] * len(edges), links, outputs, edges)


class TreeLearner(Learner):
    """A learner whose weak classifiers can be written as trees."""

    @abstractmethod
    def splits(self, weak: Weak) -> Splits | None:
        """The tree that gives exactly this weak classifier's outputs, if there is one."""


def rectangles_of(parameters: Array) -> Array:
    """View rows of a `RectangleFeatureType` as (rows, 3, 5): x, y, width, height and weight."""
    return parameters[:, 1:].reshape(-1, 3, 5)


def rectangle_corners(parameters: Array) -> Array:
    """Shape (rows, 3, 4, 2): where to read running sums, as first - second - third + fourth."""
    rectangles = rectangles_of(parameters)[..., :4].astype(np.int64)
    tilted = parameters[:, :1].astype(np.int64)
    start, width, height = rectangles[..., :2], rectangles[..., 2], rectangles[..., 3]
    across = np.stack([width, tilted * width], axis=-1)
    down = np.stack([-tilted * height, height], axis=-1)
    return np.stack([start, start + across, start + down, start + across + down], axis=2)


def check_rectangles(parameters: Array, window: Size) -> None:
    """Raise ValueError unless these are rows of a `RectangleFeatureType` within the window."""
    check_rows(parameters, 16, np.float32)
    width, height = window
    if min(window) < 3 or (width - 2) * (height - 2) > _LARGEST_AREA:
        raise ValueError(
            f"the window is {width}x{height}; to measure its contrast it must be at least 3x3, "
            f"with at most {_LARGEST_AREA:,} pixels inside its border"
        )
    tilted, rectangles = parameters[:, 0], rectangles_of(parameters)
    places, weights = rectangles[..., :4], rectangles[..., 4]
    if ((tilted != 0) & (tilted != 1)).any() or (places != np.floor(places)).any():
        raise ValueError("`tilted` must be 0 or 1, and rectangles must lie on whole pixels")
    if (np.abs(weights) > _HEAVIEST_WEIGHT).any():
        raise ValueError(f"a rectangle's weight is beyond {_HEAVIEST_WEIGHT:g}")
    corners = rectangle_corners(parameters.clip(-1, 1 << 20))
    outside = np.any(places < 0, axis=2) | np.any((corners < 0) | (corners > window), axis=(2, 3))
    if outside.any():
        kind = "tilted rectangle" if tilted[outside.any(axis=1)][0] else "rectangle"
        numbers = " ".join(f"{value:g}" for value in places[outside][0])
        raise ValueError(f"the {kind} {numbers} lies outside the {width}x{height} window")


def check_links(links: Array) -> None:
    """Raise ValueError unless every walk down the tree ends at one of its leaves."""
    count = len(links)
    if not 0 < count <= MOST_NODES:
        raise ValueError(f"a tree has 1 to {MOST_NODES} nodes, got {count}")
    for node, pair in enumerate(links.tolist()):
        for link in pair:
            if not (-count <= link <= 0 or node < link < count):
                raise ValueError(f"node {node} links to {link}, which is no leaf or later node")
