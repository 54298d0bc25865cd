from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Program:
    def __init__(
        self,
        step: int,
        span: tuple[int, int],
        sources: range,
        recipes: NDArray[np.int32],
        reads: NDArray[np.int32],
        tables: NDArray[np.int8],
        thresholds: NDArray[np.int32],
    ) -> None: ...
    def room(self, columns: int, rows: int) -> int: ...
    def scan(
        self,
        octaves: Sequence[NDArray[np.uint8]],
        levels: NDArray[np.float64],
        tiles: NDArray[np.int32],
        workspace: NDArray[np.uint8],
        offsets: NDArray[np.int32],
        hits: NDArray[np.int32],
    ) -> tuple[int, int]: ...
