"""Detection in many images at once."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from boostlocal.detection.detections import Detections
from boostlocal.io.images import ImageError, ImageLike, NotAnImageError
from boostlocal.parallel.workers import Workers

_IMAGES_FOR_EACH_WORKER = 16


def detect_each(
    detect: Callable[..., Detections],
    images: Iterable[ImageLike],
    threads: int,
    scheduler: str | None,
    options: dict[str, Any],
) -> Iterator[Detections | Exception]:
    """Work in waves, so that an endless or lazy source of images is never read far ahead."""
    waiting = iter(images)
    with Workers(threads, scheduler) as workers:
        while wave := list(islice(waiting, _IMAGES_FOR_EACH_WORKER * workers.count)):
            alone = threads if len(wave) == 1 and not scheduler else 1
            work = partial(_detect_all, partial(detect, n_threads=alone, **options))
            size = -(-len(wave) // (2 * workers.count))
            groups = [wave[start : start + size] for start in range(0, len(wave), size)]
            for results in workers.map(work, groups):
                yield from results


def _detect_all(
    detect: Callable[[ImageLike], Detections], images: list[ImageLike]
) -> list[Detections | Exception]:
    results: list[Detections | Exception] = []
    for image in images:
        try:
            results.append(detect(image))
        except (ImageError, FileNotFoundError, NotAnImageError) as error:
            results.append(error)
    return results
