"""Detection in many images at once."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from boostlocal.core.arrays import Array
from boostlocal.detection.detections import Detections
from boostlocal.io.images import ImageError, ImageLike, NotAnImageError, read_pixels
from boostlocal.parallel.workers import Workers

_IMAGES_FOR_EACH_WORKER = 16
_LARGEST_FILE_HELD = 16 << 20  # Bytes. A larger one is left for its worker to read.
_UNREADABLE = (ImageError, FileNotFoundError, NotAnImageError)


def detect_each(
    detect: Callable[..., Detections],
    images: Iterable[ImageLike],
    threads: int,
    scheduler: str | None,
    options: dict[str, Any],
) -> Iterator[Detections | Exception]:
    """Work in batches, so that an endless or lazy source of images is never read far ahead."""
    with Workers(threads, scheduler) as workers:
        # Waiting for a batch would delay the results of a camera or a stream.
        is_live = getattr(images, "live", False)
        size = 1 if is_live else _IMAGES_FOR_EACH_WORKER * workers.count
        may_change = not (is_live or isinstance(images, list | tuple | np.ndarray))
        held = (_held(image, may_change, scheduler is not None) for image in images)
        for batch in _batches(held, size):
            threads_each = threads if len(batch) == 1 and not scheduler else 1
            work = partial(_detect_all, partial(detect, n_threads=threads_each, **options))
            share = -(-len(batch) // (2 * workers.count))
            tasks = [batch[start : start + share] for start in range(0, len(batch), share)]
            for results in workers.map(work, tasks):
                yield from results


def _held(image: Any, may_change: bool, on_cluster: bool) -> Any:
    """The image in a form that lasts until a worker gets to it, or else its error.

    A source that makes its images one by one may fill the same buffer or file each time.
    """
    if isinstance(image, str | Path):
        if on_cluster:
            return Path(image)  # The cluster makes each Path absolute.
        return _file_in_memory(Path(image)) if may_change else image
    if isinstance(image, np.ndarray):
        return _copy(image) if may_change else image
    if isinstance(image, bytearray | memoryview):
        return bytes(image)
    # Threads cannot share an open file, and a cluster cannot be sent one.
    if isinstance(image, Image.Image) or hasattr(image, "read"):
        if not (may_change or on_cluster or hasattr(image, "read") or getattr(image, "fp", None)):
            return image
        try:
            return read_pixels(image)
        except _UNREADABLE as error:
            return error
    return image


def _copy(image: Array) -> Array:
    """`bgr[..., ::-1]` is copied in the order of its memory, which is many times faster."""
    return (
        image[..., ::-1].copy()[..., ::-1]
        if image.ndim == 3 and image.strides[2] < 0
        else image.copy()
    )


def _file_in_memory(path: Path) -> Path | io.BytesIO:
    with suppress(OSError):  # The worker meets the same error, and reports it.
        if path.stat().st_size <= _LARGEST_FILE_HELD:
            content = io.BytesIO(path.read_bytes())
            content.name = str(path)  # For messages.
            return content
    return path


def _batches(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    """If the source fails, as a cut video does, the items before that still form a batch."""
    batch, failure = [], None
    try:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = []
    except Exception as error:
        failure = error
    if batch:
        yield batch
    if failure:
        raise failure


def _detect_all(
    detect: Callable[[ImageLike], Detections], images: list[ImageLike | Exception]
) -> list[Detections | Exception]:
    results: list[Detections | Exception] = []
    for image in images:
        try:
            results.append(image if isinstance(image, Exception) else detect(image))
        except _UNREADABLE as error:
            results.append(error)
    return results
