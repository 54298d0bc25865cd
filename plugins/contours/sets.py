"""Grows single deformable edges into chains that deform together (4.2.2 and 4.2.3)."""

from collections.abc import Iterator

import numpy as np
from boostlocal_plugins.contours import shapes
from boostlocal_plugins.contours.edge_costs import DIRECTIONS
from boostlocal_plugins.contours.shapes import MODES, MOST_EDGES, POINTS
from boostlocal_plugins.contours.templates import Edges, match_weights, principal_axes

from boostlocal.plugin import Array, Floats

_WIDEST_GAP = 6.0  # Eq. 4.7
_ADJACENT_WEIGHT = 1.25  # β
_LEAST_ENERGY = 0.75  # At the thesis's 0.95, chains on photos stop at two edges.
_SHARPEST_TURN = np.cos(np.radians(70))
_CLEARANCE = 2.0  # Pixels that a chain keeps from its earlier edges.
_GAP_COST = 0.03  # For each pixel that the next edge starts to one side.
_SEED_SHARE = 0.3
_SEED_CELL = 8
_MOST_LINKS = 4000


class Chains:
    """Grows chains. A link is an edge run one way: link i + len(edges) is edge i reversed."""

    def __init__(self, edges: Edges) -> None:
        self._edges, self._count = edges, len(edges.means)
        self._points = np.concatenate([edges.means, edges.means[:, ::-1]])
        self._axes = np.concatenate([edges.axes, edges.axes[:, :, ::-1]])
        spans = self._points[:, -1] - self._points[:, 0]
        self._headings = spans / _length(spans)[:, None]
        self._lengths = _length(spans) * POINTS / (POINTS - 1)
        self._moved = _length(edges.coordinates) / np.float32(POINTS**0.5)
        angles = np.arctan2(spans[: self._count, 1], spans[: self._count, 0])
        self._directions = np.rint(angles * DIRECTIONS / np.pi) % DIRECTIONS
        # Short or level edges fit well anywhere, so each is compared only with those like it.
        kinds = _groups_of(self._directions, np.rint(np.log2(self._lengths[: self._count])))
        usual = np.bincount(kinds, edges.misfits.mean(axis=1)) / np.bincount(kinds)
        self._misfits = edges.misfits - usual[kinds, None].astype(np.float32)
        self._followers: dict[int, tuple[Array, Floats]] = {}

    def rows(self) -> Array:
        """Every stage of the growth from each seed, but for the seed alone if it grew at all."""
        found: dict[tuple[int, ...], Array] = {}
        for seed in self._affordable(self._seeds()):
            stages = list(self.grow(seed))
            found.update(stages[1:] or stages)
        return np.array(list(found.values()))

    def grow(self, seed: int) -> Iterator[tuple[tuple[int, ...], Array]]:
        """Yield the links and the row of the chain, each time with one more edge at either end."""
        links: tuple[int, ...] | None = (seed,)
        while links:
            row, energy = self._joined(links)
            if energy < _LEAST_ENERGY and len(links) > 1:
                return
            yield min(links, self._reversed(links)), row
            if len(links) == MOST_EDGES:
                return
            _, links = min(self._extended(links), self._extended(self._reversed(links)))

    def _seeds(self) -> list[int]:
        """The best fitting edges of each direction in each part of the window."""
        count, misfits = self._count, self._misfits.mean(axis=1)
        cells = self._edges.means[:, POINTS // 2] // _SEED_CELL
        groups = _groups_of(cells, self._directions)
        order = np.lexsort((misfits, groups))
        places = np.arange(count) - np.searchsorted(groups[order], groups[order])
        return order[places < _SEED_SHARE * np.bincount(groups)[groups[order]]].tolist()

    def _affordable(self, seeds: list[int]) -> list[int]:
        """Clean positives give long chains, so fewer of them serve."""
        usual = np.mean([len(list(self.grow(seed))) for seed in seeds[:: len(seeds) // 16 + 1]])
        count = min(len(seeds), int(_MOST_LINKS / usual))
        return [seeds[i * len(seeds) // count] for i in range(count)]

    def _reversed(self, links: tuple[int, ...]) -> tuple[int, ...]:
        return tuple((link + self._count) % (2 * self._count) for link in reversed(links))

    def _extended(self, links: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
        """The chain with the link after its last that adds least to Eq. 4.8, and that cost."""
        followers, gaps = self._followers_of(links[-1])
        earlier = self._points[list(links)].reshape(-1, 2)[:-2]
        tips = self._points[followers][:, [POINTS // 2, -1], None]
        clear = _length(tips - earlier).min(axis=(1, 2)) >= _CLEARANCE
        if not clear.any():
            return np.inf, ()
        followers, edges = followers[clear], followers[clear] % self._count
        strain = np.abs(self._moved[edges] - self._moved[links[-1] % self._count])
        weights = self._trust(links)
        costs = (self._misfits[edges] + _ADJACENT_WEIGHT * strain) @ weights
        costs = costs + _GAP_COST * gaps[clear]
        return float(costs.min()), (*links, int(followers[costs.argmin()]))

    def _followers_of(self, link: int) -> tuple[Array, Floats]:
        """The links that may come next (Eq. 4.7) without doubling back, and the gap to each."""
        if link not in self._followers:
            points, heading = self._points[link], self._headings[link]
            onward = np.flatnonzero(self._headings @ heading >= _SHARPEST_TURN)
            jumps = self._points[onward, 0] - points[-1]
            near = (_length(jumps) <= _WIDEST_GAP) & (jumps @ heading >= 0)
            onward, jumps = onward[near], jumps[near]
            reach = _length(self._points[onward, -1] - points[0])
            apart = reach >= (self._lengths[onward] + self._lengths[link]) / 4
            aside = np.abs(jumps @ (heading[::-1] * (-1, 1)))
            self._followers[link] = onward[apart], aside[apart]
        return self._followers[link]

    def _trust(self, links: tuple[int, ...]) -> Array:
        return match_weights(self._edges.misfits[np.array(links) % self._count].mean(axis=0))

    def _joined(self, links: tuple[int, ...]) -> tuple[Array, float]:
        """The row whose modes span Eq. 4.10's subspace, and the share of energy that it keeps."""
        edges = np.array(links) % self._count
        matches, weights = np.hstack(self._edges.coordinates[edges]), self._trust(links)
        moves = matches - weights @ matches
        own = np.diag(self._edges.spreads[edges].ravel() ** 2)
        covariance = 0.9 * (moves.T * weights) @ moves + 0.1 * own
        spreads, axes = principal_axes(covariance)
        shares = (2 * spreads[:, None] * axes).reshape(MODES, len(links), MODES)
        modes = np.einsum("mea,eapx->mepx", shares, self._axes[list(links)])
        row = shapes.encode(self._points[None, list(links)], modes[None], MOST_EDGES)[0]
        return row, float((spreads**2).sum() / covariance.trace())


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def _groups_of(*columns: Array) -> Array:
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
