"""Sums the contours that a cascade's features match, each by its confidence (Eq. 4.11)."""

from collections.abc import Iterator

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.model import Cascade
from boostlocal.outlines.orientations import DIRECTIONS, blurred, direction_of
from boostlocal.plugin import Outlining, PluginError, Stack, Windows, evaluator_of

ZOOM = 2  # Map pixels to a window pixel.

_SAMPLES_PER_SEGMENT = 8


class ContourMapper:
    """The weak classifiers of one cascade that have a contour to give."""

    def __init__(self, cascade: Cascade) -> None:
        self.size = (ZOOM * cascade.window[0], ZOOM * cascade.window[1])
        owned = [
            (weak, feature)
            for weak in cascade.weaks
            for feature in weak.all_features()
            if isinstance(feature.type, Outlining)
        ]
        self._features = [feature for _, feature in owned]
        self._evaluate = evaluator_of([weak for weak, _ in owned])

    def map_of(self, windows: Windows, scales: Floats, centre: Floats) -> Array:
        """An oriented map: the mean over windows that are `scales` of the map's, about `centre`."""
        width, height = self.size
        totals = np.zeros(DIRECTIONS * height * width)
        if self._features:
            segments = np.concatenate(list(self._segments(windows)), axis=1)
            ends = ZOOM * (centre + (segments[..., :2] - centre) * scales[:, None, None, None])
            steps, weights = ends[:, :, 1] - ends[:, :, 0], segments[..., 2]
            along = (np.arange(_SAMPLES_PER_SEGMENT) + 0.5) / _SAMPLES_PER_SEGMENT
            samples = ends[:, :, :1] + steps[:, :, None] * along[:, None]
            shares = np.sqrt((steps**2).sum(axis=2, keepdims=True)) / _SAMPLES_PER_SEGMENT
            masses = (weights[..., :1] + np.diff(weights) * along) * shares / len(windows)
            x, y = np.moveaxis(samples.astype(int), -1, 0)
            places = (direction_of(steps)[..., None] * height + y) * width + x
            inside = ((samples >= 0) & (samples < self.size)).all(axis=-1)
            totals += np.bincount(places[inside], masses[inside], len(totals))
        sharp = totals.reshape(DIRECTIONS, height, width).astype(np.float32)
        return blurred((np.roll(sharp, 1, axis=0) + 2 * sharp + np.roll(sharp, -1, axis=0)) / 4, 2)

    def _segments(self, windows: Windows) -> Iterator[Floats]:
        """Each feature's segments, as x, y and weight of both ends: (windows, segments, 2, 3)."""
        confidences = _confidences(self._evaluate(windows))
        for stack in Stack.all_of(self._features):
            kind = self._features[stack.rows[0]].type
            assert isinstance(kind, Outlining)
            contours = kind.contours(stack.parameters, windows)
            for confidence, (points, support) in zip(
                confidences[stack.rows], contours, strict=True
            ):
                if points.shape != (len(windows), support.shape[-1], 2):
                    raise PluginError(f"{kind} must give a contour of shape (windows, points, 2)")
                line = np.dstack([points, support * confidence[:, None]])
                yield np.stack([line[:, :-1], line[:, 1:]], axis=2)


def _confidences(outputs: Array) -> Floats:
    """W+ / (W+ + W-) from half log-odds. Squaring stands in for exp, which differs between CPUs."""
    odds = 1 + outputs.astype(np.float64).clip(-8, 8) / 512
    for _ in range(10):
        odds = odds * odds
    return odds / (1 + odds)
