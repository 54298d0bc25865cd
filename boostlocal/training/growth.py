"""Grows one soft cascade: rounds of boosting, with fresh samples every so often."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.detection.scanner import Scanner
from boostlocal.io.photos import DatasetError
from boostlocal.model import Stage
from boostlocal.plugin import Batch, Context, FeatureType, Problem, Windows, evaluator_of
from boostlocal.plugin.outlines import Outlining
from boostlocal.training.augment import Variety
from boostlocal.training.mining import USUAL_WORK, Miner
from boostlocal.training.positives import Positives
from boostlocal.training.rejection import Pace, Rejection
from boostlocal.training.settings import Settings
from boostlocal.training.views import View

_HELD_OUT_WINDOWS = 4000
_PACING_WINDOWS = 4000
_CLUTTER_WINDOWS = 1000
_LONGEST_PHASE = 64
_PLAIN_WINDOWS = 1000
_USUAL_HEAD = 96
_FEWEST_CONTOURS = 64
_EASY_STEPS = 40
_EARLY_EFFORT = 2
_OUTLIER_SHARE = 0.01
_DRY_SHARE = 0.005
_WEAKS_AT_ONCE = 32
_ROUNDING = 0.001  # Keeps a score that ties with a threshold above it.


@dataclass(frozen=True, eq=False)
class Growth:
    """All that is needed to go on with a cascade.

    Attributes
    ----------
    phase_start
        How many stages there were when `negatives` were last renewed.
    rate
        The share of background windows that passed those stages.
    draws
        How many backgrounds the miner has drawn.
    dry_phases
        For how many phases in a row it found next to nothing.
    """

    negatives: Bytes
    stages: tuple[Stage, ...] = ()
    phase_start: int = 0
    rate: float = 1.0
    draws: int = 0
    dry_phases: int = 0

    @property
    def phase_end(self) -> int:
        return self.phase_start + int(np.clip(self.phase_start // 2, 4, _LONGEST_PHASE))


@dataclass(frozen=True)
class Grower:
    """Every random choice is seeded by its place in the run, so a resumed run ends the same."""

    view: View
    settings: Settings
    method: Method
    variety: Variety
    positives: Positives
    held_out: Positives
    miner: Miner
    steps: int
    samples: int
    threads: int
    late: Callable[[], bool]

    def grow(self, growth: Growth | None) -> Iterator[Growth]:
        """Yield the state after each new stage and each renewal of the negatives."""
        growth = growth or self._first_negatives(self.samples)
        clutter, held_out = self._clutter, self._held_out
        rejection, pace = self._rejection_after(growth.stages), self._pace_after(growth.stages)
        labelled = self.positives.plain(_PLAIN_WINDOWS)
        facings = [labelled, labelled[..., ::-1]] if self.variety.mirror else [labelled]
        plain = Windows.of_crops(np.concatenate(facings), self.method.halo)
        window, colour = self.view.window, self.miner.library.colour
        context = Context(window, (0, 0, *window), self._rng(1), colour, plain)

        while True:
            rng = self._rng(2, growth.phase_start)
            crops = self.positives.varied(self.samples, self.variety, clutter, rng)
            phase = _Phase(crops, growth, self.method.halo, self.threads)
            while len(growth.stages) < min(growth.phase_end, self.steps):
                if growth.stages and self.late():
                    return
                step, kinds = len(growth.stages), self._feature_types(growth, context)
                round_ = BoostingRound(
                    self.method,
                    phase.samples,
                    self._problem(phase, kinds),
                    replace(context, rng=self._rng(3, step)),
                    phase.rate,
                    self.settings.effort * (1 + _EARLY_EFFORT * _earliness(step)),
                    self.threads,
                )
                weak, outputs, _ = round_.choose(kinds)
                wanted = rejection.advance(weak.evaluate(held_out))
                stage = Stage((weak,), max(wanted, pace.advance(weak.evaluate(self._pacing))))
                phase.advance(stage, outputs)
                growth = replace(growth, stages=(*growth.stages, stage))
                yield growth
            if len(growth.stages) >= self.steps or self.late():
                return
            scores = phase.scores[phase.labels < 0]
            del phase
            growth = self._renewed(growth, scores)
            if growth.dry_phases >= 2 and not self._lacks_contours(growth):
                return
            yield growth

    def finished(self, growth: Growth) -> list[Stage]:
        """The stages, with the thresholds that they will be used with."""
        leeway = self._rejection_after(growth.stages).leeway().tolist()
        lowest = self._pace_after(growth.stages).thresholds
        return [
            replace(stage, threshold=round(max(stage.threshold - extra, least - _ROUNDING), 3))
            for stage, extra, least in zip(growth.stages, leeway, lowest, strict=True)
        ]

    @cached_property
    def _clutter(self) -> Bytes:
        return self._first_negatives(_CLUTTER_WINDOWS).negatives

    @cached_property
    def _held_out(self) -> Samples:
        crops = self.held_out.varied(_HELD_OUT_WINDOWS, self.variety, self._clutter, self._rng(0))
        return Samples(crops, self.method.halo, self.threads)

    @cached_property
    def _pacing(self) -> Samples:
        """Random background windows, other than those that are learnt from."""
        miner = replace(self.miner, seed=(*self.miner.seed, 2**32 - 2))
        found = miner.mine(self._scanner(()), _PACING_WINDOWS, 1, 0, USUAL_WORK, self.late)
        return Samples(found.crops, self.method.halo, self.threads)

    def _pace_after(self, stages: Sequence[Stage]) -> Pace:
        pace = Pace(len(self._pacing), self.settings.recall_loss)
        for outputs in _outputs_of(stages, self._pacing):
            pace.advance(outputs)
        return pace

    def _rejection_after(self, stages: Sequence[Stage]) -> Rejection:
        photos, loss = self.held_out.photo_count, self.settings.recall_loss
        rejection = Rejection(_HELD_OUT_WINDOWS, photos, self.steps, loss)
        for outputs in _outputs_of(stages, self._held_out):
            rejection.advance(outputs)
        return rejection

    def _lacks_contours(self, growth: Growth) -> bool:
        """An easy object is learnt in a few steps, which would leave gaps in its outline."""
        used = [feature.type for feature in self.view.cascade(growth.stages).features()]
        wanted = any(isinstance(kind, Outlining) for kind in self.method.feature_types)
        return wanted and sum(isinstance(kind, Outlining) for kind in used) < _FEWEST_CONTOURS

    def _rng(self, *place: int) -> np.random.Generator:
        return np.random.default_rng((*self.miner.seed, 2**32 - 1, *place))

    def _scanner(self, stages: Sequence[Stage]) -> Scanner:
        return Scanner(self.view.cascade(stages), self.variety.scan)

    def _first_negatives(self, wanted: int) -> Growth:
        harvest = self.miner.mine(self._scanner(()), wanted, 1, 0, USUAL_WORK, self.late)
        if not len(harvest.crops):
            raise DatasetError(
                f"no image has room for a window that is not on a {self.view.label!r}; "
                "add larger images without it as negatives"
            )
        return Growth(harvest.crops)

    def _renewed(self, growth: Growth, scores: Floats) -> Growth:
        """Replace the easiest negatives with ones that the cascade still accepts."""
        wanted, work = self.samples // 2, USUAL_WORK * self.settings.mining
        # Early stages should reject the usual windows, for speed; late ones the worst.
        choice = float(
            np.clip((len(growth.stages) / _EASY_STEPS) ** 2, 1, self.miner.widest_choice)
        )
        scanner = self._scanner(growth.stages)
        found = self.miner.mine(scanner, wanted, choice, growth.draws, work, self.late)
        hardest = np.argsort(-scores, kind="stable")[: self.samples - len(found.crops)]
        return Growth(
            np.concatenate([growth.negatives[hardest], found.crops]),
            growth.stages,
            len(growth.stages),
            found.passed / max(found.windows, 1),
            growth.draws + found.draws,
            growth.dry_phases + 1 if len(found.crops) < _DRY_SHARE * wanted else 0,
        )

    def _problem(self, phase: "_Phase", kinds: Sequence[FeatureType]) -> Problem:
        """Weigh both classes equally, and keep a few wrong labels from taking all the weight."""
        # Tables of codes know the samples too well for their scores to show which are hard.
        scores = phase.scores if any(map(is_binary, kinds)) else phase.rich_scores
        labels = phase.labels
        # A positive that an earlier stage rejects can never be won back.
        reachable = np.where(phase.alive, scores, scores.max())
        errors = [-reachable[labels > 0], scores[labels < 0]]
        errors = [np.minimum(e, np.quantile(e, 1 - _OUTLIER_SHARE)) for e in errors]
        totals = [e.max() + math.log(np.exp(e - e.max()).sum()) for e in errors]
        balanced = np.concatenate([-errors[0], errors[1]]) + (totals[0] - totals[1]) / 2
        booster = self.method.booster
        smoothing = self.settings.smoothing / len(labels)
        targets = booster.weigh(balanced, labels)
        return Problem(labels, targets, booster, smoothing, self.settings.shrinkage)

    def _feature_types(self, growth: Growth, context: Context) -> Sequence[FeatureType]:
        """The head sees every window, so it keeps to features that the vector kernel runs.

        The tail keeps to the others: tables of 256 entries fit the samples so closely that they
        would win every contest, though richer features generalise better.
        """
        kinds, step = self.method.feature_types, len(growth.stages)
        if len(kinds) == 1:
            return kinds
        probe = replace(context, rng=self._rng(4))
        fused = [kind for kind in kinds if kind.comparisons(kind.propose(probe, 1)) is not None]
        others = [kind for kind in kinds if kind not in fused]
        head_steps = self.settings.head_steps
        if head_steps is None:
            head_steps = 0 if growth.dry_phases else min(_USUAL_HEAD, self.steps // 2)
        if step < head_steps or not others:
            return fused or others
        # Contours, and any rich feature beside a table, lose most contests too, so they get turns.
        outlining = [kind for kind in others if isinstance(kind, Outlining)]
        rich = [kind for kind in others if not is_binary(kind)]
        return (outlining or rich or others) if step % 2 else others


def is_binary(kind: FeatureType) -> bool:
    return kind.response.kind == "code"


def _earliness(step: int) -> float:
    """Falls from 1 to 0. Early steps decide the speed, so they search harder."""
    return 1 / (1 + (step / _EASY_STEPS) ** 2)


class _Phase:
    """The samples between two renewals, positives first, and their scores so far."""

    def __init__(self, positives: Bytes, growth: Growth, halo: int, threads: int) -> None:
        self.samples = Samples(np.concatenate([positives, growth.negatives]), halo, threads)
        self.labels = np.repeat(np.array([1, -1], np.int8), [len(positives), len(growth.negatives)])
        self.scores, self.rich_scores = np.zeros((2, len(self.labels)))
        self.alive = np.ones(len(self.labels), bool)
        self._rate_for_each = 0.0
        outputs = _outputs_of(growth.stages, self.samples)
        for stage in growth.stages[: growth.phase_start]:
            self.advance(stage, next(outputs))
        self._rate_for_each = growth.rate / max(self.alive[self.labels < 0].sum(), 1)
        for stage in growth.stages[growth.phase_start :]:
            self.advance(stage, next(outputs))

    @property
    def rate(self) -> float:
        """The false-positive rate of the whole cascade so far."""
        return float(self._rate_for_each * self.alive[self.labels < 0].sum())

    def advance(self, stage: Stage, outputs: Array) -> None:
        self.scores += outputs
        if not any(is_binary(feature.type) for feature in stage.weaks[0].all_features()):
            self.rich_scores += outputs
        self.alive &= self.scores >= stage.threshold


def _outputs_of(stages: Sequence[Stage], batch: Batch) -> Iterator[Array]:
    for start in range(0, len(stages), _WEAKS_AT_ONCE):
        yield from evaluator_of([s.weaks[0] for s in stages[start : start + _WEAKS_AT_ONCE]])(batch)
