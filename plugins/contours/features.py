"""The two feature types. Both draw from a pool that is learnt once from the positives."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from boostlocal_plugins.contours import _matching, shapes
from boostlocal_plugins.contours.edge_costs import DIRECTIONS, EDGE_COSTS, NO_EDGE
from boostlocal_plugins.contours.sets import Chains
from boostlocal_plugins.contours.templates import Edges, learn_edges

from boostlocal.plugin import (
    Array,
    Canvas,
    Context,
    Contour,
    Floats,
    NativeFeatureType,
    Response,
    Size,
    Windows,
)

_MOST_POSITIVES = 400
_EDGE_COST = 20.0


class _Pool(NamedTuple):
    rows: Array
    landmarks: Floats


class _Deformable(NativeFeatureType):
    """The response is the matching cost, in pixels."""

    capsule = _matching.capsule
    response = Response("number", non_negative=True)
    fixed_planes = (EDGE_COSTS,)
    halo = EDGE_COSTS.halo
    smallest_window = (12, 12)
    unit_cost = _EDGE_COST
    most_edges: int

    @abstractmethod
    def _rows_from(self, edges: Edges) -> Array: ...

    def propose(self, context: Context, count: int) -> Array:
        pool, corner = self._pool(context), np.array(context.region[:2])
        beyond = np.maximum(corner - pool.landmarks, pool.landmarks - corner - context.region[2:])
        strays = beyond.max(axis=(1, 2)).clip(0)
        order = np.lexsort((context.rng.random(len(strays)), strays))
        return pool.rows[order[: min(count, max((strays == 0).sum(), 2))]]

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        """Those that run nearly the same way: shifted, turned, or with an edge more or less."""
        pool, own = self._pool(context), shapes.landmarks(parameters[None])
        distances = np.minimum(
            *(np.square(pool.landmarks - ends).sum(axis=(1, 2)) for ends in (own, own[:, ::-1]))
        )
        return pool.rows[np.argsort(distances, kind="stable")[1 : count + 1]]

    def validate(self, parameters: Array, window: Size) -> None:
        shapes.check(parameters, self.most_edges, window)

    def cost(self, parameters: Array) -> Floats:
        return _EDGE_COST * parameters[:, 0]

    def contours(self, parameters: Array, windows: Windows) -> list[Contour]:
        """Each feature in its best pose in each window."""
        self.validate(parameters, windows.size)
        costs = np.ascontiguousarray(windows.patches(EDGE_COSTS))
        which, found = np.arange(len(windows))[:, None], []
        for row in parameters:
            poses = np.empty((len(windows), row[0] * shapes.POINTS, 3), np.int16)
            _matching.deform(np.ascontiguousarray(row), costs, poses)
            x, y, direction = np.moveaxis(poses // shapes.FRACTIONS, -1, 0)
            x, y = x.clip(0, windows.size[0] - 1), y.clip(0, windows.size[1] - 1)
            support = 1 - costs[which, y, x, direction % DIRECTIONS] / NO_EDGE
            found.append(Contour(poses[..., :2] / shapes.FRACTIONS, support))
        return found

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        """The mean shape, between the extremes of its first mode."""
        mean = shapes.mean_points(parameters)
        move = shapes.values_of(parameters[None])[0, : len(mean), 1, :2] / shapes.FRACTIONS
        for side, colour, width in ((-1, "pink", 1), (1, "red", 1), (0, "springgreen", 2)):
            for edge in (zoom * (mean + side * move)).reshape(-1, 2 * shapes.POINTS):
                canvas.line(edge.tolist(), colour, width)

    def _pool(self, context: Context) -> _Pool:
        """It depends on the positives alone, so a resumed run learns the same one."""
        if self.name not in context.memory:
            if context.positives is None or not len(context.positives):
                raise ValueError(f"{self} learns its edges from positive examples, and got none")
            count = len(context.positives)
            some = np.linspace(0, count - 1, min(count, _MOST_POSITIVES)).astype(int)
            rows = self._rows_from(learn_edges(context.positives.take(some).patches(EDGE_COSTS)))
            context.memory[self.name] = _Pool(rows, shapes.landmarks(rows))
        return context.memory[self.name]


class DeformableEdge(_Deformable):
    """DEF: how well a short edge, bent as in the positives, matches the image's edges."""

    name = "def"
    most_edges = 1
    candidates = 48

    def _rows_from(self, edges: Edges) -> Array:
        return shapes.encode(edges.means[:, None], edges.modes[:, :, None], self.most_edges)


class DeformableEdgeSet(_Deformable):
    """DES: how well a chain of up to 12 edges that deform together matches the image's edges."""

    name = "des"
    most_edges = shapes.MOST_EDGES
    candidates = 24

    def _rows_from(self, edges: Edges) -> Array:
        return Chains(edges).rows()
