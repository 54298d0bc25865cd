"""The result of a detection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays with a row for each object, best first. Index it as you would an array.

    Attributes
    ----------
    xyxy : shape (N, 4)
        Left, top, right and bottom, in pixels from the image's top left corner.
    scores : shape (N,)
        Higher is surer.
    labels : shape (N,)
        The label of each object, as a string.
    angles : shape (N,)
        How far each object is turned clockwise, in degrees; 0 unless rotations were searched.
    views : shape (N,)
        Which of the model's cascades found each object.
    """

    xyxy: Floats
    scores: Floats
    labels: Array
    angles: Floats
    views: Array

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.xyxy.shape != (count, 4) or any(len(part) != count for part in self._columns()):
            raise ValueError(f"each array needs a row for each of the {count} scores")

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        """The rows of several results, end to end."""
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    @property
    def xywh(self) -> Floats:
        """Left, top, width and height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Detections":
        chosen: Any = [rows] if isinstance(rows, int | np.integer) else rows
        return Detections(*(column[chosen] for column in self._columns()))

    def _columns(self) -> tuple[Array, ...]:
        return self.xyxy, self.scores, self.labels, self.angles, self.views
