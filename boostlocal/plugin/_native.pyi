from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def respond(
    capsule: object,
    parameters: NDArray[np.uint8],
    planes: Sequence[NDArray[Any]],
    index: NDArray[np.int32],
    x: NDArray[np.int32],
    y: NDArray[np.int32],
    window: tuple[int, int],
    out: NDArray[np.uint8],
) -> None: ...
