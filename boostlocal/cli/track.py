"""boostlocal track"""

import warnings
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from boostlocal.cli import options
from boostlocal.cli.outputs import Outputs, drawing_kind, is_among, table_kind
from boostlocal.cli.pictures import drawn_video
from boostlocal.cli.progress import with_frame_progress
from boostlocal.cli.stopping import finishing_files
from boostlocal.core.arrays import Bytes
from boostlocal.io.bit_depth import SteadyRange
from boostlocal.io.drawing import draw_boxes
from boostlocal.io.folders import images_under
from boostlocal.io.tables import writing_csv
from boostlocal.io.video import source_name, timed_frames
from boostlocal.tracking.tracker import PRESETS, Sighting, Tracker

_COLUMNS = ("frame", "x", "y", "width", "height", "score", "lost")


@click.command()
@click.argument("source", metavar="VIDEO_OR_FOLDER")
@click.option(
    "--box",
    required=True,
    metavar="X,Y,W,H",
    callback=options.parse_numbers,
    help="The object in the first frame, in pixels.",
)
@click.option(
    "--csv", "table", type=options.PATH, metavar="FILE", help="Write here, not to standard output."
)
@click.option(
    "--draw", type=options.PATH, metavar="FILE.mp4", help="Write a video with the box drawn."
)
@options.overwrite
@click.option("--preset", type=click.Choice(list(PRESETS)), default="default", help="The method.")
@click.option("--features", default="bbp", metavar="A,B", help="Feature types. Default: bbp.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Default: 0.")
@options.timeout
@finishing_files()
def track(
    source: str,
    box: tuple[float, ...],
    table: Path | None,
    draw: Path | None,
    overwrite: bool,
    timeout: float,
    **settings: Any,
) -> None:
    """Follow one object through a video or a folder of frames.

    The source may also be - for standard input, camera:0, or the address of a stream.
    """
    outputs = Outputs([source], overwrite, partial(_is_frame_in, source))
    outputs.claim(table, table_kind("track", _COLUMNS, ["time"]))
    outputs.claim(draw, drawing_kind("track"))
    with ExitStack() as stack:
        write = stack.enter_context(writing_csv(table, [*_COLUMNS, "time"]))
        add = stack.enter_context(drawn_video(draw, "track")) if draw else None
        frames = stack.enter_context(closing(timed_frames(source, timeout)))
        tracker, shown = None, SteadyRange()
        for number, frame in enumerate(with_frame_progress(frames), 1):
            if tracker is None:
                tracker = Tracker(frame.pixels, box, **settings)
            else:
                try:
                    tracker.update(frame.pixels)
                except ValueError as error:
                    raise ValueError(f"frame {number} of {source_name(source)}: {error}") from error
            seen = tracker.latest
            if add:
                add(_drawn(shown.to_bytes(frame.pixels), seen), frame)
            figures = [round(float(value), 3) for value in (*seen.xywh, seen.score)]
            time = None if frame.time is None else round(frame.time, 6)
            write([[number, *figures, int(seen.lost), time]])


def _is_frame_in(source: str, file: Path) -> bool:
    with warnings.catch_warnings(action="ignore"):  # They come when the frames are read.
        return is_among(file, images_under(Path(source)))


def _drawn(frame: Bytes, seen: Sighting) -> Image.Image:
    caption, colour = ("lost", "red") if seen.lost else (f"{seen.score:.2f}", "lime")
    return draw_boxes(frame, np.array([seen.xyxy]), [caption], [colour])
