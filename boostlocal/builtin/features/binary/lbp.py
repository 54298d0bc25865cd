"""Local Binary Patterns (thesis Eq. 3.1)."""

from functools import cache

import numpy as np

from boostlocal.builtin.features.binary.lab import LocalAssembledBinary
from boostlocal.core.maps import circle_taps
from boostlocal.plugin import (
    GREY,
    Array,
    Bytes,
    Canvas,
    Context,
    FeatureType,
    Response,
    Size,
    Windows,
    check_regions,
    check_rows,
)

UNIFORM_BINS = 243


class LocalBinaryPattern(LocalAssembledBinary):
    """LBP(8,1): a pixel against its eight neighbours."""

    def __init__(self) -> None:
        self.name = "lbp"

    def _sides(self, context: Context, count: int) -> Array:
        return np.ones((count, 2), int)


@cache
def uniform_bins() -> Bytes:
    """The bin of each 16-bit code: one for each with at most two changes, one for the rest."""
    codes = np.arange(1 << 16, dtype=np.uint16)
    uniform = np.bitwise_count(codes ^ (codes >> 1 | codes << 15)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, UNIFORM_BINS - 1).astype(np.uint8)


class UniformPattern(FeatureType):
    """LBP with 16 neighbours. A feature is the (x, y) of its centre."""

    response = Response("code", UNIFORM_BINS)
    unit_cost = 8.0
    candidates = 64

    def __init__(self, radius: int) -> None:
        self.name, self.radius = f"lbp-16-{radius}", radius
        self.smallest_window = (2 * radius + 1, 2 * radius + 1)

    @property
    def summary(self) -> str:
        return f"LBP(16,{self.radius}): a pixel against 16 points on a circle, in uniform bins."

    def propose(self, context: Context, count: int) -> Array:
        start = np.array(context.region[:2])
        centres = start + context.rng.integers(0, context.region[2:], (count, 2))
        last = np.array(context.window) - 1 - self.radius
        return np.clip(centres, self.radius, last).astype(np.int32)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 2)
        sides = np.full(parameters.shape, 2 * self.radius + 1)
        check_regions(np.hstack([parameters.astype(np.int64) - self.radius, sides]), window)

    def respond(self, parameters: Array, windows: Windows) -> Bytes:
        across, down = circle_taps(self.radius)
        bins = np.empty((len(parameters), len(windows)), np.uint8)
        for row, (x, y) in zip(bins, parameters.tolist(), strict=True):
            sums = windows.at(GREY, x + across, y + down).sum(axis=2, dtype=np.int16)
            bits = sums >= 4 * windows.at(GREY, x, y).astype(np.int16)[:, None]
            row[:] = uniform_bins()[bits @ (1 << np.arange(16))]
        return bins

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        centre = ((parameters + 0.5) * zoom).tolist()
        canvas.circle(centre, self.radius * zoom, outline="orange", width=2)
