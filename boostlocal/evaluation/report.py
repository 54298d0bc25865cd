"""An evaluation as one HTML file that needs nothing else."""

import base64
import io
import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image

from boostlocal.core.arrays import Floats
from boostlocal.core.pairs import overlapping_pairs
from boostlocal.evaluation.charts import (
    charts_of,
    colour_of,
    operating_point,
    precision_recall_line,
)
from boostlocal.evaluation.confusion import ConfusionMatrix
from boostlocal.evaluation.results import LABEL_COLUMNS, Mistake, Results, as_text
from boostlocal.evaluation.scoring import Figures
from boostlocal.io.drawing import draw_boxes
from boostlocal.io.images import read_pixels

_MISTAKES_SHOWN = 24
_TILE = 168
_SPARKLINE = np.array([90, 36])
_HEADINGS = {
    "average_precision_75": "Average precision at IoU 0.75",
    "average_precision_50_95": "Average precision over IoU 0.5 to 0.95",
    "best_f1": "Best F1",
    "count_error": "Mean absolute error of an image's count",
    "count_bias": "Mean error of an image's count",
}
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>boostlocal evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 1120px; margin: 2em auto;
  padding: 0 1em }}
div {{ overflow-x: auto }}
table {{ border-collapse: collapse; display: inline-table; margin: 0 3em 1em 0;
  vertical-align: top }}
