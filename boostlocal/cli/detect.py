"""boostlocal detect"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from boostlocal.cli import options, results
from boostlocal.cli.inputs import list_inputs
from boostlocal.cli.outputs import Outputs
from boostlocal.cli.progress import say
from boostlocal.cli.searching import Search
from boostlocal.cli.stopping import finishing_files
from boostlocal.loading import BUILT_IN, load


@click.command()
@click.argument("model")
@click.argument("arguments", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--csv", "table", type=options.PATH, metavar="FILE", help="Write here, not to standard output."
)
@click.option("--json", "coco", type=options.PATH, metavar="FILE", help="Write COCO results too.")
@click.option(
    "--coco-ids",
    type=options.PATH,
    metavar="FILE",
    help="Take the ids for --json from these COCO annotations.",
)
@click.option(
    "--draw", type=options.PATH, metavar="FOLDER", help="Write copies with the boxes drawn."
)
@options.overwrite
@click.option("--track", is_flag=True, help="Give each object an id that lasts, and count them.")
@click.option(
    "--threshold", type=float, metavar="T", help="The least score. Default: the model's own."
)
@click.option("--all", "everything", is_flag=True, help="Keep detections of any score, for curves.")
@options.min_size
@options.max_size
@options.step
@options.scale_factor
@options.angles
@options.threads
@options.scheduler
@options.timeout
@finishing_files()
def detect(
    model: str,
    arguments: tuple[str, ...],
    table: Path | None,
    coco: Path | None,
    coco_ids: Path | None,
    draw: Path | None,
    overwrite: bool,
    track: bool,
    everything: bool,
    threads: int | None,
    scheduler: str | None,
    timeout: float,
    **settings: Any,
) -> None:
    """Find objects in images, folders, videos and live sources.

    MODEL is a model file, an OpenCV cascade, "face" or "person". An INPUT may also be - for
    standard input, camera:0, or the address of a stream.
    """
    if everything and (track or settings["threshold"] is not None):
        raise click.UsageError(f"give {'--track' if track else '--threshold'} or --all, not both")
    if track and scheduler:
        raise click.UsageError("--track takes frames in order, so it cannot use --scheduler")
    if coco_ids and not coco:
        raise click.UsageError("--coco-ids needs --json")
    if everything:
        settings["threshold"] = -math.inf
    detector = load(model)
    detector.detect_many([], **settings)  # Refuses bad options at once.
    failures: list[Exception] = []

    def report(error: Exception) -> None:
        failures.append(error)
        say(f"Error: {error}")

    inputs = list_inputs(arguments, draw, report)
    given = [one.source for one in inputs] + [model] * (model not in BUILT_IN)
    outputs = Outputs([*given, *filter(None, [coco_ids])], overwrite)
    outputs.claim(table, results.TABLE)
    outputs.claim(coco, results.COCO_RESULTS)
    drawings = None
    if draw:
        from boostlocal.cli.pictures import Drawings  # Fonts and encoders are slow to import.

        drawings = Drawings(detector, draw, inputs, outputs)
    search = Search(detector, settings, threads, timeout, drawings, report)

    has_frames = track or not all(one.is_still for one in inputs)
    optional = ["frame", "time"] * has_frames + ["id"] * track
    labels_by_id: dict[int, str] = {}
    with ExitStack() as stack:
        writers = [stack.enter_context(results.writing_table(table, optional))]
        if coco:
            ids = results.coco_ids(inputs, detector.labels, coco_ids)
            writers.append(stack.enter_context(results.writing_coco(coco, ids)))
        if track:  # Counts are also due after Ctrl-C, which is how a camera's run ends.
            stack.callback(_print_counts, detector.labels, labels_by_id, stdout_is_free=bool(table))
        searched = search.track(inputs) if track else search.detect(inputs, scheduler)
        for result in stack.enter_context(closing(searched)):
            for write in writers:
                write(result)
            if (found := result.found).ids is not None:
                labels_by_id.update(zip(found.ids.tolist(), found.labels.tolist(), strict=True))
        if failures:  # Raised in here, a run without any row leaves the earlier results alone.
            raise click.ClickException(f"{len(failures)} of the inputs could not be read")


def _print_counts(
    labels: Sequence[str], labels_by_id: dict[int, str], stdout_is_free: bool
) -> None:
    """An object counts under its last label, on which its detections have had longest to agree."""
    counts = Counter(labels_by_id.values())
    for label in labels:
        click.echo(f"{label}: {counts[label]}", err=not stdout_is_free)
