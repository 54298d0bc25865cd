import numpy as np
from numpy.typing import NDArray

def suppress(
    boxes: NDArray[np.float64],
    overlap: float,
    containment: float,
    workspace: NDArray[np.int64],
    out: NDArray[np.int64],
) -> int: ...
def vote(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    clusters: NDArray[np.int64],
    means: NDArray[np.float64],
) -> None: ...
