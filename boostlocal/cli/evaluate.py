"""boostlocal evaluate"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

import boostlocal
from boostlocal.cli import options
from boostlocal.cli.data_files import belongs_to
from boostlocal.cli.outputs import OutputKind, Outputs, has_text, starts_with
from boostlocal.evaluation.results import LABEL_COLUMNS, Results, as_text

_CONFUSIONS_SHOWN = 5
_FIGURES = OutputKind(
    "an earlier file of figures from `evaluate`",
    lambda path: starts_with(path, b'{\n  "average_precision"') and has_text('"best_f1"', path),
)
_REPORT = OutputKind(
    "an earlier report",
    lambda path: starts_with(path, b"<!doctype") and has_text("<title>boostlocal evaluation", path),
)


@click.command()
@click.argument("model")
@click.argument("data", type=options.PATH)
@options.label
@click.option("--one-label", metavar="NAME", help="Count every box and detection as this label.")
@click.option("--threshold", type=float, help="The least score to count. Default: the model's.")
@click.option(
    "--json", "figures", type=options.PATH, metavar="FILE", help="Write the figures and curves."
)
@click.option(
    "--report", type=options.PATH, metavar="FILE.html", help="Write curves and the worst mistakes."
)
@options.overwrite
@options.images
@options.min_size
@options.max_size
@options.angles
@options.threads
def evaluate(
    model: str,
    data: Path,
    labels: tuple[str, ...],
    figures: Path | None,
    report: Path | None,
    overwrite: bool,
    threads: int | None,
    **settings: Any,
) -> None:
    """Measure a model on labelled images.

    MODEL is a model file, an OpenCV cascade, "face" or "person".
    """
    outputs = Outputs([model, data], overwrite, partial(belongs_to, [data], settings["images"]))
    outputs.claim(figures, _FIGURES)
    outputs.claim(report, _REPORT)
    shown = sys.stderr.isatty()
    result = boostlocal.evaluate(
        boostlocal.load(model), data, label=labels, n_threads=threads, progress=shown, **settings
    )
    if result.split:
        click.echo(f"The data comes in splits; using {result.split!r}", err=True)
    _print_figures(result)
    if figures:
        result.save_json(figures)
    if report:
        result.save_report(report)


def _print_figures(result: Results) -> None:
    for name, value in result.summary().items():
        click.echo(f"{name:<25}{as_text(value)}")
    if len(result.by_label) > 1:
        rows = [["Label", *LABEL_COLUMNS.values()]]
        for label, figures in result.by_label.items():
            rows.append([label, *(as_text(getattr(figures, name)) for name in LABEL_COLUMNS)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        click.echo()
        for label, *cells in rows:
            click.echo("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    if confusions := result.confusion.commonest()[:_CONFUSIONS_SHOWN]:
        click.echo()
        for true_label, found_label, count in confusions:
            click.echo(f"{true_label} taken for {found_label}: {count}")
