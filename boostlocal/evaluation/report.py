"""An evaluation as one HTML file that needs nothing else."""

import base64
import io
import math
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.results import Evaluation, Mistake
from boostlocal.io.drawing import draw_boxes
from boostlocal.io.images import read_pixels

_MISTAKES_SHOWN = 24
_TILE = 168
_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf")
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>boostlocal evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 1120px; margin: 2em auto;
  padding: 0 1em }}
table {{ border-collapse: collapse; display: inline-table; margin: 0 3em 1em 0;
  vertical-align: top }}
td, th {{ padding: .2em 1.2em .2em 0; text-align: left; border-bottom: 1px solid #ddd }}
img {{ max-width: 100% }}
figure {{ display: inline-block; width: {tile}px; margin: 0 14px 14px 0; vertical-align: top }}
figcaption {{ font-size: 12px; overflow-wrap: anywhere }}
</style></head><body><h1>Evaluation</h1>
<table>{figures}</table>
<table><tr><th>Label</th><th>Objects</th><th>Average precision</th></tr>{labels}</table>
<h2>Curves</h2>
<img alt="Precision against recall, and miss rate against false alarms" src="{curves}">
<h2>Misses: {miss_count}</h2>
<p>Labelled objects, in green, that do not reach the threshold.</p>{misses}
<h2>False alarms: {alarm_count}</h2><p>Detections, in red, that match no labelled box, in green.
If one shows a real object, correct the labels.</p>{alarms}
</body></html>
"""


def render(evaluation: Evaluation) -> str:
    figures = [
        f"<tr><th>{name.replace('_', ' ').capitalize()}</th><td>{_figure(value)}</td></tr>"
        for name, value in evaluation.summary().items()
    ]
    labels = [
        f'<tr><td><span style="color:{_colour(position)}">&#9632;</span> {escape(label)}</td>'
        f"<td>{curve.objects}</td><td>{curve.average_precision():.3f}</td></tr>"
        for position, (label, curve) in enumerate(evaluation.by_label.items())
    ]
    return _PAGE.format(
        tile=_TILE,
        figures="".join(figures),
        labels="".join(labels),
        curves=_curves(evaluation),
        miss_count=_counted(evaluation.misses),
        misses=_gallery(evaluation.misses, "lime"),
        alarm_count=_counted(evaluation.false_alarms),
        alarms=_gallery(evaluation.false_alarms, "red"),
    )


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _colour(position: int) -> str:
    return _COLOURS[position % len(_COLOURS)]


def _counted(mistakes: Sequence[Mistake]) -> str:
    return f"{len(mistakes)}" + (
        f", the worst {_MISTAKES_SHOWN} shown" * (len(mistakes) > _MISTAKES_SHOWN)
    )


def _curves(evaluation: Evaluation) -> str:
    figure = Figure(figsize=(11.2, 3.4), layout="constrained")
    first, second, third = figure.subplots(1, 3)
    for position, curve in enumerate(evaluation.by_label.values()):
        recall, precision = (
            np.append(0, curve.recall),
            np.append(curve.precision[:1], curve.precision),
        )
        first.plot(recall[: len(precision)], precision, color=_colour(position))
        _plot_misses(second, curve, _colour(position), "image")
    first.plot(evaluation.recall, evaluation.precision, "ko", label="The model's threshold")
    first.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    first.legend(loc="lower left")
    first.grid(alpha=0.3)
    _plot_misses(third, evaluation.window_curve, "black", "window")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=150, metadata={"Software": None})
    return _data_url("png", buffer)


def _plot_misses(axes: Axes, curve: Curve, colour: str, unit: str) -> None:
    least = 1 / max(curve.chances, 1)
    rates = np.geomspace(least / 2, max(curve.false_rate.max(initial=0), 10 * least), 200)
    axes.semilogx(rates, curve.miss_rate_at(rates), color=colour)
    axes.set(xlabel=f"False positives per {unit}", ylabel="Miss rate", ylim=(-0.02, 1))
    axes.grid(True, alpha=0.3)


def _gallery(mistakes: Sequence[Mistake], colour: str) -> str:
    tiles = []
    for mistake in mistakes[:_MISTAKES_SHOWN]:
        image = mistake.photo.image
        name = escape(image.name) if isinstance(image, Path) else "an array"
        score = f"score {mistake.score:.2f}" if math.isfinite(mistake.score) else "not found"
        tiles.append(
            f'<figure><img alt="" src="{_tile(mistake, colour)}">'
            f"<figcaption>{escape(mistake.label)}, {score}<br>{name}</figcaption></figure>"
        )
    return "".join(tiles)


def _tile(mistake: Mistake, colour: str) -> str:
    """The box and its surroundings, with the labelled boxes nearby."""
    side = int(2 * (mistake.xyxy[2:] - mistake.xyxy[:2]).max()) + 1
    corner = ((mistake.xyxy[:2] + mistake.xyxy[2:] - side) / 2).astype(int)
    picture = Image.fromarray(read_pixels(mistake.photo.image))
    part = picture.crop((*corner.tolist(), *(corner + side).tolist())).resize((_TILE, _TILE))
    others = mistake.photo.boxes_of(mistake.label) if colour == "red" else np.empty((0, 4))
    boxes = (np.vstack([mistake.xyxy, others]) - np.tile(corner, 2)) * (_TILE / side)
    buffer = io.BytesIO()
    drawn = draw_boxes(np.asarray(part), boxes, colours=[colour, *["lime"] * len(others)])
    drawn.save(buffer, "JPEG", quality=88)
    return _data_url("jpeg", buffer)


def _data_url(kind: str, buffer: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
