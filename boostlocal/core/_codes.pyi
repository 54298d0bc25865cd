import numpy as np
from numpy.typing import NDArray

def compare_means(
    plane: NDArray[np.uint8],
    origins: NDArray[np.int64],
    offsets: NDArray[np.int64],
    codes: NDArray[np.uint8],
) -> None: ...
def compare_sums(
    table: NDArray[np.uint32],
    origins: NDArray[np.int64],
    offsets: NDArray[np.int64],
    sizes: NDArray[np.int64],
    codes: NDArray[np.uint8],
) -> None: ...
def code_map(
    table: NDArray[np.uint16] | NDArray[np.uint32],
    width: int,
    height: int,
    corners: NDArray[np.int64],
    codes: NDArray[np.uint8],
) -> None: ...
