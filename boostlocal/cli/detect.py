"""boostlocal detect"""

import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from boostlocal.cli import options
from boostlocal.cli.pictures import Album, annotated
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.io.folders import images_under
from boostlocal.io.images import read_pixels
from boostlocal.io.tables import as_text, writing_csv
from boostlocal.io.video import is_video_file, read_facts, read_frames, writing_video
from boostlocal.loading import load

_HEADER = ("image", "x", "y", "width", "height", "score", "label")


@click.command()
@click.argument("model")
@click.argument("inputs", metavar="INPUT...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--csv", "table", type=options.PATH, metavar="FILE", help="Write here, not to standard output."
)
@click.option(
    "--draw", type=options.PATH, metavar="FOLDER", help="Write copies with the boxes drawn."
)
@click.option(
    "--threshold", type=float, metavar="T", help="The least score. Default: the model's own."
)
@click.option(
    "--all", "everything", is_flag=True, help="Keep every survivor of the cascade, for curves."
)
@options.min_size
@options.max_size
@options.step
@options.scale_factor
@options.angles
@options.threads
@options.scheduler
def detect(
    model: str,
    inputs: tuple[Path, ...],
    table: Path | None,
    draw: Path | None,
    everything: bool,
    threads: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find objects in images, folders and videos.

    MODEL is a model file, an OpenCV cascade, or "face".
    """
    if everything and settings["threshold"] is not None:
        raise click.UsageError("give --threshold or --all, not both")
    if everything:
        settings["threshold"] = -math.inf
    detector = load(model)
    failures: list[Exception] = []
    names = dict(_files(inputs, draw, failures))
    options.check_output(table, [model, *names])
    album = Album(draw, names) if draw else None
    videos = [path for path in names if is_video_file(path)]
    stills = [path for path in names if not is_video_file(path)]
    # A cluster's workers start in other folders.
    sent = [path.absolute() for path in stills] if scheduler else stills
    results = detector.detect_many(sent, n_threads=threads, scheduler=scheduler, **settings)

    with writing_csv(table, [*_HEADER, *["frame"] * bool(videos)]) as write:
        quiet = None if len(stills) > 1 else True  # None: only on a terminal.
        for path, found in zip(
            stills, tqdm(results, total=len(stills), disable=quiet), strict=True
        ):
            if isinstance(found, Exception):
                _report(found, failures)
                continue
            _write_rows(write, path, found, [""] * bool(videos))
            if album:
                album.save(path, annotated(detector, read_pixels(path), found))
        for path in videos:
            try:
                _follow(detector, path, write, album, settings | {"n_threads": threads})
            except (ValueError, FileNotFoundError, ImportError) as error:
                _report(error, failures)
    if failures:
        raise click.ClickException(f"{len(failures)} of the inputs could not be read")


def _files(
    inputs: Sequence[Path], draw: Path | None, failures: list[Exception]
) -> Iterator[tuple[Path, Path]]:
    """Each file, with its name below the folder that was given."""
    for given in inputs:
        if not given.is_dir():
            yield given, Path(given.name)
            continue
        inside = images_under(given)
        if draw and given.resolve() in draw.resolve().parents:  # Not an earlier run's drawings.
            inside = [path for path in inside if draw.resolve() not in path.resolve().parents]
        if not inside:
            _report(ValueError(f"the folder {given} holds no image"), failures)
        yield from ((path, path.relative_to(given)) for path in inside)


def _report(error: Exception, failures: list[Exception]) -> None:
    failures.append(error)
    tqdm.write(f"Error: {error}", sys.stderr)


def _write_rows(
    write: Callable[[Sequence[object]], None],
    path: Path,
    found: Detections,
    frame: Sequence[object],
) -> None:
    # A leading dot keeps a name such as =1.jpg both a path and, for a spreadsheet, text.
    name = str(path) if as_text(str(path)) == str(path) else f".{os.sep}{path}"
    columns = found.xywh.round(2).tolist(), found.scores.tolist(), found.labels.tolist()
    for box, score, label in zip(*columns, strict=True):
        write([name, *box, float(f"{score:.7g}"), label, *frame])


def _follow(
    detector: Detector,
    video: Path,
    write: Callable[[Sequence[object]], None],
    album: Album | None,
    settings: dict[str, Any],
) -> None:
    facts = read_facts(video)
    with ExitStack() as stack:
        add = stack.enter_context(writing_video(album.place(video), facts.rate)) if album else None
        frames = tqdm(read_frames(video), total=facts.length, unit="frame", disable=None)
        for number, frame in enumerate(frames, 1):
            found = detector.detect(frame, **settings)
            _write_rows(write, video, found, [number])
            if add:
                add(np.asarray(annotated(detector, frame, found)))
