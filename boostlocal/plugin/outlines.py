"""How a feature type takes part in outlines: it gives the contour that it matched."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from boostlocal.core.arrays import Array, Floats
from boostlocal.plugin.features import Windows


class Contour(NamedTuple):
    """The line that one feature matched in each of some windows.

    Attributes
    ----------
    points : shape (windows, points, 2)
        At least two (x, y) in order along it, in pixels from the window's top left corner.
    support : shape (windows, points)
        How well the image bears each point out, from 0 where it has no edge to 1.
    """

    points: Floats
    support: Floats


@runtime_checkable
class Outlining(Protocol):
    """Any feature type with this method adds to the contour maps of detections."""

    def contours(self, parameters: Array, windows: Windows) -> Sequence[Contour]:
        """Give a contour for each row of parameters."""
