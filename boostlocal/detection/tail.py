"""A cascade's tail: any weak classifiers, called in batches on the windows that are still alive."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core import _tallies
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.detection.cover import cover, cut_patches
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.model import Cascade
from boostlocal.plugin import Evaluator, Windows, evaluator_of

__all__ = ["Tail", "cut_patches"]

_LONGEST_BLOCK = 128
_OUTPUTS_OF_A_CALL = 6000
_RECUT_BELOW = 0.1


class Tail:
    """The stages of a cascade from `first_stage` on."""

    def __init__(self, cascade: Cascade, first_stage: int = 0) -> None:
        self._window, self._halo = cascade.window, cascade.halo
        stages = cascade.stages[first_stage:]
        self._weaks = [weak for stage in stages for weak in stage.weaks]
        self._head_length = len(cascade.weaks) - len(self._weaks)
        bounds = np.cumsum([0, *(len(stage.weaks) for stage in stages)])
        self._thresholds = np.full(len(self._weaks), -math.inf)
        self._thresholds[bounds[1:] - 1] = [stage.threshold for stage in stages]
        self._restarts = np.zeros(len(self._weaks), np.uint8)
        self._restarts[bounds[:-1]] = [not stage.carry for stage in stages]
        self._evaluators: dict[tuple[int, int], Evaluator] = {}

    def __bool__(self) -> bool:
        return bool(self._weaks)

    def finish(self, octaves: Sequence[Bytes], plan: Plan, hits: Hits) -> Hits:
        """Take the head's survivors through the remaining stages."""
        if not self._weaks or not len(hits.score):
            return hits
        scores = np.empty(len(hits.score))
        for rows, windows in cover(octaves, plan, hits, self._window, self._halo):
            scores[rows] = self.scores(windows, hits.score[rows])
        return hits._replace(score=scores).take(scores > -math.inf)

    def scores(self, windows: Windows, start: Floats | None = None) -> Floats:
        """Each window's last score, or minus infinity if a stage rejects it."""
        final = np.full(len(windows), -math.inf)
        alive = np.arange(len(windows))
        scores = np.zeros(len(windows)) if start is None else start.copy()
        done = 0
        while done < len(self._weaks):
            outputs = self._next_block(done, len(alive))(windows)
            block, done = slice(done, done + len(outputs)), done + len(outputs)
            passed = np.empty(len(alive), np.int32)
            _tallies.advance(
                outputs, self._thresholds[block], self._restarts[block], scores, passed
            )
            kept = np.flatnonzero(passed == len(outputs))
            if not len(kept):
                return final
            if len(kept) < len(alive):
                alive, scores, windows = alive[kept], scores[kept], self._thinned(windows, kept)
        final[alive] = scores
        return final

    def _next_block(self, done: int, windows: int) -> Evaluator:
        """The next few weak classifiers: the fewer the windows, the more of them.

        A long block saves calls, and a short one saves work on windows that die within it. Blocks
        start and end on multiples of a power of two, so that few distinct ones are ever prepared.
        """
        depth = self._head_length + done
        wanted = min(max(_OUTPUTS_OF_A_CALL // max(windows, 1), depth // 32, 1), _LONGEST_BLOCK)
        size = 1 << wanted.bit_length() - 1
        key = (done, min((done // size + 1) * size, len(self._weaks)))
        if key not in self._evaluators:
            self._evaluators[key] = evaluator_of(self._weaks[slice(*key)])
        return self._evaluators[key]

    def _thinned(self, windows: Windows, kept: Array) -> Windows:
        """Once few windows are left, cut them out, so that later planes cover only them."""
        windows, halo = windows.take(kept), self._halo
        stack = windows.images.pixels
        outer = (self._window[1] + 2 * halo, self._window[0] + 2 * halo)
        if len(kept) * math.prod(outer) > _RECUT_BELOW * stack[:, 0].size:
            return windows
        views = sliding_window_view(stack, outer, axis=(2, 3))
        return Windows.of_crops(views[windows.index, :, windows.y - halo, windows.x - halo], halo)
