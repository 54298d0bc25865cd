"""A feature type that reads colour, through a plane of its own."""

from dataclasses import dataclass

import numpy as np

from boostlocal.plugin import (
    Array,
    BlockMeans,
    Channel,
    Context,
    FeatureType,
    Images,
    Integral,
    Plane,
    Response,
    Size,
    Windows,
    check_regions,
    check_rows,
    random_regions,
)

NEUTRAL = 128  # Both chroma channels of a grey pixel.


@dataclass(frozen=True)
class ChromaDistance(Plane):
    """uint8: how far each pixel's colour is from grey."""

    colour = True

    def compute(self, images: Images) -> Array:
        blue, red = (
            images.plane(BlockMeans(channel)).astype(np.int16) - NEUTRAL
            for channel in (Channel.BLUE_CHROMA, Channel.RED_CHROMA)
        )
        return np.minimum(np.abs(blue) + np.abs(red), 255).astype(np.uint8)


SUMS = Integral(ChromaDistance())


class Saturation(FeatureType):
    """How colourful a region is, on average."""

    name = "saturation"
    response = Response("number", non_negative=True)
    fixed_planes = (SUMS,)
    unit_cost = 2.0

    def propose(self, context: Context, count: int) -> Array:
        return random_regions(context, count)

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, 4)
        check_regions(parameters, window)

    def respond(self, parameters: Array, windows: Windows) -> Array:
        left, top, width, height = parameters.T
        right, bottom = left + width, top + height
        # The running sums wrap around, so they stay uint32 until the four are combined.
        sums = (
            windows.at(SUMS, right, bottom)
            - windows.at(SUMS, left, bottom)
            - windows.at(SUMS, right, top)
            + windows.at(SUMS, left, top)
        )
        return (sums / (width * height)).T
