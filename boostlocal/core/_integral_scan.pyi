from collections.abc import Sequence

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.integral import Layout

class Program:
    def __init__(
        self,
        layout: Layout,
        nodes: Bytes,
        stages: Bytes,
        inner: Sequence[int],
        factors: Sequence[float],
        skips: bool,
    ) -> None: ...
    def room(self) -> int: ...
    def scan(
        self,
        grey: Bytes,
        ratio_x: float,
        ratio_y: float,
        tile: Array,
        workspace: Bytes,
        corners: Array,
        scores: Floats,
    ) -> int: ...
