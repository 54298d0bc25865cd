"""Runs a detector and the association over a stream of frames."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from boostlocal.detection.association.tracks import MultiTracker
from boostlocal.detection.detections import Detections
from boostlocal.io.bit_depth import SteadyRange
from boostlocal.io.images import ImageLike, is_one_image, read_full_depth

WEAK_SHARE = 0.25  # Of the threshold: the least score that continues a track.


def track(
    detect: Callable[..., Detections],
    operating_point: float,
    frames: Iterable[ImageLike],
    patience: int | None,
    options: dict[str, Any],
) -> Iterator[Detections]:
    """`Detector.track`. Bad options are refused at once, before any frame is asked for."""
    if is_one_image(frames):
        raise TypeError("need several frames, such as a list or boostlocal.read_frames(path)")
    if patience is not None and not (isinstance(patience, numbers.Integral) and patience >= 0):
        raise ValueError(f"patience is a whole number of frames, 0 or more; got {patience!r}")
    if not options.get("merge", True):
        raise ValueError("tracking needs one box for each object, so merge cannot be False")
    detect(np.zeros((1, 1, 3), np.uint8), **options)
    threshold = operating_point if options.get("threshold") is None else options["threshold"]
    options = options | {"threshold": min(threshold, threshold * WEAK_SHARE)}
    tracker = MultiTracker(threshold, patience)
    intensity = SteadyRange()

    def tracked(frame: ImageLike) -> Detections:
        pixels = intensity.to_bytes(read_full_depth(frame))
        height, width = pixels.shape[:2]
        return tracker.update(detect(pixels, **options), (width, height))

    return (tracked(frame) for frame in frames)
