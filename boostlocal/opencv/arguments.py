"""Checks the arguments that cv2 takes. As there, None stands for the default."""

import numbers
import operator
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.core.pixels import to_channels

FINEST_SCALE_FACTOR = 1.0001
MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20


def as_grey(image: Any) -> Bytes:
    """A grey, BGR or BGRA image as (1, height, width)."""
    if type(image).__name__ == "UMat":
        image = image.get()
    if not isinstance(image, np.ndarray):
        hint = "; cv2.imread gives None when it cannot read a file" if image is None else ""
        raise TypeError(f"image must be a NumPy array, got {type(image).__name__}{hint}")
    if image.dtype != np.uint8:
        raise ValueError(f"image must be uint8, got {image.dtype}; convert it to 8 bits first")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"image must be grey, BGR or BGRA, channels last; got shape {image.shape}")
    height, width = image.shape[:2]
    if height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE:
        raise ValueError(
            f"the image is {width}x{height}; the limits are {MOST_PIXELS:,} pixels and "
            f"{LONGEST_SIDE:,} a side, so cut it into parts"
        )
    if image.shape[2:] == (1,):
        image = image[..., 0]
    elif image.shape[2:] == (3,):
        image = image[..., ::-1]
    elif image.ndim == 3:
        # NumPy copies whole channels three times as fast as it reverses each pixel.
        image = np.dstack([image[..., channel] for channel in (2, 1, 0)])
    return to_channels(image, colour=False)


def as_scale_factor(value: Any, default: float) -> float:
    factor = as_real("scaleFactor", value, default)
    if not factor >= FINEST_SCALE_FACTOR:
        raise ValueError(
            f"scaleFactor must be above 1 (at least {FINEST_SCALE_FACTOR}), got {value}; "
            "1.1 is usual"
        )
    return factor


def as_real(name: str, value: Any, default: float) -> float:
    if value is not None and not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return default if value is None else float(value)


def as_integer(name: str, value: Any, default: int) -> int:
    try:
        return default if value is None else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, got {value!r}") from None


def as_size(name: str, value: Any) -> Size:
    try:
        width, height = (0, 0) if value is None else map(operator.index, value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be (width, height) in whole pixels, got {value!r}") from None
    if max(abs(width), abs(height)) >= 2**31:
        raise ValueError(f"{name} must fit in 32 bits, got {value!r}")
    return width, height


def as_rectangles(value: Any) -> Array:
    """Rows of (x, y, width, height), as int64."""
    xywh = np.asarray(() if value is None else value)
    if not xywh.size:
        return np.empty((0, 4), np.int64)
    if xywh.dtype.kind not in "iu" or xywh.shape[1:] not in ((4,), (1, 4)):
        raise TypeError(
            "rectList must hold (x, y, width, height) in whole pixels, "
            f"got {xywh.dtype} of shape {xywh.shape}"
        )
    if xywh.min() < -(2**31) or xywh.max() >= 2**31:
        raise ValueError("the numbers in rectList must fit in 32 bits")
    return xywh.reshape(-1, 4).astype(np.int64)
