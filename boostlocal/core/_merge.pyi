import numpy as np
from numpy.typing import NDArray

def find_leaders(
    boxes: NDArray[np.float64],
    cells: NDArray[np.int32],
    overlap: float,
    containment: float,
    grid: NDArray[np.int64],
    links: NDArray[np.int64],
    leaders: NDArray[np.int64],
) -> bool: ...
def pool(
    boxes: NDArray[np.float64],
    weights: NDArray[np.float64],
    leaders: NDArray[np.int64],
    sums: NDArray[np.float64],
) -> None: ...
