"""The stages that are not fused: their plugins are called on batches of surviving windows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core import _reductions
from boostlocal.core.arrays import Bytes, Floats
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.detection.window_batches import window_batches
from boostlocal.model import Cascade
from boostlocal.plugin import Evaluator, Plane, Windows, evaluator_of

_LONGEST_CHUNK = 128
_OUTPUTS_PER_CALL = 6000
_CROP_BELOW = 0.4  # The share of a batch's pixels below which windows are cut out of it.


class _Chunk(NamedTuple):
    evaluate: Evaluator
    planes: frozenset[Plane]


class PluginStages:
    """The stages of a cascade from `first_stage` on."""

    def __init__(self, cascade: Cascade, first_stage: int = 0) -> None:
        self._cascade, self._window = cascade, cascade.window
        stages = cascade.stages[first_stage:]
        self._weaks = [weak for stage in stages for weak in stage.weaks]
        self._fused_weaks = len(cascade.weaks) - len(self._weaks)
        bounds = np.cumsum([0, *(len(stage.weaks) for stage in stages)])
        self._thresholds = np.full(len(self._weaks), -math.inf)
        self._thresholds[bounds[1:] - 1] = [stage.threshold for stage in stages]
        self._restarts = np.zeros(len(self._weaks), np.uint8)
        self._restarts[bounds[:-1]] = [not stage.carry for stage in stages]
        self._chunks: dict[tuple[int, int], _Chunk] = {}

    def __bool__(self) -> bool:
        return bool(self._weaks)

    def finish(self, octaves: Sequence[Bytes], plan: Plan, hits: Hits) -> Hits:
        """Take the survivors of the fused stages through the remaining stages."""
        if not self._weaks or not len(hits.score):
            return hits
        scores = np.empty(len(hits.score))
        for rows, windows in window_batches(octaves, plan, hits, self._window, self._cascade.halo):
            scores[rows] = self.scores(windows, hits.score[rows])
        return hits._replace(score=scores).take(scores > -math.inf)

    def scores(self, windows: Windows, start: Floats | None = None) -> Floats:
        """Each window's last score, or minus infinity if a stage rejects it."""
        final = np.full(len(windows), -math.inf)
        alive = np.arange(len(windows))
        scores = np.zeros(len(windows)) if start is None else start.copy()
        done, computed = 0, frozenset[Plane]()
        while done < len(self._weaks):
            evaluate, planes = self._next_chunk(done, len(alive))
            if not planes <= computed and (crops := self._as_crops(windows)):
                windows, computed = crops, frozenset()
            outputs, computed = evaluate(windows), computed | planes
            chunk, done = slice(done, done + len(outputs)), done + len(outputs)
            passed = np.empty(len(alive), np.int32)
            _reductions.advance(
                outputs, self._thresholds[chunk], self._restarts[chunk], scores, passed
            )
            kept = np.flatnonzero(passed == len(outputs))
            if not len(kept):
                return final
            if len(kept) < len(alive):
                alive, scores, windows = alive[kept], scores[kept], windows.take(kept)
        final[alive] = scores
        return final

    def _next_chunk(self, done: int, windows: int) -> _Chunk:
        """The next few weak classifiers: the fewer the windows, the more of them.

        A long chunk saves calls, and a short one saves work on windows that die within it. Chunks
        start and end on multiples of a power of two, so that few distinct ones are ever prepared.
        """
        depth = self._fused_weaks + done
        wanted = min(max(_OUTPUTS_PER_CALL // max(windows, 1), depth // 32, 1), _LONGEST_CHUNK)
        size = 1 << wanted.bit_length() - 1
        key = (done, min((done // size + 1) * size, len(self._weaks)))
        if key not in self._chunks:
            weaks = self._weaks[slice(*key)]
            features = [feature for weak in weaks for feature in weak.all_features()]
            planes = frozenset(plane for f in features for plane in f.type.planes(f.parameters))
            self._chunks[key] = _Chunk(evaluator_of(weaks), planes)
        return self._chunks[key]

    def _as_crops(self, windows: Windows) -> Windows | None:
        """The windows as crops, if they are so few that new planes should cover only them."""
        stack, halo = windows.images.pixels, self._cascade.halo
        outer = (self._window[1] + 2 * halo, self._window[0] + 2 * halo)
        if len(windows) * math.prod(outer) > _CROP_BELOW * stack[:, 0].size:
            return None
        views = sliding_window_view(stack, outer, axis=(2, 3))
        return Windows.of_crops(views[windows.index, :, windows.y - halo, windows.x - halo], halo)
