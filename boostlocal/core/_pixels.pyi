import numpy as np
from numpy.typing import NDArray

def to_channels(
    rows: NDArray[np.uint8], is_bgr: bool, out: NDArray[np.uint8], top: int
) -> None: ...
def halve(channels: NDArray[np.uint8], out: NDArray[np.uint8]) -> None: ...
def resample(
    channels: NDArray[np.uint8],
    ratio_x: float,
    ratio_y: float,
    corners: NDArray[np.int32],
    out: NDArray[np.uint8],
) -> None: ...
def combine(
    a: NDArray[np.uint8], b: NDArray[np.uint8], as_distance: bool, out: NDArray[np.uint8]
) -> None: ...
def integrate(
    images: NDArray[np.uint8] | NDArray[np.uint32], tables: NDArray[np.uint32] | NDArray[np.uint64]
) -> None: ...
def warp(
    pixels: NDArray[np.uint8],
    layouts: NDArray[np.int64],
    maps: NDArray[np.int64],
    reflect: bool,
    out: NDArray[np.uint8],
) -> None: ...
