import numpy as np
from numpy.typing import NDArray

def fill_costs(
    grey: NDArray[np.uint8],
    gradients: NDArray[np.int16],
    seeds: NDArray[np.uint8],
    costs: NDArray[np.uint8],
) -> None: ...
