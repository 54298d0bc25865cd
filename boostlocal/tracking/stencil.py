"""The object's window, and the random features in it that the tracker reads."""

from dataclasses import dataclass

import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.pixels import to_channels
from boostlocal.plugin import Context
from boostlocal.tracking.poses import Box, body_for

SIDE = 40
CONTEXT = 0.3  # The window is larger than the object by this share of SIDE.
FEATURES = 512
LARGEST_BLOCK = 8
_CHROMA_NOISE = 6  # Compression gives grey footage about this much colour.


@dataclass(frozen=True, eq=False)
class Stencil:
    """Sizes are in patch pixels. The object, its `body`, lies in the middle of the `window`."""

    body: Size
    window: Size
    colour: bool
    comparisons: Array
    diversity: Floats

    @classmethod
    def drawn(cls, frame: Bytes, box: Box, method: Method, rng: np.random.Generator) -> "Stencil":
        chroma = to_channels(frame, colour=True)[1:]
        colour = bool(np.ptp(chroma, axis=(1, 2)).max() > _CHROMA_NOISE)
        body, rim = body_for(box, SIDE), round(CONTEXT * SIDE)
        window = (body[0] + rim, body[1] + rim)
        context = Context(window, (0, 0, *window), rng, colour)
        parts, spreads = [], []
        for kind in method.feature_types:
            parameters = (
                kind.propose(context, 2 * FEATURES) if kind.response.kind == "code" else None
            )
            if parameters is None or (comparisons := kind.comparisons(parameters)) is None:
                raise ValueError(
                    "the default preset needs comparisons of block means, such as bbp, blb or lab, "
                    f"which {kind} does not give; use the preset 'thesis' for it"
                )
            parts.append(comparisons)
            spreads.append(kind.diversity(parameters))
        rows = np.concatenate(parts)
        order = rng.permutation(len(rows))
        too_large = rows[order, 1:3].max(axis=1) > LARGEST_BLOCK
        chosen = order[np.argsort(too_large, kind="stable")[:FEATURES]]
        chosen = chosen[np.lexsort(rows[chosen, :3].T)]  # Features of one plane share the cache.
        return cls(body, window, colour, rows[chosen], np.concatenate(spreads)[chosen])
