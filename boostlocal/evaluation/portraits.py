"""A picture of what a model has learnt."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from boostlocal.model import Cascade, Model

_FEATURES_SHOWN = 6
_MOST_CASCADES = 24
_PICTURE_SIDE = 160


def portrait_of(model: Model) -> Figure:
    """A row for each cascade: its first features on the mean object, and who survives each step."""
    cascades = model.cascades[:_MOST_CASCADES]
    figure = Figure(figsize=(15, 2.4 * len(cascades)), layout="constrained")
    widths = [1] * (_FEATURES_SHOWN + 1) + [2]
    rows = figure.subplots(len(cascades), len(widths), squeeze=False, width_ratios=widths)
    for cascade, (mean, *panels, chart) in zip(cascades, rows, strict=True):
        zoom = _PICTURE_SIDE / max(cascade.window)
        backdrop = _backdrop(cascade, zoom)
        for axes in (mean, *panels):
            axes.set_axis_off()
        mean.imshow(backdrop)
        mean.set_title(cascade.label, parse_math=False)
        for number, (axes, feature) in enumerate(zip(panels, cascade.features(), strict=False), 1):
            picture = backdrop.copy()
            feature.type.draw(feature.parameters, ImageDraw.Draw(picture), zoom)
            axes.imshow(picture)
            axes.set_title(f"{number}: {feature.type.name}", parse_math=False)
        _plot_survival(chart, cascade)
    return figure


def _backdrop(cascade: Cascade, zoom: float) -> Image.Image:
    size = (round(cascade.window[0] * zoom), round(cascade.window[1] * zoom))
    if cascade.portrait is None:
        return Image.new("RGB", size, "dimgray")
    bands = [Image.fromarray(band) for band in cascade.portrait]
    small = Image.merge("YCbCr", bands) if len(bands) == 3 else bands[0]
    return small.convert("RGB").resize(size, Image.Resampling.BICUBIC)


def _plot_survival(axes: Axes, cascade: Cascade) -> None:
    if cascade.survival is None:
        axes.set_axis_off()
        return
    steps, shares = cascade.survival.T
    axes.loglog(steps, np.where(shares > 0, shares, np.nan), "o-")
    axes.set(xlabel="Step", ylabel="Windows alive")
    axes.grid(alpha=0.3)