td, th {{ padding: .2em .6em; text-align: right; border-bottom: 1px solid #ddd }}
th:first-child {{ text-align: left }}
svg {{ display: block; overflow: visible; background: #f4f4f4 }}
.confusion td {{ min-width: 1.6em; text-align: center; border: 1px solid #ddd }}
.confusion tr:first-child th {{ vertical-align: bottom; text-align: center }}
.confusion span {{ writing-mode: vertical-rl; rotate: 180deg }}
img {{ max-width: 100% }}
figure {{ display: inline-block; width: {tile}px; margin: 0 14px 14px 0; vertical-align: top }}
figcaption {{ font-size: 12px; overflow-wrap: anywhere }}
</style></head><body><h1>Evaluation</h1>
<div>{figures}</div>
<h2>Labels</h2><div><table>{labels}</table></div>
<h2>Curves</h2><p>Each label has its colour from the table. A dot marks the threshold.</p>
<img alt="Precision against recall, miss rate against false alarms, average precision against IoU,
and the errors of counts" src="{charts}">
<h2>Confusion matrix</h2>
<p>A row is what the labels say, and a column is what was detected at the threshold.</p>
<div><table class="confusion">{confusion}</table></div>
<h2>Misses: {miss_count}</h2>
<p>Labelled objects, in green, that do not reach the threshold.</p>{misses}
<h2>False alarms: {alarm_count}</h2><p>Detections, in red, that match no labelled box, in green.
If one shows a real object, correct the labels.</p>{alarms}
</body></html>
"""


def render(evaluation: Results) -> str:
    charts = io.BytesIO()
    charts_of(evaluation).savefig(charts, format="png", dpi=150, metadata={"Software": None})
    return _PAGE.format(
        tile=_TILE,
        figures=_summary_tables(evaluation),
        labels=_label_rows(evaluation),
        charts=_data_url("png", charts),
        confusion=_confusion_rows(evaluation.confusion),
        miss_count=_count_of(evaluation.misses),
        misses=_gallery(evaluation.misses, are_false=False),
        alarm_count=_count_of(evaluation.false_alarms),
        alarms=_gallery(evaluation.false_alarms, are_false=True),
    )


def _row(heading: str, cells: Iterable[str], tag: str = "td") -> str:
    """A table's row, from text that is already HTML."""
    return f"<tr><th>{heading}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _summary_tables(evaluation: Results) -> str:
    rows = [
        _row(_HEADINGS.get(name, name.replace("_", " ").capitalize()), [as_text(value)])
        for name, value in evaluation.summary().items()
    ]
    half = len(rows) // 2
    return "".join(f"<table>{''.join(part)}</table>" for part in (rows[:half], rows[half:]))


def _label_rows(evaluation: Results) -> str:
    rows = [_row("Label", [*LABEL_COLUMNS.values(), "Curve"], "th")]
    for position, (label, figures) in enumerate(evaluation.by_label.items()):
        colour = colour_of(position)
        cells = [as_text(getattr(figures, name)) for name in LABEL_COLUMNS]
        heading = f'<span style="color:{colour}">&#9632;</span> {escape(label)}'
        rows.append(_row(heading, [*cells, _sparkline(figures, colour)]))
    return "".join(rows)


def _sparkline(figures: Figures, colour: str) -> str:
    """A label's own precision-recall curve, which stays legible however many labels there are."""

    def placed(points: Floats) -> Floats:
        return np.abs((0, 1) - points) * _SPARKLINE  # In SVG, y runs downwards.

    line = placed(np.column_stack(precision_recall_line(figures.curve))).round().astype(int)
    points = " ".join(dict.fromkeys(f"{x},{y}" for x, y in line.tolist()))
    shapes = f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
    if point := operating_point(figures):
        x, y = placed(np.array(point))
        shapes += f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"/>'
    return f'<svg width="{_SPARKLINE[0]}" height="{_SPARKLINE[1]}">{shapes}</svg>'


def _confusion_rows(confusion: ConfusionMatrix) -> str:
    labels = [escape(label) for label in confusion.labels]
    rows = [_row("", (f"<span>{label}</span>" for label in [*labels, "<i>missed</i>"]), "th")]
    for row, label in enumerate([*labels, "<i>no object</i>"]):
        counts = confusion.counts[row]
        cells = []
        for column, count in enumerate(counts.tolist()):
            rgb = "44,160,44" if row == column else "240,110,60"
            strength = 0.15 + 0.6 * count / counts.sum() if count else 0
            cells.append(f'<td style="background:rgba({rgb},{strength:.2f})">{count or ""}</td>')
        rows.append(f"<tr><th>{label}</th>{''.join(cells)}</tr>")
    return "".join(rows)


def _count_of(mistakes: Sequence[Mistake]) -> str:
    cut_short = len(mistakes) > _MISTAKES_SHOWN
    return (
        f"{len(mistakes)}, the worst {_MISTAKES_SHOWN} shown" if cut_short else f"{len(mistakes)}"
    )


def _gallery(mistakes: Sequence[Mistake], are_false: bool) -> str:
    shown, tiles = mistakes[:_MISTAKES_SHOWN], []
    sources: dict[int, str] = {}
    for photo in {id(mistake.photo): mistake.photo for mistake in shown}.values():
        picture = Image.fromarray(read_pixels(photo.image))  # Once for all of its mistakes.
        sources |= {
            i: _tile(m, picture, are_false) for i, m in enumerate(shown) if m.photo is photo
        }
    for place, mistake in enumerate(shown):
        image = mistake.photo.image
        name = escape(image.name) if isinstance(image, Path) else "an array"
        score = f"score {mistake.score:.2f}" if math.isfinite(mistake.score) else "not found"
        tiles.append(
            f'<figure><img alt="" src="{sources[place]}">'
            f"<figcaption>{escape(mistake.label)}, {score}<br>{name}</figcaption></figure>"
        )
    return "".join(tiles)


def _tile(mistake: Mistake, picture: Image.Image, is_false: bool) -> str:
    """The box and its surroundings. A false alarm comes with the labelled boxes that it touches."""
    longest = (mistake.xyxy[2:] - mistake.xyxy[:2]).max()
    side = int(min(2 * longest, max(picture.size))) + 1
    corner = (mistake.xyxy[:2] + mistake.xyxy[2:] - side) / 2
    # The tile stays inside the photo where it fits, and is centred on the photo where it does not.
    slack = np.array(picture.size) - side
    corner = np.where(slack < 0, slack / 2, corner.clip(0, slack)).astype(int)
    part = picture.crop((*corner.tolist(), *(corner + side).tolist())).resize((_TILE, _TILE))
    boxes, captions, colours = mistake.xyxy[None], [""], ["red" if is_false else "lime"]
    if is_false:
        touched = overlapping_pairs(boxes, mistake.photo.xyxy, 0.05).second
        boxes = np.vstack([boxes, mistake.photo.xyxy[touched]])
        captions += ["" if n == mistake.label else n for n in mistake.photo.labels[touched]]
        colours += ["lime"] * len(touched)
    boxes = (boxes - np.tile(corner, 2)) * (_TILE / side)
    buffer = io.BytesIO()
    draw_boxes(np.asarray(part), boxes, captions, colours).save(buffer, "JPEG", quality=88)
    return _data_url("jpeg", buffer)


def _data_url(kind: str, buffer: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
