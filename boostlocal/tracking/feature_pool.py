"""The object's window, and the random features in it that the tracker reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.blocks import SOURCE_OF, PlaneGraph, check_comparisons
from boostlocal.core.pixels import to_channels
from boostlocal.plugin import Context
from boostlocal.tracking.poses import Box, object_size_for

SIDE = 40
CONTEXT = 0.3  # The window is larger than the object by this share of SIDE.
FEATURES = 512
LARGEST_BLOCK = 8
_PROPOSALS = 3 * FEATURES // 2  # About three in ten have a larger block.
_CHROMA_NOISE = 6  # Compression gives grey footage about this much colour.


@dataclass(frozen=True, eq=False)
class FeaturePool:
    """Sizes are in patch pixels. The object lies in the middle of the `window`."""

    object_size: Size
    window: Size
    colour: bool
    comparisons: Array
    diversity: Floats

    @property
    def channel_count(self) -> int:
        return len(SOURCE_OF) if self.colour else 1

    @cached_property
    def reads_and_recipes(self) -> tuple[Array, Array]:
        """Where the features read their block means, and how those are made; see `PlaneGraph`."""
        check_comparisons(self.comparisons, self.window)
        graph = PlaneGraph(range(self.channel_count))
        return graph.reads(self.comparisons), graph.recipes

    @classmethod
    def draw(
        cls, frame: Bytes, box: Box, method: Method, rng: np.random.Generator
    ) -> "FeaturePool":
        chroma = to_channels(frame, colour=True)[1:]
        colour = bool(np.ptp(chroma, axis=(1, 2)).max() > _CHROMA_NOISE)
        object_size, margin = object_size_for(box, SIDE), round(CONTEXT * SIDE)
        window = (object_size[0] + margin, object_size[1] + margin)
        context = Context(window, (0, 0, *window), rng, colour)
        parts, diversities = [], []
        for kind in method.feature_types:
            parameters = kind.propose(context, _PROPOSALS) if kind.response.kind == "code" else None
            if parameters is None or (comparisons := kind.comparisons(parameters)) is None:
                raise ValueError(
                    "the default preset needs comparisons of block means, such as bbp, blb or lab, "
                    f"which {kind} does not give; use the preset 'thesis' for it"
                )
            parts.append(comparisons)
            diversities.append(kind.diversity(parameters))
        rows = np.concatenate(parts)
        order = rng.permutation(len(rows))
        too_large = rows[order, 1:3].max(axis=1) > LARGEST_BLOCK
        chosen = order[np.argsort(too_large, kind="stable")[:FEATURES]]
        chosen = chosen[np.lexsort(rows[chosen, :3].T)]  # Features of one plane share the cache.
        return cls(object_size, window, colour, rows[chosen], np.concatenate(diversities)[chosen])
