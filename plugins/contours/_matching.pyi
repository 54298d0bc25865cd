import numpy as np
from numpy.typing import NDArray

capsule: object

def deform(
    parameters: NDArray[np.int32], costs: NDArray[np.uint8], points: NDArray[np.int16]
) -> None: ...
