"""Lays a transparent image on a plain ground, as a viewer does."""

import numpy as np
from PIL import Image

from boostlocal.core.arrays import Array, Bytes
from boostlocal.io.bit_depth import IntensityRange, full_scale, to_bytes

_NEARLY_WHITE = 224


def flattened(colours: Array, alpha: Array) -> Array:
    """The image on white, or on black if all that it shows is so light that white would hide it.

    Many programs leave alpha at zero when they mean none, so such an image counts as opaque.
    """
    alpha = np.ascontiguousarray(alpha)
    most = alpha.max(initial=0).item()
    if not most:
        return colours
    if alpha.dtype.kind in "iu" and alpha.dtype != np.uint8:
        opacity = IntensityRange(0, full_scale(most)).apply(alpha)
    else:
        opacity = to_bytes(alpha)
    if opacity.min() == 255:
        return colours
    pixels = to_bytes(colours)
    picture = Image.fromarray(pixels)
    ground = Image.new(picture.mode, picture.size, _ground_for(pixels, opacity))
    ground.paste(picture, mask=Image.fromarray(opacity))
    return np.asarray(ground)


def _ground_for(pixels: Bytes, opacity: Bytes) -> str:
    solid = pixels[opacity > opacity.max() // 2]
    return "black" if opacity.min() == 0 and solid.min(initial=255) >= _NEARLY_WHITE else "white"
