"""boostlocal track"""

from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from boostlocal.cli import options
from boostlocal.core.arrays import Bytes
from boostlocal.io.drawing import draw_boxes
from boostlocal.io.folders import images_under
from boostlocal.io.tables import writing_csv
from boostlocal.io.video import read_facts, read_frames, writing_video
from boostlocal.tracking.tracker import PRESETS, Sighting, Tracker

_HEADER = ("frame", "x", "y", "width", "height", "score", "lost")


@click.command()
@click.argument("source", metavar="VIDEO_OR_FOLDER", type=options.PATH)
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
@click.option("--preset", type=click.Choice(list(PRESETS)), default="default", help="The method.")
@click.option("--features", default="bbp", metavar="A,B", help="Feature types. Default: bbp.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Default: 0.")
def track(
    source: Path,
    box: tuple[float, ...],
    table: Path | None,
    draw: Path | None,
    preset: str,
    features: str,
    seed: int,
) -> None:
    """Follow one object through a video or a folder of frames."""
    facts = read_facts(source)
    for output in (table, draw):
        options.check_output(output, images_under(source) if source.is_dir() else [source])
    if table and draw and table.resolve() == draw.resolve():
        raise click.UsageError("--csv and --draw need different files")
    with ExitStack() as stack:
        write = stack.enter_context(writing_csv(table, _HEADER))
        add = stack.enter_context(writing_video(draw, facts.rate)) if draw else None
        frames = tqdm(read_frames(source), total=facts.length, unit="frame", disable=None)
        tracker = None
        for number, frame in enumerate(stack.enter_context(frames), 1):
            if tracker is None:
                tracker = Tracker(frame, box, preset=preset, seed=seed, features=features)
            else:
                try:
                    tracker.update(frame)
                except ValueError as error:
                    raise ValueError(f"frame {number} of {source}: {error}") from error
            seen = tracker.latest
            write(
                [number, *(round(value, 3) for value in (*seen.xywh, seen.score)), int(seen.lost)]
            )
            if add:
                add(_drawn(frame, seen))


def _drawn(frame: Bytes, seen: Sighting) -> Bytes:
    caption, colour = ("lost", "red") if seen.lost else (f"{seen.score:.2f}", "lime")
    return np.asarray(draw_boxes(frame, np.array([seen.xyxy]), [caption], [colour]))
