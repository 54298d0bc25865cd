"""Nine equal blocks in a 3 x 3 arrangement, the shape that LBP, LAB and BLB share."""

import numpy as np

from boostlocal.plugin import Array, Channel, Context

_GRADIENTS = (Channel.GRADIENT_X, Channel.GRADIENT_Y)


def random_channels(context: Context, count: int, gradients: bool) -> Array:
    channels = [Channel.GREY] * 2 + list(_GRADIENTS) * gradients
    channels += [Channel.BLUE_CHROMA, Channel.RED_CHROMA] * context.colour
    return context.rng.choice(channels, count)


def random_sides(context: Context, count: int, exact: bool) -> Array:
    """Block sides (count, 2) of which three fit in the region, at most 4 to 1 in shape."""
    longest = np.clip(np.array(context.region[2:]) // 3, 1, 64)
    if exact:
        sides = np.exp(context.rng.uniform(0, np.log(longest + 1), (count, 2))).astype(int)
    else:
        sides = 1 << context.rng.integers(0, np.log2(longest).astype(int) + 1, (count, 2))
    return np.minimum(sides, 4 * sides[:, ::-1])


def spacing_of(channels: Array, sides: Array, exact: bool) -> Array:
    """What positions must be multiples of, (count, 2).

    Longer blocks keep to even positions. A scan with a step of 2 then needs one plane for such a
    size, instead of one for each combination of even and odd.
    """
    if exact:
        return np.ones_like(sides)
    is_grey = (channels == Channel.GREY)[:, None]
    return np.where(sides >= np.where(is_grey, 4, 2), 2, 1)


def place(context: Context, channels: Array, sides: Array, corners: Array, spacing: Array) -> Array:
    """Put arrangements (count, 9, 2) at random in the region, dropping those too large for it."""
    corners = corners - corners.min(axis=1, keepdims=True)
    extent = corners.max(axis=1) + sides
    start, room = np.array(context.region[:2]), np.maximum(context.region[2:], 3)
    origin = start + context.rng.integers(0, np.maximum(room - extent, 0) + 1)
    origin = np.minimum(origin, context.window - extent) // spacing * spacing
    return as_rows(channels, sides, corners + origin[:, None])[(extent <= room).all(axis=1)]


def as_rows(channels: Array, sides: Array, corners: Array) -> Array:
    return np.column_stack([channels, sides, corners.reshape(-1, 18)]).astype(np.int32)


def inside(context: Context, sides: Array, corners: Array) -> Array:
    """Which arrangements lie within the region."""
    start = np.array(context.region[:2])
    far = corners + sides[:, None]
    return ((corners >= start) & (far <= start + context.region[2:])).all(axis=(1, 2))
