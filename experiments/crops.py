"""Grey training windows of people and backgrounds, and plain boosting on a fixed set of them."""

from collections.abc import Iterator, Sequence

import inria
import numpy as np

from boostlocal.boosting import BoostingRound, Method, Samples, binary_problem, boost
from boostlocal.core.pixels import cut_boxes
from boostlocal.io.images import ImageLike, read_channels
from boostlocal.plugin import Context, Weak, evaluator_of

MARGIN = 2
PERSON_CORNERS = np.cumsum(np.reshape(inria.PERSON, (2, 2)), axis=0).reshape(1, 4)
_LARGEST_SHIFT, _LARGEST_ZOOM = 2.0, 0.045  # In a crop's pixels; half of a scan's steps or so.
_SMOOTHING, _SHRINKAGE = 8, 0.4


def cut(image: ImageLike, people: np.ndarray) -> np.ndarray:
    """The window, with a margin, around each person's (left, top, right, bottom)."""
    windows = inria.windows_around(people)
    return cut_boxes(read_channels(image, False), windows, inria.GEOMETRY["window"], MARGIN)


def jittered(people: list[np.ndarray], copies: int, rng: np.random.Generator) -> np.ndarray:
    """Windows on each crop and its mirror, a little off as those of a scan are."""
    centre = np.tile(PERSON_CORNERS.reshape(2, 2).mean(axis=0), 2)

    def boxes() -> np.ndarray:
        zooms = np.exp(rng.uniform(-_LARGEST_ZOOM, _LARGEST_ZOOM, (copies, 1)))
        shifts = rng.uniform(-_LARGEST_SHIFT, _LARGEST_SHIFT, (copies, 2))
        return centre + (PERSON_CORNERS - centre) * zooms + np.tile(shifts, 2)

    return np.concatenate([cut(crop, boxes()) for crop in inria.with_mirrors(people)])


def boosted(
    method: Method,
    samples: Samples,
    labels: np.ndarray,
    context: Context,
    earlier: Sequence[Weak],
    steps: int,
    **search: float,
) -> Iterator[tuple[Weak, np.ndarray]]:
    """Go on from the `earlier` weak classifiers: yield each new one, and the scores with it."""
    return boost(
        range(steps),
        evaluator_of(earlier)(samples).sum(axis=0, dtype=float),
        lambda _, scores: binary_problem(method.booster, scores, labels, _SMOOTHING, _SHRINKAGE),
        lambda _, task: BoostingRound(method, samples, task, context, 0.0, **search).choose()[:2],
    )
