"""The charts of an evaluation's report."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from boostlocal.core.arrays import Floats
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.results import Results
from boostlocal.evaluation.scoring import MIN_IOUS, Figures

# Ten strong colours, and then their pale twins.
_COLOURS = [to_hex(colormaps["tab20"](i)) for i in (*range(0, 20, 2), *range(1, 20, 2))]
# These are fixed, since an automatic layout takes longer than the drawing.
_MARGINS = {
    "left": 0.055,
    "right": 0.985,
    "bottom": 0.08,
    "top": 0.985,
    "wspace": 0.75,
    "hspace": 0.22,
}


def colour_of(position: int) -> str:
    """The colour of the label at this place in `Results.by_label`."""
    return _COLOURS[position % len(_COLOURS)]


def precision_recall_line(curve: Curve) -> tuple[Floats, Floats]:
    """Recall and precision along the curve, starting at a recall of 0."""
    precision = np.append(curve.precision[:1], curve.precision)
    return np.append(0, curve.recall)[: len(precision)], precision


def operating_point(figures: Figures) -> tuple[float, float] | None:
    """Recall and precision at the threshold; None if no detection reaches it."""
    reached = any(figures.curve.counts_at(figures.threshold))
    return (figures.recall, figures.precision) if reached else None


def charts_of(evaluation: Results) -> Figure:
    figure = Figure(figsize=(11.2, 6.6))
    panels = figure.subplot_mosaic("ppmmww;iiiccc", gridspec_kw=_MARGINS)
    for position, figures in enumerate(evaluation.by_label.values()):
        if figures.objects:
            _plot_label(panels["p"], panels["m"], panels["i"], figures, colour_of(position))
    panels["p"].set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    panels["i"].set(xlabel="IoU that a hit needs", ylabel="Average precision", ylim=(0, 1.02))
    _plot_misses(panels["w"], evaluation.window_curve, "black", "window")
    _plot_count_errors(panels["c"], evaluation)
    for axes in panels.values():
        axes.grid(True, alpha=0.3)
    return figure


def _plot_label(precision: Axes, misses: Axes, by_iou: Axes, figures: Figures, colour: str) -> None:
    precision.plot(*precision_recall_line(figures.curve), color=colour)
    if point := operating_point(figures):
        precision.plot(*point, "o", color=colour, markeredgecolor="black", zorder=3)
    _plot_misses(misses, figures.curve, colour, "image")
    by_iou.plot(MIN_IOUS, [c.average_precision() for c in figures.curves], ".-", color=colour)


def _plot_misses(axes: Axes, curve: Curve, colour: str, unit: str) -> None:
    least = 1 / max(curve.chances, 1)
    rates = np.geomspace(least / 2, max(curve.false_rate.max(initial=0), 10 * least), 200)
    axes.semilogx(rates, curve.miss_rate_at(rates), color=colour)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=f"False positives per {unit}", ylabel="Miss rate", ylim=(-0.02, 1.02))


def _plot_count_errors(axes: Axes, figures: Figures) -> None:
    errors, images = np.unique(figures.count_errors, return_counts=True)
    reach = max(np.abs(errors).max(), 2) + 1
    axes.bar(errors, images, color="dimgray", edgecolor="dimgray")
    axes.set(xlabel="Detections less objects in an image", ylabel="Images", xlim=(-reach, reach))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
