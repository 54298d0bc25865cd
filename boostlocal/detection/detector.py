"""The detector that users hold."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Bytes, Floats, Size
from boostlocal.core.boxes import non_maximum_suppression
from boostlocal.detection.candidates import Candidates
from boostlocal.detection.colour import check_colours
from boostlocal.detection.detections import Detections
from boostlocal.detection.looks import last_octave
from boostlocal.detection.refine import refined
from boostlocal.detection.rotation import Rotation, distinct_angles
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.second_stage import SecondStageRunner
from boostlocal.io import atomic, model_file
from boostlocal.io.images import ImageLike, read_channels, read_pixels, several
from boostlocal.model import Cascade, Model, Scan
from boostlocal.outlines.outline import USUAL_SNAP, Outline, outlines
from boostlocal.parallel.threads import thread_count

_NMS_IOU = 0.3
_NMS_CONTAINMENT = 0.65
_CROPS_AT_ONCE = 256
_SCANS_REMEMBERED = 32


class Detector:
    """Finds objects in images. It is immutable and picklable, and threads may share it."""

    __slots__ = ("_model", "_scanners", "_second_stage")

    def __init__(self, model: Model) -> None:
        self._model = model
        self._second_stage = model.second_stage and SecondStageRunner(model.second_stage)
        self._scanners = _scanner_cache(model)
        self._scanners(model.scan)

    @property
    def model(self) -> Model:
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.labels

    @property
    def threshold(self) -> float:
        """The operating point: the least score that `detect` reports by default."""
        return self._model.threshold

    def detect(
        self,
        image: ImageLike,
        *,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        n_threads: int | None = None,
        step: int | None = None,
        scale_factor: float | None = None,
        angles: Sequence[float] | None = None,
        merge: bool = True,
    ) -> Detections:
        """Find the objects in one image.

        Parameters
        ----------
        image
            A grey, RGB or RGBA array, a Pillow image, or an image file: by path, open, or as bytes.
        threshold
            The least score to report. None is the model's operating point, and -math.inf gives
            all that the model does not reject.
        min_size, max_size
            The range of the object's shorter side, in pixels. By default it runs from the
            model's own smallest size up. No size under half the model's window is scanned.
        n_threads
            None uses every core. The result does not depend on it.
        step, scale_factor, angles
            Override the model's pixels between windows, ratio between sizes, and clockwise
            rotations to search in degrees.
        merge
            If false, give each window that passes, unmoved and unclipped, with the cascade's own
            score or a second stage's log-odds. `threshold` then applies to that score, and None
            keeps them all.
        """
        _check_sizes(min_size, max_size)
        if threshold is None:
            threshold = self.threshold if merge else -math.inf
        if not isinstance(threshold, numbers.Real) or math.isnan(threshold):
            raise ValueError(f"threshold must be a number or None, got {threshold!r}")
        scan, threads = self._scan_with(step, scale_factor, angles), thread_count(n_threads)
        given = read_pixels(image)
        channels = pixels.to_channels(given, self._model.colour, threads)
        if self._model.colour:
            check_colours(self._model.colour_needs, channels, given.ndim == 2)
        whole = to_rotate = channels, 1.0
        if self._second_stage and merge and any(scan.angles):
            # Rotating the whole image would cost more than the search.
            unread = self._second_stage.unread_octaves(self._scanners(scan), min_size)
            halvings = min(unread, last_octave(channels))
            to_rotate = pixels.octaves_of(channels, halvings)[-1], 0.5**halvings
        sizes = min_size, max_size
        found = Detections.joined(
            [
                self._search(*(to_rotate if angle else whole), scan, angle, sizes, threads, merge)
                for angle in scan.angles
            ]
        )
        if self._second_stage and merge and len(scan.angles) > 1:
            found = self._second_stage.across_angles(found, distinct_angles(scan.angles))
        order = (-found.scores).argsort(kind="stable")
        found = found[order[: np.count_nonzero(found.scores >= threshold)]]
        if merge and len(found):
            may_overlap = len(found) > 1 and not self._second_stage
            if may_overlap and self._scanners(scan)[0].rules.suppresses:
                found = _suppressed(found)
            height, width = channels.shape[1:]
            np.minimum(np.maximum(found.xyxy, 0), (width, height, width, height), out=found.xyxy)
        operating_point = self.threshold if merge else None
        return replace(found, class_names=self.labels, operating_point=operating_point)

    def track(
        self, frames: Iterable[ImageLike], *, patience: int | None = None, **options: Any
    ) -> Iterator[Detections]:
        """Yield the objects in each frame of a video, with `ids` that last from frame to frame.

        An object is reported from about its third frame on. No frame is read ahead.

        Parameters
        ----------
        patience
            For how many frames an object may go undetected and keep its id. By default, as many
            as it was detected in, but from 30 to 300.
        options
            As for `detect`. It takes `threshold` to start a track, and less to continue one.
        """
        from boostlocal.detection.association import track

        return track(self.detect, self.threshold, frames, patience, options)

    def detect_many(
        self,
        images: Iterable[ImageLike],
        *,
        n_threads: int | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> Iterator[Detections | Exception]:
        """Yield `detect(image, **options)` for each image, in order.

        An image that cannot be read yields its error instead, so the other results are kept.
        Images are shared out through joblib: to threads, or to the Dask cluster whose scheduler
        is at the address `scheduler`, where each worker opens the paths itself.
        """
        from boostlocal.detection.many import detect_each

        self.detect(np.zeros((1, 1, 3), np.uint8), **options)  # Refuses bad options at once.
        return detect_each(
            self.detect, several(images), thread_count(n_threads), scheduler, options
        )

    def score_crops(
        self, crops: Iterable[ImageLike], *, box: Sequence[float] | None = None
    ) -> Floats:
        """Score each crop as one window, on the scale of `detect(merge=False)`.

        The object fills each crop, or lies at `box` (x, y, width, height) in it. A crop that
        the model rejects gets minus infinity.
        """
        images = [read_channels(crop, self._model.colour) for crop in several(crops)]
        if not all(image.size for image in images):
            raise ValueError("a crop is empty")
        if box is not None and not (len(box) == 4 and np.isfinite(box).all() and min(box[2:]) > 0):
            raise ValueError(f"box must be (x, y, width, height) with an area, got {box}")
        scanners = self._scanners(Scan(step=self._model.scan.step))
        boxes = [_as_corners(box, image) for image in images]
        scores = np.empty((len(images), len(scanners)))
        for view, scanner in enumerate(scanners):
            for start in range(0, len(images), _CROPS_AT_ONCE):
                part = slice(start, start + _CROPS_AT_ONCE)
                patches = map(windows_around, images[part], repeat(scanner.cascade), boxes[part])
                scores[part, view] = scanner.score_crops(np.concatenate(list(patches)))
        best = scores.max(axis=1)
        if self._second_stage:
            for row in np.flatnonzero(best > -math.inf).tolist():
                view = int(scores[row].argmax())
                window = Candidates.of(scanners[view].cascade, view, boxes[row], best[[row]])
                octaves = pixels.octaves_of(images[row], last_octave(images[row]))
                judged = self._second_stage.judge(octaves, window)
                best[row] = judged.scores[0] if len(judged) else -math.inf
        return best

    def outlines(
        self, image: ImageLike, found: Detections, *, snap: float = USUAL_SNAP
    ) -> list[Outline]:
        """An outline for each detection in `found`. The model needs edge features, such as "des".

        `snap` is the share, from 0 to 1, that the image's own gradients have in placing the
        boundary; the contour map has the rest.
        """
        if not isinstance(found, Detections):
            raise TypeError(f"pass the Detections that `detect` gave, not {type(found).__name__}")
        return outlines(self._model, image, found.xyxy, found.angles, found.views, snap)

    def count_windows(
        self,
        size: tuple[int, int],
        min_size: float | None = None,
        max_size: float | None = None,
        angles: Sequence[float] | None = None,
    ) -> int:
        """How many windows `detect` places on an image of this width and height."""
        scan = self._scan_with(None, None, angles)
        return sum(
            scanner.plan(Rotation(size, angle).size, min_size, max_size).window_count
            for angle in scan.angles
            for scanner in self._scanners(scan)
        )

    def save(self, path: atomic.PathLike) -> None:
        """Write the model file. A failure leaves any file that is there unchanged."""
        atomic.write_bytes(path, model_file.encode(self._model))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (model_file.encode(self._model),)

    def __repr__(self) -> str:
        count, stage = sum(len(c.weaks) for c in self._model.cascades), self._model.second_stage
        looks = f", then {len(stage.looks)} looks" if stage else ""
        return f"<Detector of {', '.join(self.labels)}: {count} weak classifiers{looks}>"

    def _scan_with(
        self, step: int | None, scale_factor: float | None, angles: Sequence[float] | None
    ) -> Scan:
        own = self._model.scan
        if step is None and scale_factor is None and angles is None:
            return own
        fields = msgspec.structs.asdict(own)
        degrees = (
            None if angles is None else tuple(np.atleast_1d(np.asarray(angles, float)).tolist())
        )
        asked = {"step": step, "scale_factor": scale_factor, "angles": degrees}
        fields.update((name, value) for name, value in asked.items() if value is not None)
        return Scan(**fields)

    def _search(
        self,
        channels: Bytes,
        factor: float,
        scan: Scan,
        angle: float,
        sizes: tuple[float | None, float | None],
        threads: int,
        merge: bool,
    ) -> Detections:
        """What every cascade finds at one angle, in an image that is scaled by `factor`."""
        stage, (_, height, width) = self._second_stage, channels.shape
        rotation = Rotation((width, height), angle) if angle and channels.size else None
        upright = rotation.apply(channels, threads=threads) if rotation else channels
        scanners = self._scanners(scan, *([(width, height), angle] if rotation else []))
        if not stage:
            found = _scan_alone(scanners, upright, sizes, threads, merge)
        elif merge:
            found = stage.search(scanners, upright, sizes, threads, factor)
        else:
            found = stage.search_windows(scanners, upright, sizes, threads)
        if angle:
            found = replace(found, angles=np.full(len(found), float(angle)))
        if rotation:
            xyxy, inside = rotation.restore(found.xyxy * factor)
            found = replace(found, xyxy=xyxy / factor)[inside]
        return found


def _suppressed(found: Detections) -> Detections:
    """Drop each detection that overlaps a better one of its label."""
    kept = np.zeros(len(found), bool)
    for label in set(found.labels.tolist()):
        rows = np.flatnonzero(found.labels == label)
        clusters = non_maximum_suppression(found.xyxy[rows], _NMS_IOU, _NMS_CONTAINMENT)
        kept[rows[clusters.kept]] = True
    return found[kept]


def from_bytes(content: bytes) -> Detector:
    """Stored pickles name this function, so it stays where it is."""
    return Detector(model_file.decode(content))


def windows_around(channels: Bytes, cascade: Cascade, xyxy: Floats) -> Bytes:
    """The cascade's window, with its halo, around each object's box."""
    x, y, width, height = cascade.box
    scales = (xyxy[:, 2:] - xyxy[:, :2]) / (width, height)
    corners = xyxy[:, :2] - scales * (x, y)
    windows = np.hstack([corners, corners + scales * cascade.window])
    return pixels.cut_boxes(channels, windows, cascade.window, cascade.halo)


def _as_corners(box: Sequence[float] | None, channels: Bytes) -> Floats:
    x, y, width, height = (0, 0, channels.shape[2], channels.shape[1]) if box is None else box
    return np.array([[x, y, x + width, y + height]], float)


def _scanner_cache(model: Model) -> Callable[..., list[Scanner]]:
    """Remembers each cascade's scanner for a scan and, if it is rotated, an image size and angle.

    Only a new style or step needs the stages to be fused again.
    """

    @cache
    def fused(style: str, step: int) -> list[Scanner]:
        return [Scanner(cascade, Scan(style, step)) for cascade in model.cascades]

    @lru_cache(maxsize=_SCANS_REMEMBERED)
    def scanners(scan: Scan, image: Size = (0, 0), angle: float = 0.0) -> list[Scanner]:
        rotation = Rotation(image, angle) if angle else None
        return [scanner.varied(scan, rotation) for scanner in fused(scan.style, scan.step)]

    return scanners


def _scan_alone(
    scanners: Sequence[Scanner],
    channels: Bytes,
    sizes: tuple[float | None, float | None],
    threads: int,
    merge: bool,
) -> Detections:
    """What the cascades find without a second stage."""
    plans = [scanner.plan((channels.shape[2], channels.shape[1]), *sizes) for scanner in scanners]
    octaves = pixels.octaves_of(channels, max(plan.last_octave for plan in plans))
    parts = []
    for view, (scanner, plan) in enumerate(zip(scanners, plans, strict=True)):
        cascade, (xyxy, scores) = scanner.cascade, scanner.windows(octaves, plan, threads)
        if merge and len(scores):
            xyxy, scores = scanner.rules.merge(cascade, scanner.scan, xyxy, scores)
            if cascade.refiner is not None:
                xyxy = refined(channels, xyxy, cascade.refiner)
        same = (np.full(len(scores), value) for value in (cascade.label, 0.0, view))
        parts.append(Detections(xyxy, scores, *same))
    return Detections.joined(parts)


def _check_sizes(min_size: float | None, max_size: float | None) -> None:
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None and not isinstance(size, numbers.Real):
            raise TypeError(f"{name} is one number, the object's shorter side; got {size!r}")
    if min_size is not None and not 0 <= min_size < math.inf:
        raise ValueError(f"min_size must be 0 or more pixels, got {min_size}")
    if max_size is not None and not max_size > 0:
        raise ValueError(f"max_size must be above 0 pixels, or None for no limit; got {max_size}")
    if min_size is not None and max_size is not None and min_size > max_size:
        raise ValueError(f"min_size {min_size} is above max_size {max_size}; swap or change them")
