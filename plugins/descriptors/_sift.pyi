import numpy as np
from numpy.typing import NDArray

LONGEST_SIDE: int
capsule: object

def vote(grey: NDArray[np.uint8], votes: NDArray[np.uint8]) -> None: ...
