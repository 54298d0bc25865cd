"""Warns when an image's colours would make a model miss objects."""

import warnings

import numpy as np

from boostlocal.core.arrays import Bytes, Floats
from boostlocal.core.pixels import NEUTRAL_CHROMA, SWAP_RED_AND_BLUE
from boostlocal.model import ColourNeeds

_SAMPLES_ALONG_A_SIDE = 24
_FAR_BETTER = 16  # How much nearer the swapped colours must be, in squared standard deviations.


def check_colours(needs: ColourNeeds, channels: Bytes, is_grey: bool) -> None:
    """Warn the caller of `detect` if the image is grey, or looks like BGR, and that matters."""
    if not channels.size or (needs.copes_with_grey and needs.chroma is None):
        return
    samples = chroma_samples(channels)
    if not samples.any():
        # A blank frame is no sign of a grey camera.
        if not needs.copes_with_grey and (is_grey or np.ptp(channels[0])):
            warnings.warn("the model was trained in colour, and this image is grey", stacklevel=3)
    elif needs.chroma is not None:
        own = samples.mean(axis=1)
        as_given, swapped = (
            (((chroma - needs.chroma) / needs.spread) ** 2).sum()
            for chroma in (own, SWAP_RED_AND_BLUE[1:, 1:] @ own)
        )
        if as_given > 2 * swapped + _FAR_BETTER:
            warnings.warn(
                "this image fits the training photos far better with red and blue swapped; "
                "if it comes from OpenCV, pass image[..., ::-1]",
                stacklevel=3,
            )


def chroma_samples(channels: Bytes) -> Floats:
    """The chroma (2, count) of pixels spread over the image; 0 is grey."""
    down, across = (max(side // _SAMPLES_ALONG_A_SIDE, 1) for side in channels.shape[1:])
    return channels[1:, ::down, ::across].reshape(2, -1) - np.float64(NEUTRAL_CHROMA)
