import numpy as np
from numpy.typing import NDArray

def histograms(
    bins: NDArray[np.uint8], masses: NDArray[np.uint64], out: NDArray[np.float64]
) -> None: ...
def project(
    vectors: NDArray[np.float32], weights: NDArray[np.float32], out: NDArray[np.float32]
) -> None: ...
def advance(
    outputs: NDArray[np.float32],
    thresholds: NDArray[np.float64],
    restarts: NDArray[np.uint8],
    scores: NDArray[np.float64],
    passed: NDArray[np.int32],
) -> None: ...
