"""boostlocal inspect"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
from PIL import ExifTags, Image

from boostlocal.cli import options
from boostlocal.cli.outputs import Outputs, drawing_kind, drawing_mark
from boostlocal.detection.scanner import Scanner
from boostlocal.io.atomic import replacing
from boostlocal.io.folders import SUFFIXES
from boostlocal.io.weak_records import plugin_versions
from boostlocal.loading import load
from boostlocal.model import Cascade, Look, Model, SecondStage
from boostlocal.plugin import FeatureType, Learner


@click.command()
@click.argument("model")
@click.option(
    "--draw", type=options.PATH, metavar="FILE.png", help="Draw the features and the survivors."
)
@options.overwrite
def inspect(model: str, draw: Path | None, overwrite: bool) -> None:
    """Describe a model, and draw what it has learnt.

    MODEL is a model file, an OpenCV cascade, "face" or "person".
    """
    Outputs([model], overwrite).claim(draw, drawing_kind("inspect"))
    loaded = load(model).model
    scan = loaded.scan
    click.echo(f"Labels: {', '.join(loaded.labels)}")
    click.echo(f"Colour: {_colour_needs(loaded)}")
    click.echo(f"Threshold: {loaded.threshold:g}")
    click.echo(
        f"Scan: {scan.style} style, step {scan.step}, scale factor {scan.scale_factor:g}, "
        f"angles {', '.join(f'{angle:g}' for angle in scan.angles)}"
    )
    for kind, versions in plugin_versions(loaded.weaks, loaded.look_features).items():
        click.echo(f"Needs {kind}: " + ", ".join(f"{name} v{v}" for name, v in versions.items()))
    given = [
        f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in loaded.training.items()
        if value not in (None, [])
    ]
    if given:
        click.echo(f"Trained with: {', '.join(given)}")
    for cascade in loaded.cascades:
        _describe_cascade(cascade, loaded)
    if loaded.second_stage:
        _describe_second_stage(loaded.second_stage)
    if draw:
        from boostlocal.evaluation.portraits import portrait_of  # Matplotlib is slow to import.

        ending = draw.suffix[1:].lower() or "png"
        with replacing(draw) as draft:
            portrait_of(loaded).savefig(draft, format=ending, **_marking(ending))
        click.echo(f"\nWrote {draw}")


def _marking(ending: str) -> dict[str, Any]:
    """The arguments with which Matplotlib puts our mark into a file of this format."""
    if ending in ("png", "svg", "pdf", "eps", "ps"):
        return {"metadata": {"Creator": drawing_mark("inspect")}}
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = drawing_mark("inspect")
    return {"pil_kwargs": {"exif": exif}} if f".{ending}" in SUFFIXES else {}


def _colour_needs(model: Model) -> str:
    if not model.colour:
        return "not used"
    needs = model.colour_needs
    grey = "grey images work too" if needs.copes_with_grey else "grey images get a warning"
    swapped = "" if needs.chroma is None else "; red and blue must not be swapped, as in BGR"
    return f"used; {grey}{swapped}"


def _counted(plugins: Iterable[FeatureType | Learner]) -> str:
    counts = Counter(plugin.name for plugin in plugins)
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def _describe_cascade(cascade: Cascade, model: Model) -> None:
    if model.second_stage:
        purpose, boxes = "that proposes boxes", "corrected by the second stage"
    else:
        purpose = f"for {cascade.label!r}"
        boxes = "not refined" if cascade.refiner is None else "refined"
    click.echo(
        f"\nCascade {purpose}\n"
        f"  Window: {cascade.window[0]}x{cascade.window[1]}, "
        f"around a box of {cascade.box[2]:.0f}x{cascade.box[3]:.0f}, "
        f"in {'colour' if cascade.colour else 'grey'}\n"
        f"  Smallest object by default: {cascade.min_size:.0f} pixels\n"
        f"  Weak classifiers: {len(cascade.weaks)}\n"
        f"  Stages: {len(cascade.stages)}, "
        f"of which {Scanner(cascade, model.scan).fused.length} run in the vector kernel\n"
        f"  Features: {_counted(feature.type for feature in cascade.features())}\n"
        f"  Boxes are {boxes}"
    )
    if cascade.survival is not None:
        click.echo("  Windows alive after step")
        for step, share in cascade.survival:
            click.echo(f"  {step:6.0f} {share:11.4%}")


def _describe_second_stage(stage: SecondStage) -> None:
    click.echo(
        "\nSecond stage\n"
        f"  Weight of the cascade's score: {stage.weights[0]:.2f}\n"
        f"  Suppression: above an IoU of {stage.overlap:.2f}, "
        f"or {stage.containment:.0%} of the smaller box"
    )
    groups: dict[int, list[str]] = {}
    for label, group in zip(stage.labels, stage.groups, strict=True):
        groups.setdefault(group, []).append(label)
    if len(groups) > 1:
        listed = " | ".join(", ".join(labels) for labels in groups.values())
        click.echo(f"  Groups of labels that may overlap each other: {listed}")
    for number, look in enumerate(stage.looks, 1):
        _describe_look(look, number, stage.weights[number])


def _describe_look(look: Look, number: int, weight: float) -> None:
    colour = any(feature.type.reads_colour(feature.parameters) for feature in look.features)
    click.echo(
        f"\nLook {number}\n"
        f"  Window: {look.window[0]}x{look.window[1]}, over {look.context:g} times the box, "
        f"in {'colour' if colour else 'grey'}\n"
        f"  Features: {_counted(feature.type for feature in look.features)}\n"
        f"  Weak learners: {_counted(weak.learner for weak in look.weaks)}, "
        f"from {look.input_count} inputs to {look.output_count} outputs\n"
        f"  Rejects below log-odds of {look.threshold:g}\n"
        f"  Weight in the score: {weight:.2f}"
    )
