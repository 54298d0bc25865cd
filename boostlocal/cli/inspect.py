"""boostlocal inspect"""

from collections import Counter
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
from boostlocal.model import Cascade, Scan


@click.command()
@click.argument("model")
@click.option(
    "--draw", type=options.PATH, metavar="FILE.png", help="Draw the features and the survivors."
)
@options.overwrite
def inspect(model: str, draw: Path | None, overwrite: bool) -> None:
    """Describe a model, and draw what it has learnt."""
    Outputs([model], overwrite).claim(draw, drawing_kind("inspect"))
    loaded = load(model).model
    scan = loaded.scan
    click.echo(f"Threshold: {loaded.threshold:g}")
    click.echo(
        f"Scan: {scan.style} style, step {scan.step}, scale factor {scan.scale_factor:g}, "
        f"angles {', '.join(f'{angle:g}' for angle in scan.angles)}"
    )
    for kind, versions in plugin_versions(w for c in loaded.cascades for w in c.weaks).items():
        click.echo(f"Needs {kind}: " + ", ".join(f"{name} v{v}" for name, v in versions.items()))
    given = [
        f"{name}={value}" for name, value in loaded.training.items() if value not in (None, [])
    ]
    if given:
        click.echo(f"Trained with: {', '.join(given)}")
    for cascade in loaded.cascades:
        _describe(cascade, scan)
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


def _describe(cascade: Cascade, scan: Scan) -> None:
    features = Counter(feature.type.name for feature in cascade.features())
    click.echo(
        f"\nCascade for {cascade.label!r}\n"
        f"  Window: {cascade.window[0]}x{cascade.window[1]}, "
        f"around a box of {cascade.box[2]:.0f}x{cascade.box[3]:.0f}, "
        f"in {'colour' if cascade.colour else 'grey'}\n"
        f"  Smallest object by default: {cascade.min_size:.0f} pixels\n"
        f"  Weak classifiers: {len(cascade.weaks)}\n"
        f"  Stages: {len(cascade.stages)}, "
        f"of which {Scanner(cascade, scan).fused.length} run in the vector kernel\n"
        f"  Features: {', '.join(f'{count} {name}' for name, count in features.most_common())}\n"
        f"  Boxes are {'refined' if cascade.refiner is not None else 'not refined'}"
    )
    if cascade.survival is not None:
        click.echo("  Windows alive after step")
        for step, share in cascade.survival:
            click.echo(f"  {step:6.0f} {share:11.4%}")
