"""A picture of what a model has learnt."""

from collections.abc import Iterable
from itertools import groupby, zip_longest

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from boostlocal.model import Cascade, Look, Model
from boostlocal.plugin import Feature

_FEATURES_SHOWN = 6
_MOST_CASCADES = 24
_PICTURE_SIDE = 160


def portrait_of(model: Model) -> Figure:
    """A row for each cascade: its first features on the mean object, and who survives each step.

    A last row shows how each look of a second stage sees the object.
    """
    cascades = model.cascades[:_MOST_CASCADES]
    looks = model.second_stage.looks if model.second_stage else ()
    count = len(cascades) + bool(looks)
    figure = Figure(figsize=(15, 2.4 * count), layout="constrained")
    widths = [1] * (_FEATURES_SHOWN + 1) + [2]
    rows = figure.subplots(count, len(widths), squeeze=False, width_ratios=widths)
    for cascade, (*panels, chart) in zip(cascades, rows, strict=False):
        zoom = _PICTURE_SIDE / max(cascade.window)
        title = "Proposals" if looks else cascade.label
        _show_features(panels, title, _backdrop(cascade, zoom), cascade.features(), zoom)
        _plot_survival(chart, cascade)
    if looks:
        for axes in rows[-1]:
            axes.set_axis_off()
        for number, (look, axes) in enumerate(zip(looks, rows[-1], strict=False), 1):
            axes.imshow(_seen_by(look, cascades[0]))
            axes.set_title(f"Look {number}: {look.window[0]}x{look.window[1]}")
            names = dict.fromkeys(feature.type.name for feature in look.features)
            place = {"ha": "center", "va": "top", "transform": axes.transAxes}
            axes.text(0.5, -0.04, "\n".join(names), parse_math=False, **place)
    return figure


def _show_features(
    panels: Iterable[Axes],
    title: str,
    backdrop: Image.Image,
    features: Iterable[Feature],
    zoom: float,
) -> None:
    """The backdrop alone, and then with one feature in each further panel."""
    first, *others = panels
    for axes in (first, *others):
        axes.set_axis_off()
    first.imshow(backdrop)
    first.set_title(title, parse_math=False)
    for number, (axes, feature) in enumerate(zip(others, features, strict=False), 1):
        picture = backdrop.copy()
        feature.type.draw(feature.parameters, ImageDraw.Draw(picture), zoom)
        axes.imshow(picture)
        axes.set_title(f"{number}: {feature.type.name}", parse_math=False)


def _seen_by(look: Look, cascade: Cascade) -> Image.Image:
    """The mean object as it lies in the look's window, under the look's features."""
    x, y, width, height = cascade.box
    rim = (look.context - 1) / 2
    cut = np.array([x, y, x + width, y + height]) + rim * np.array([-width, -height, width, height])
    scale, zoom = _PICTURE_SIDE / max(cascade.window), _PICTURE_SIDE / max(look.window)
    size = (round(look.window[0] * zoom), round(look.window[1] * zoom))
    picture = _backdrop(cascade, scale).transform(
        size, Image.Transform.EXTENT, (cut * scale).tolist(), fillcolor="dimgray"
    )
    for feature in _each_type_first(look)[:_FEATURES_SHOWN]:
        feature.type.draw(feature.parameters, ImageDraw.Draw(picture), zoom)
    return picture


def _each_type_first(look: Look) -> list[Feature]:
    """The look's features, with its types in turn, so that the first few show every type."""
    by_type = [list(group) for _, group in groupby(look.features, lambda feature: feature.type)]
    return [feature for turn in zip_longest(*by_type) for feature in turn if feature is not None]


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
