"""cv2's CascadeClassifier and groupRectangles, with its names and its results."""

import os
import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Size
from boostlocal.detection import groups
from boostlocal.detection.groups import Groups
from boostlocal.detection.opencv_rules import box_sizes, levels_at, scales_for
from boostlocal.detection.pyramid import Plan
from boostlocal.detection.scanner import Scanner
from boostlocal.opencv import arguments, reader, stock
from boostlocal.parallel.threads import thread_count

# An array, or the empty tuple that cv2 gives for no rows.
Rows = Array | tuple[()]
Sides = Sequence[int] | None


class CascadeClassifier:
    """Runs an OpenCV cascade file, Haar or LBP. Threads may share it.

    As in cv2, a file that cannot be loaded leaves it `empty`. It warns then, and raises
    ValueError with the same message when it is used.

    Parameters
    ----------
    filename
        The XML file.
    n_threads
        None uses every core. The result does not depend on it.
    """

    def __init__(
        self, filename: str | os.PathLike[str] | None = None, *, n_threads: int | None = None
    ) -> None:
        thread_count(n_threads)
        self.n_threads = n_threads
        self._loaded: Scanner | str = "no cascade is loaded; call load with an XML file first"
        if filename is not None:
            self._load(filename)

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Replace the cascade, and say whether that worked."""
        return self._load(filename)

    def empty(self) -> bool:
        return isinstance(self._loaded, str)

    def getOriginalWindowSize(self) -> Size:
        return self._scanner().cascade.window

    def getFeatureType(self) -> int:
        """0 for Haar and 1 for LBP."""
        return int(reader.is_lbp(self._scanner().cascade))

    def isOldFormatCascade(self) -> bool:
        """Always false, as in OpenCV 4: the old layout is converted on loading."""
        return False

    def detectMultiScale(
        self,
        image: Array,
        scaleFactor: float | None = 1.1,
        minNeighbors: int | None = 3,
        flags: int | None = 0,
        minSize: Sides = None,
        maxSize: Sides = None,
    ) -> Rows:
        """Find objects, as int32 rows of (x, y, width, height), or () if there are none.

        Parameters
        ----------
        image
            A uint8 array: grey, BGR or BGRA.
        scaleFactor
            The ratio between the sizes that are searched.
        minNeighbors
            An object needs more windows than this. With 0, each window is given by itself.
        flags
            Has no effect.
        minSize, maxSize
            Bounds on an object's (width, height).
        """
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize)[0]

    def detectMultiScale2(
        self,
        image: Array,
        scaleFactor: float | None = 1.1,
        minNeighbors: int | None = 3,
        flags: int | None = 0,
        minSize: Sides = None,
        maxSize: Sides = None,
    ) -> tuple[Rows, Rows]:
        """As `detectMultiScale`, with the number of windows on each object."""
        found = self._detect(
            self._scanner(), image, scaleFactor, minNeighbors, flags, minSize, maxSize
        )
        return _rows(found.xywh), _rows(found.counts)

    def detectMultiScale3(
        self,
        image: Array,
        scaleFactor: float | None = 1.1,
        minNeighbors: int | None = 3,
        flags: int | None = 0,
        minSize: Sides = None,
        maxSize: Sides = None,
        outputRejectLevels: bool | None = False,
    ) -> tuple[Rows, Rows, Rows]:
        """As `detectMultiScale`, with each object's level and weight if `outputRejectLevels`.

        The level is the number of stages. The weight is the last stage's sum on the best window.
        """
        scanner = self._scanner()
        found = self._detect(scanner, image, scaleFactor, minNeighbors, flags, minSize, maxSize)
        if not outputRejectLevels:
            return _rows(found.xywh), (), ()
        levels = np.full_like(found.counts, scanner.fused.length)
        return _rows(found.xywh), _rows(levels), _rows(found.weights, np.float64)

    def _load(self, filename: str | os.PathLike[str]) -> bool:
        path = Path(os.fsdecode(filename))
        try:
            with path.open("rb") as file:
                self._loaded = _scanner_of(file.read(reader.MOST_BYTES + 1))
        except (OSError, ValueError) as error:
            self._loaded = f"cannot load {filename}: {getattr(error, 'strerror', error)}"
            if isinstance(error, FileNotFoundError):
                self._loaded += stock.advice_for(path)
            warnings.warn(self._loaded, RuntimeWarning, stacklevel=3)
        return not self.empty()

    def _scanner(self) -> Scanner:
        loaded = self._loaded
        if isinstance(loaded, str):
            raise ValueError(loaded)
        return loaded

    def _detect(
        self,
        scanner: Scanner,
        image: Any,
        scale_factor: Any,
        min_neighbours: Any,
        flags: Any,
        min_size: Any,
        max_size: Any,
    ) -> Groups:
        grey = arguments.as_grey(image)
        size = (grey.shape[2], grey.shape[1])
        fewest = arguments.as_integer("minNeighbors", min_neighbours, reader.MIN_NEIGHBOURS) + 1
        arguments.as_integer("flags", flags, 0)
        plan = _plan(
            scanner,
            size,
            arguments.as_scale_factor(scale_factor, reader.SCAN.scale_factor),
            arguments.as_size("minSize", min_size),
            arguments.as_size("maxSize", max_size),
        )
        hits = scanner.run([grey], plan, thread_count(self.n_threads))
        hits = hits.take(np.lexsort((hits.x, hits.y, hits.level)))
        xywh = scanner.rules.boxes(scanner.cascade, plan, hits).astype(np.int64)
        xywh[:, 2:] -= xywh[:, :2]
        found = _grouped(xywh, hits.score, fewest, groups.USUAL_EPS)
        found.xywh[:, 2:] = np.minimum(found.xywh[:, 2:], size - found.xywh[:, :2])
        return found


def groupRectangles(
    rectList: Sequence[Sequence[int]] | Array | None, groupThreshold: int, eps: float | None = 0.2
) -> tuple[Rows, Rows]:
    """Merge like boxes (x, y, width, height), and give the merged ones with their member counts.

    Two boxes are alike if their edges differ by at most `eps` of their size. A group needs more
    than `groupThreshold` members; with 0 nothing is merged.
    """
    xywh = arguments.as_rectangles(rectList)
    fewest = arguments.as_integer("groupThreshold", groupThreshold, 0) + 1
    slack = arguments.as_real("eps", eps, groups.USUAL_EPS)
    found = _grouped(xywh, np.zeros(len(xywh)), fewest, slack)
    return _rows(found.xywh), _rows(found.counts)


@lru_cache(maxsize=8)
def _scanner_of(content: bytes) -> Scanner:
    """Remembered, since many programs make a new classifier for every frame."""
    return Scanner(reader.read_packed(content), reader.SCAN)


@lru_cache(maxsize=32)
def _plan(scanner: Scanner, image: Size, factor: float, least: Size, most: Size) -> Plan:
    window = scanner.cascade.window
    scales = scales_for(window, image, factor)
    sizes = box_sizes(window, scales)
    wanted = np.all((sizes >= least) & (sizes <= (most if all(most) else image)), axis=1)
    if len(scales) and not wanted.any():
        wanted[np.square(sizes - least, dtype=np.float64).sum(axis=1).argmin()] = True
    levels = levels_at(scales[wanted], window, image, scanner.scan.step)
    return Plan.tiled(levels, scanner.fused.tile_shape)


def _grouped(xywh: Array, weights: Array, fewest: int, eps: float) -> Groups:
    if fewest <= 1 or not len(xywh):
        return Groups(xywh, np.ones(len(xywh), np.int64), weights)
    found = groups.cluster(xywh, weights, eps)
    return groups.without_nested(found.take(found.counts >= fewest), 1, eps)


def _rows(values: Array, dtype: type[np.generic] = np.int32) -> Rows:
    return values.astype(dtype) if len(values) else ()
