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
def block_sums(
    image: NDArray[np.uint8],
    column_sums: NDArray[np.uint16] | NDArray[np.uint32],
    sums: NDArray[np.uint16] | NDArray[np.uint32],
) -> None: ...
def code_map(
    sums: NDArray[np.uint16] | NDArray[np.uint32],
    corners: NDArray[np.int64],
    codes: NDArray[np.uint8],
) -> None: ...
