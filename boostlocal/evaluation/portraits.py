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

    Then a row for each look, with its box and some of its features.
    """
    cascades = model.cascades[:_MOST_CASCADES]
    looks = model.second_stage.looks if model.second_stage else ()
    count = len(cascades) + len(looks)
    figure = Figure(figsize=(15, 2.4 * count), layout="constrained")
    widths = [1] * (_FEATURES_SHOWN + 1) + [2]
    rows = figure.subplots(count, len(widths), squeeze=False, width_ratios=widths)
    for cascade, (*panels, chart) in zip(cascades, rows, strict=False):
        zoom = _PICTURE_SIDE / max(cascade.window)
        title = "Proposals" if looks else cascade.label
        _show_features(panels, title, _backdrop(cascade, zoom), cascade.features(), zoom)
        _plot_survival(chart, cascade)
    for number, (look, row) in enumerate(zip(looks, rows[len(cascades) :], strict=True), 1):
        zoom = _PICTURE_SIDE / max(look.window)
        _show_features(
            row[:-1], f"Look {number}", _box_in(look, zoom), _each_type_first(look), zoom
        )
        row[-1].set_axis_off()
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


def _each_type_first(look: Look) -> list[Feature]:
    """The look's features, with its types in turn, so that the first few show every type."""
    by_type = [list(group) for _, group in groupby(look.features, lambda feature: feature.type)]
    return [feature for turn in zip_longest(*by_type) for feature in turn if feature is not None]


def _box_in(look: Look, zoom: float) -> Image.Image:
    """The look's window, with the box that it judges in a lighter grey."""
    size = np.array(look.window) * zoom
    picture = Image.new("RGB", (round(size[0]), round(size[1])), "dimgray")
    corner = size * (1 - 1 / look.context) / 2
    ImageDraw.Draw(picture).rectangle([*corner, *(size - corner)], "darkgray")
    return picture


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
