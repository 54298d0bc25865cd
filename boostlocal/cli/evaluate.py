"""boostlocal evaluate"""

import sys
from pathlib import Path
from typing import Any

import click

import boostlocal
from boostlocal.cli import options


@click.command()
@click.argument("model")
@click.argument("data", type=options.PATH)
@options.label
@click.option(
    "--json", "figures", type=options.PATH, metavar="FILE", help="Write the figures and curves."
)
@click.option(
    "--report", type=options.PATH, metavar="FILE.html", help="Write curves and the worst mistakes."
)
@options.images
@options.min_size
@options.max_size
@options.threads
def evaluate(
    model: str,
    data: Path,
    labels: tuple[str, ...],
    figures: Path | None,
    report: Path | None,
    threads: int | None,
    **settings: Any,
) -> None:
    """Measure a model on labelled images."""
    for output in (figures, report):
        options.check_output(output, [model, data])
    among_labels = figures and figures.is_file() and data.resolve() in figures.resolve().parents
    if figures and among_labels and b'"best_f1"' not in figures.read_bytes():
        raise ValueError(f"{figures} may hold labels; write to another file")
    shown = sys.stderr.isatty()
    result = boostlocal.evaluate(
        boostlocal.load(model), data, label=labels, n_threads=threads, progress=shown, **settings
    )
    if result.split:
        click.echo(f"The data comes in splits; using {result.split!r}", err=True)
    for name, value in result.summary().items():
        click.echo(f"{name:<23}{value:.3f}" if isinstance(value, float) else f"{name:<23}{value}")
    if len(result.by_label) > 1:
        for label, curve in result.by_label.items():
            click.echo(f"average_precision of {label}: {curve.average_precision():.3f}")
    if figures:
        result.save_json(figures)
    if report:
        result.save_report(report)
