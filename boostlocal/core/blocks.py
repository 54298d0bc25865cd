"""The definition of block means, and the order in which their planes are computed.

A block's sides are powers of two. Its mean is the mean, rounded up, of its two halves: left and
right if it is wider than high, otherwise top and bottom. A one-pixel block of a gradient channel
is the absolute difference of the grey pixels on either side. The trainer, the scan and the
tracker all take this from here, so they agree.
"""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache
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


class Block(NamedTuple):
    channel: int
    width: int = 1
    height: int = 1


class Recipe(NamedTuple):
    """The mean, or the absolute difference, of two parts. Each is a block and its (x, y) offset."""

    first: tuple[Block, int, int]
    second: tuple[Block, int, int]
    as_distance: bool = False


# A new channel needs an entry in one of these two tables. A source is one of the image's own
# channels. A derived channel is made from others, and may read one pixel away.
SOURCE_OF: dict[int, int] = {Channel.GREY: 0, Channel.BLUE_CHROMA: 1, Channel.RED_CHROMA: 2}
_GREY = Block(Channel.GREY)
DERIVED: dict[int, Recipe] = {
    Channel.GRADIENT_X: Recipe((_GREY, -1, 0), (_GREY, 1, 0), as_distance=True),
    Channel.GRADIENT_Y: Recipe((_GREY, 0, -1), (_GREY, 0, 1), as_distance=True),
}


@cache
def recipe_for(block: Block) -> Recipe | None:
    """Say how a block is made of smaller ones; None for a pixel of the image itself."""
    channel, width, height = block
    if width == height == 1:
        return DERIVED.get(channel)
    x, y = (width // 2, 0) if width > height else (0, height // 2)
    half = Block(channel, width - x, height - y)
    return Recipe((half, 0, 0), (half, x, y))


@cache
def sources_of(channel: int) -> frozenset[int]:
    """The image's channels that a channel is made from."""
    if channel in SOURCE_OF:
        return frozenset([SOURCE_OF[channel]])
    return frozenset(s for block, _, _ in DERIVED[channel][:2] for s in sources_of(block.channel))


class PlaneGraph:
    """Numbers the planes of block means that are read, each after those that it is made from.

    With a step of s, a plane holds one block at one of the s * s positions modulo s (its phase), so
    that neighbouring windows read neighbouring bytes. The first planes are the phases of each of
    the image's channels in `sources`, which the caller fills. The others follow from `recipes`.
    """

    def __init__(self, sources: Iterable[int], step: int = 1) -> None:
        self._step = step
        self._recipes: list[tuple[int, ...]] = []
        pixels = {source: Block(channel) for channel, source in SOURCE_OF.items()}
        keys = [(pixels[s], x, y) for s in sources for y in range(step) for x in range(step)]
        self._numbers = {key: number for number, key in enumerate(keys)}

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def recipes(self) -> Array:
        """A row (as_distance, plane, dx, dy, plane, dx, dy) for each plane after the sources."""
        return np.array(self._recipes, np.int32).reshape(-1, 7)

    def locate(self, block: Block, x: int = 0, y: int = 0) -> tuple[int, int, int]:
        """The plane of the block at (x, y), added if it is new, and the (dx, dy) within it."""
        (dx, phase_x), (dy, phase_y) = divmod(x, self._step), divmod(y, self._step)
        key = (block, phase_x, phase_y)
        if key not in self._numbers:
            if (recipe := recipe_for(block)) is None:
                raise ValueError("a feature reads colour, but the images are grey")
            first, second = (self.locate(b, phase_x + i, phase_y + j) for b, i, j in recipe[:2])
            self._recipes.append((recipe.as_distance, *first, *second))
            self._numbers[key] = len(self)
        return self._numbers[key], dx, dy

    def reads(self, comparisons: Array) -> Array:
        """`locate` for the nine blocks of each comparison: int32 of shape (rows, 9, 3)."""
        offsets, phases = np.divmod(corners_of(comparisons), self._step)
        keys = np.vstack([comparisons[:, :3].T.repeat(9, axis=1), phases.reshape(-1, 2).T])
        shape = keys.max(axis=1) + 1
        packed, inverse = np.unique(np.ravel_multi_index(tuple(keys), shape), return_inverse=True)
        distinct = np.transpose(np.unravel_index(packed, shape)).tolist()
        planes = [self.locate(Block(*key[:3]), *key[3:])[0] for key in distinct]
        return np.dstack([np.take(planes, inverse).reshape(-1, 9), offsets]).astype(np.int32)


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
