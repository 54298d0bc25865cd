"""The curve of unmerged windows, with false alarms counted by window."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from boostlocal.core.arrays import Bytes, Floats
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import USUAL_IOU
from boostlocal.evaluation.scoring import renamed
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import DatasetError, Photo

_BACKGROUND_IOU = 0.3  # A window is false only if it overlaps every object by less.
_ROWS_APART = 7  # A checksum of some rows is enough to notice another picture.


@dataclass(eq=False)
class WindowScan:
    """A scan that waits until its curve is wanted, since it can cost several detections a photo.

    `labels` has the detector's labels for each label of the data that is measured.
    """

    detector: Detector
    labels: Mapping[str, Sequence[str]]
    options: Mapping[str, Any]
    n_threads: int | None
    progress: bool
    _photos: list[tuple[Photo, int]] = field(default_factory=list)

    def add(self, photo: Photo, image: Bytes) -> None:
        self._photos.append((photo, _checksum(image)))

    def curve(self, objects: int) -> Curve:
        scores, count = [], 0
        photos = tqdm(self._photos, "Curve by window", unit="image", disable=not self.progress)
        for number, (photo, checksum) in enumerate(photos):
            image = read_pixels(photo.image)
            if _checksum(image) != checksum:
                name = f"image {number}" if isinstance(photo.image, np.ndarray) else photo.image
                raise DatasetError(
                    f"{name} has changed since it was evaluated, and the curve by window needs it; "
                    "use window_curve before the images change"
                )
            windows = self.detector.detect(
                image, merge=False, n_threads=self.n_threads, **self.options
            )
            count += self.detector.count_windows((image.shape[1], image.shape[0]), **self.options)
            for label, own in self.labels.items():
                scores.append(_scores(renamed(windows, own, label), photo, label))
        hits, false = map(np.concatenate, zip(*scores, strict=True))
        return Curve.of(hits, false, objects, count)


def _checksum(image: Bytes) -> int:
    return zlib.crc32(image[::_ROWS_APART].tobytes())


def _scores(windows: Detections, photo: Photo, label: str) -> tuple[Floats, Floats]:
    """The best score on each object that has one, and all the scores on the background."""
    own = photo.labels == label
    pairs = overlapping_pairs(windows.xyxy, photo.xyxy[own], _BACKGROUND_IOU)
    hits = (pairs.overlap >= USUAL_IOU) & ~photo.ignored[own][pairs.second]
    best = np.full(own.sum(), -math.inf)
    np.maximum.at(best, pairs.second[hits], windows.scores[pairs.first[hits]])
    crowds = photo.xyxy[own & photo.crowd]
    in_crowd = overlapping_pairs(windows.xyxy, crowds, USUAL_IOU, of_first=True).first
    return best[best > -math.inf], np.delete(windows.scores, np.append(pairs.first, in_crowd))
