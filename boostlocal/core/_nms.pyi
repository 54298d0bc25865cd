import numpy as np
from numpy.typing import NDArray

def place(boxes: NDArray[np.float64], cells: NDArray[np.int32]) -> tuple[int, int]: ...
def suppress(
    boxes: NDArray[np.float64],
    cells: NDArray[np.int32],
    overlap: float,
    containment: float,
    grid: NDArray[np.int64],
    links: NDArray[np.int64],
    suppressors: NDArray[np.int64],
) -> bool: ...
def vote(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    suppressors: NDArray[np.int64],
    means: NDArray[np.float64],
) -> None: ...
