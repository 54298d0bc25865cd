"""boostlocal train"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

import boostlocal
from boostlocal.cli import options
from boostlocal.cli.data_files import belongs_to
from boostlocal.cli.outputs import CHECKPOINT, MODEL, Outputs
from boostlocal.io.dataset import Dataset
from boostlocal.training.presets import DEFAULT_PRESET, PRESETS


@click.command()
@click.argument("data", type=options.PATH)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="MODEL",
    required=True,
    help="The model file to write.",
)
@options.overwrite
@options.label
@click.option("--one-label", metavar="NAME", help="Give every box this label.")
@click.option(
    "--negatives",
    type=options.PATH,
    multiple=True,
    help="Images without the object; may be repeated.",
)
@click.option(
    "--corrections", type=options.PATH, help="More labels, for images that a model got wrong."
)
@options.images
@click.option(
    "--vec-size", metavar="WxH", callback=options.parse_size, help="Of the crops in a .vec file."
)
@click.option(
    "--crop-box",
    metavar="X,Y,W,H",
    callback=options.parse_numbers,
    help="Where the object is in each crop.",
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    default=DEFAULT_PRESET,
    show_default=True,
)
@click.option(
    "--time-budget", type=float, metavar="SECONDS", help="Finish with the best model in this time."
)
@click.option("--restart", is_flag=True, help="Discard the checkpoint of an unfinished run.")
@click.option("--features", metavar="A,B", help="Feature plugins. Default: blb.")
@click.option("--learner", "--learners", "learners", metavar="A,B", help="Weak learner plugins.")
@click.option("--mapping", metavar="NAME", help="A mapping plugin, for vector features.")
@click.option("--booster", metavar="NAME", help="A booster plugin.")
@click.option("--criterion", metavar="NAME", help="A criterion plugin.")
@click.option("--looks", type=int, help="Looks of the second stage; 0 is a cascade for each label.")
@click.option("--look-features", metavar="A,B", help="Feature plugins of the second stage.")
@click.option("--look-learner", metavar="NAME", help="The learner plugin of the second stage.")
@click.option("--look-effort", type=float, help="Scales how long each look is trained.")
@click.option("--look-rounds", type=int, help="1 or 2. With 1, the looks are smaller and faster.")
@click.option("--look-context", type=float, help="Widens what the second look sees around a box.")
@click.option("--use-size/--no-use-size", default=None, help="Whether looks see a box's size.")
@click.option("--proposals", type=float, help="Scales the number of boxes that reach the looks.")
@click.option("--strictness", type=float, help="Lets the early looks pass fewer boxes on.")
@click.option("--false-alarms", type=float, help="The most false alarms in each 640x480 pixels.")
@click.option(
    "--size-slack", type=float, help="How many times below detect's --min-size the scan starts."
)
@click.option("--window", metavar="WxH", callback=options.parse_size, help="The window, in pixels.")
@click.option("--margin", type=float, help="Context on each side, as a share of the box.")
@click.option("--views", type=int, help="Cascades for each label, split by aspect ratio.")
@click.option(
    "--mirror/--no-mirror", default=None, help="Whether a mirror image is the same object."
)
@click.option("--colour/--no-colour", default=None, help="Whether features may read colour.")
@click.option("--augmentation", type=float, help="How much examples are varied; 1 is usual.")
@click.option("--tilt", type=float, metavar="DEGREES", help="How far examples are rotated.")
@click.option("--steps", type=int, help="The most weak classifiers in a cascade.")
@click.option("--head-steps", type=int, help="Leading steps that keep to the fastest features.")
@click.option("--samples", type=int, help="Windows of each class in a round; looks take more.")
@click.option("--effort", type=float, help="Scales the features tried in a round.")
@click.option("--mining", type=float, help="Scales the search for hard negatives.")
@click.option(
    "--shrinkage", type=float, help="The share of each weak classifier's output that is used."
)
@click.option("--smoothing", type=float, help="Samples' worth of weight added to each table entry.")
@click.option("--recall-loss", type=float, help="The share of positive windows given up for speed.")
@options.step
@options.scale_factor
@options.angles
@options.min_size
@click.option("--refine/--no-refine", default=None, help="Whether boxes are corrected.")
@click.option("--threshold", type=float, help="The operating point; the calibrated one is 1.")
@click.option("--seed", type=int, help="One seed gives one model.")
@options.threads
@options.scheduler
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def train(
    data: Path,
    output: Path,
    overwrite: bool,
    labels: tuple[str, ...],
    negatives: tuple[Path, ...],
    images: Path | None,
    vec_size: tuple[int, int] | None,
    crop_box: tuple[float, ...] | None,
    restart: bool,
    threads: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a detector on labelled images or crops.

    What is not set is worked out from DATA. A run that was stopped goes on from MODEL.checkpoint
    when the same command is given again.
    """
    checkpoint = Path(f"{output}.checkpoint")
    sources = [data, *negatives, *filter(None, [settings["corrections"]])]
    outputs = Outputs(sources, overwrite, partial(belongs_to, sources, images))
    outputs.claim(output, MODEL)
    if restart:  # Otherwise the trainer itself refuses a foreign file, and leaves it alone.
        outputs.claim(checkpoint, CHECKPOINT)
    dataset = Dataset.read(data, images=images, split="train", vec_size=vec_size)
    if crop_box is not None:
        if len(crop_box) != 4 or not any(photo.is_crop for photo in dataset):
            raise ValueError("--crop-box takes X,Y,W,H, and is only for crops")
        crops = Dataset.from_crops((p.image for p in dataset if p.is_crop), box=crop_box)
        dataset = replace(dataset, photos=(*crops, *(p for p in dataset if not p.is_crop)))
    if restart:
        checkpoint.unlink(missing_ok=True)
    try:
        boostlocal.train(
            dataset,
            label=labels,
            negatives=negatives,
            images=images,
            checkpoint=checkpoint,
            output=output,
            n_threads=threads,
            progress=not quiet,
            **settings,
        )
    except KeyboardInterrupt:
        kept = f" The work is kept in {checkpoint}; repeat the command to go on."
        click.echo(f"Stopped.{kept * checkpoint.exists()}", err=True)
        raise SystemExit(130) from None
    click.echo(f"Wrote {output}")
