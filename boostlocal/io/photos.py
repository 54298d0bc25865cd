"""One image with its labelled boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from boostlocal.core.arrays import Array, Floats

DEFAULT_LABEL = "object"


class DatasetError(ValueError):
    """Labelled data cannot be read, or cannot be used."""


class LabelWarning(UserWarning):
    """A box or a line of a label file was passed over."""


@dataclass(frozen=True, eq=False)
class Photo:
    """An image, as a path or as pixels, and a row in each array for each box in it.

    Attributes
    ----------
    xyxy
        Left, top, right and bottom, in pixels of the upright image.
    ignored
        Difficult and crowd boxes, which are neither positives nor negatives.
    crowd
        Those ignored boxes that surround many objects, as COCO's crowds do. The other ignored
        boxes are single objects, such as VOC's difficult ones. By default there is no crowd.
    is_crop
        The image shows one object and little else, so it is no sample of the background.
    is_complete
        Every box could be read, so what lies outside the boxes is background.
    is_correction
        A detector got this image wrong, so the trainer dwells on it.
    original
        The file that this is an altered copy of. Training holds out both or neither.
    """

    image: Path | Array
    xyxy: Floats = field(default_factory=lambda: np.empty((0, 4)))
    labels: Array = field(default_factory=lambda: np.empty(0, str))
    ignored: Array = field(default_factory=lambda: np.empty(0, bool))
    crowd: Array = field(default_factory=lambda: np.empty(0, bool), kw_only=True)
    is_crop: bool = False
    is_complete: bool = True
    is_correction: bool = False
    original: Path | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.original, Path | None):
            raise TypeError(f"original is a file's Path, not {type(self.original).__name__}")
        if len(self.crowd) != len(self.xyxy) and not self.crowd.any():
            object.__setattr__(self, "crowd", np.zeros(len(self.xyxy), bool))

    def is_object(self, labels: Sequence[str]) -> Array:
        """Whether each box has one of the labels, and is not ignored."""
        return np.isin(self.labels, labels) & ~self.ignored

    def boxes_of(self, label: str, ignored: bool = False) -> Floats:
        return self.xyxy[(self.labels == label) & (self.ignored == ignored)]
