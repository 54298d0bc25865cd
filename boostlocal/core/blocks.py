"""The definition of block means, shared by the trainer and the scan so that they agree.

A block's sides are powers of two. Its mean is the mean, rounded up, of its two halves: left and
right if it is wider than high, otherwise top and bottom. A one-pixel block of a gradient channel
is the absolute difference of the grey pixels on either side.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array

LONGEST_SIDE = 64


class Channel(IntEnum):
    """What a block's pixels hold."""

    GREY = 0
    GRADIENT_X = 1
    GRADIENT_Y = 2
    BLUE_CHROMA = 3
    RED_CHROMA = 4


SOURCE_OF = {Channel.GREY: 0, Channel.BLUE_CHROMA: 1, Channel.RED_CHROMA: 2}


class Block(NamedTuple):
    channel: int
    width: int
    height: int


class Recipe(NamedTuple):
    """A block at (x, y) combines `part` at (x, y) + first and at (x, y) + second."""

    part: Block
    first: tuple[int, int]
    second: tuple[int, int]
    as_distance: bool


def recipe_for(block: Block) -> Recipe | None:
    """Say how a block is made of smaller ones; None for a pixel of the image itself."""
    channel, width, height = block
    if width > height:
        return Recipe(Block(channel, width // 2, height), (0, 0), (width // 2, 0), False)
    if height > 1:
        return Recipe(Block(channel, width, height // 2), (0, 0), (0, height // 2), False)
    if channel == Channel.GRADIENT_X:
        return Recipe(Block(Channel.GREY, 1, 1), (-1, 0), (1, 0), True)
    if channel == Channel.GRADIENT_Y:
        return Recipe(Block(Channel.GREY, 1, 1), (0, -1), (0, 1), True)
    return None


def corners_of(comparisons: Array) -> Array:
    """View rows of (channel, width, height, nine times x and y) as (rows, 9, 2) corners."""
    return comparisons[:, 3:].reshape(-1, 9, 2)


def check_comparisons(comparisons: Array, window: tuple[int, int], exact: bool = False) -> None:
    """Raise ValueError unless every block is of a known kind and lies within the window."""
    if comparisons.ndim != 2 or comparisons.shape[1] != 21 or comparisons.dtype != np.int32:
        raise ValueError(
            f"comparisons are rows of 21 int32, got {comparisons.dtype} {comparisons.shape}"
        )
    wide = comparisons.astype(np.int64)
    channels, sides, corners = wide[:, 0], wide[:, 1:3], corners_of(wide)
    if ((channels < 0) | (channels >= len(Channel))).any():
        raise ValueError("a block has an unknown channel")
    if (sides < 1).any() or (corners < 0).any() or (corners + sides[:, None] > window).any():
        raise ValueError(f"a block is empty or leaves the {window[0]}x{window[1]} window")
    if not exact and ((sides & (sides - 1)).any() or (sides > LONGEST_SIDE).any()):
        raise ValueError(f"block means need sides that are powers of two up to {LONGEST_SIDE}")
