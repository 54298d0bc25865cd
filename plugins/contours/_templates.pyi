import numpy as np
from numpy.typing import NDArray

def match(
    costs: NDArray[np.uint8],
    places: NDArray[np.int32],
    directions: NDArray[np.int32],
    turn_costs: NDArray[np.int32],
    shift_costs: NDArray[np.int32],
    shifts: NDArray[np.int8],
    misfits: NDArray[np.int16],
) -> None: ...
