"""Checks that crops are alike, and turns them into the windows that features read."""

import os
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from boostlocal.boosting import Method
from boostlocal.core import pixels
from boostlocal.core.arrays import Bytes, Size
from boostlocal.io.images import ImageLike, read_channels, read_pixels, read_size
from boostlocal.model import LONGEST_WINDOW_SIDE

Crops = Iterable[ImageLike]
Side = Annotated[int, msgspec.Meta(ge=1, le=LONGEST_WINDOW_SIDE)]

_USUAL_LONGEST_SIDE = 96


class CropFormat(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The size of the crops, that of the window which they are resized to, and its channels."""

    crop: Size
    window: tuple[Side, Side]
    colour: bool

    @classmethod
    def chosen(
        cls, crops: Sequence[ImageLike], method: Method, window: Size | None, colour: bool | None
    ) -> "CropFormat":
        size = read_size(crops[0])
        if not min(size):
            raise ValueError("crop 0 is empty")
        shrink = min(_USUAL_LONGEST_SIDE / max(size), 1)
        least = np.max([kind.smallest_window for kind in method.feature_types], axis=0)
        width, height = window or np.maximum(np.rint(shrink * np.array(size)), least)
        method.check_window((int(width), int(height)))
        if colour is None:
            colour = all(read_pixels(crop).ndim == 3 for crop in crops)
        method.check_colour(colour)
        return cls(size, (int(width), int(height)), colour)

    def cut(self, crops: Sequence[ImageLike], halo: int, first: int = 0) -> Bytes:
        """The windows with their halo. Errors number the crops from `first`."""
        width, height = self.window
        cut = np.empty((len(crops), 1 + 2 * self.colour, height, width), np.uint8)
        whole = np.array([[0, 0, *self.crop]], float)
        for row, crop in enumerate(crops):
            channels = read_channels(crop, self.colour)
            if channels.shape[:0:-1] != self.crop:
                raise ValueError(
                    f"crop {first + row} is {channels.shape[2]}x{channels.shape[1]}, but the first "
                    f"training crop is {self.crop[0]}x{self.crop[1]}; resize them all to one size"
                )
            same = self.crop == self.window
            cut[row] = channels if same else pixels.cut_boxes(channels, whole, self.window)[0]
        return np.pad(cut, ((0, 0), (0, 0), (halo, halo), (halo, halo)), "edge")


def listed(crops: Any) -> list[ImageLike]:
    """The crops one by one, from an array, a list or a column of a table."""
    if isinstance(crops, str | bytes | os.PathLike) or not isinstance(crops, Iterable):
        raise TypeError(f"X is a list or array of crops, got one {type(crops).__name__}")
    if hasattr(crops, "columns"):
        crops = np.asarray(crops)
    if isinstance(crops, np.ndarray) and crops.dtype.kind in "OU" and crops.shape[1:] == (1,):
        crops = crops[:, 0]
    if isinstance(crops, np.ndarray) and crops.dtype.kind not in "OU" and crops.ndim not in (3, 4):
        raise ValueError(
            f"X has shape {crops.shape}, but crops are (count, height, width[, channels]); "
            "reshape flat rows, and put a single crop in a list"
        )
    return list(crops)
