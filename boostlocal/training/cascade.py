"""Trains one soft cascade: phases of boosting, with hard negatives mined between them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile

import numpy as np

from boostlocal.boosting import BoostingRound, Method, Samples, binary_problem, boost
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.detection.scanner import Scanner
from boostlocal.io.photos import DatasetError
from boostlocal.model import Stage
from boostlocal.plugin import Batch, Context, FeatureType, Problem, Weak, Windows, evaluator_of
from boostlocal.training import schedule
from boostlocal.training.augment import Augmentation
from boostlocal.training.mining import USUAL_WORK, Miner
from boostlocal.training.positives import Positives
from boostlocal.training.schedule import ALL_STAGES, EARLY_STEPS, Step
from boostlocal.training.settings import Settings
from boostlocal.training.thresholds import PassRateSchedule, RecallSchedule
from boostlocal.training.views import View

_HELD_OUT_WINDOWS = 4000
_BACKGROUND_WINDOWS = 4000
_CLUTTER_WINDOWS = 1000
_LONGEST_PHASE = 64
_PLAIN_WINDOWS = 1000
_USUAL_HEAD = 96
_OUTLIER_SHARE = 0.01
_EMPTY_SHARE = 0.005
_WEAKS_AT_ONCE = 32
_ROUNDING = 0.001  # Keeps a score that ties with a threshold above it.


@dataclass(frozen=True, eq=False)
class TrainingState:
    """All that is needed to go on with a cascade.

    Attributes
    ----------
    phase_start
        How many stages there were when `negatives` were last mined.
    rate
        The share of background windows that passed those stages.
    draws
        How many backgrounds the miner has drawn.
    empty_phases
        For how many phases in a row it found next to nothing.
    """

    negatives: Bytes
    stages: tuple[Stage, ...] = ()
    phase_start: int = 0
    rate: float = 1.0
    draws: int = 0
    empty_phases: int = 0

    @property
    def phase_end(self) -> int:
        return self.phase_start + int(np.clip(self.phase_start // 2, 4, _LONGEST_PHASE))


@dataclass(frozen=True)
class CascadeTrainer:
    """Every random choice is seeded by its place in the run, so a resumed run ends the same."""

    view: View
    settings: Settings
    method: Method
    augmentation: Augmentation
    positives: Positives
    held_out: Positives
    miner: Miner
    steps: int
    samples: int
    threads: int
    out_of_time: Callable[[], bool]

    def train(self, state: TrainingState | None) -> Iterator[TrainingState]:
        """Yield the state after each new stage and each search for negatives."""
        state = state or self._first_negatives(self.samples)
        clutter, held_out = self._clutter, self._held_out
        recall, pass_rates = self._recall_after(state.stages), self._pass_rates_after(state.stages)
        labelled = self.positives.plain(_PLAIN_WINDOWS)
        copies = [labelled, labelled[..., ::-1]] if self.augmentation.mirror else [labelled]
        plain = Windows.of_crops(np.concatenate(copies), self.method.halo)
        window, colour = self.view.window, self.miner.images.colour
        context = Context(window, (0, 0, *window), self._rng(1), colour, plain)
        probe, several = replace(context, rng=self._rng(4)), len(self.method.feature_types) > 1
        head_types = schedule.head_types_of(self.method, probe) if several else []

        while True:
            rng = self._rng(2, state.phase_start)
            crops = self.positives.augmented(self.samples, self.augmentation, clutter, rng)
            phase = _Phase(crops, state, self.method.halo, self.threads)
            steps = self._schedule(state, head_types)[len(state.stages) :]
            in_time = takewhile(lambda step: not (step.number and self.out_of_time()), steps)
            weigh, fit = partial(self._problem, phase), partial(self._fit, phase, context)
            for weak, scores in boost(in_time, phase.scores, weigh, fit):
                threshold = max(
                    recall.advance(weak.evaluate(held_out)),
                    pass_rates.advance(weak.evaluate(self._random_backgrounds)),
                )
                phase.advance(scores, threshold)
                state = replace(state, stages=(*state.stages, Stage((weak,), threshold)))
                yield state
            if len(state.stages) >= self.steps or self.out_of_time():
                return
            negative_scores = phase.scores[phase.labels < 0, ALL_STAGES]
            del phase, weigh, fit  # Mining needs the memory that the samples hold.
            state = self._bootstrapped(state, negative_scores)
            if state.empty_phases >= 2 and not self._below_quota(state):
                return
            yield state

    def finished(self, state: TrainingState) -> list[Stage]:
        """The stages, with the thresholds that they will be used with."""
        slack = self._recall_after(state.stages).slack().tolist()
        lowest = self._pass_rates_after(state.stages).thresholds
        return [
            replace(stage, threshold=round(max(stage.threshold - extra, least - _ROUNDING), 3))
            for stage, extra, least in zip(state.stages, slack, lowest, strict=True)
        ]

    def held_out_outputs(self, stages: Sequence[Stage]) -> Array:
        """The outputs (stages, windows) on the held-out positives."""
        return np.array(list(_outputs_of(stages, self._held_out)))

    @cached_property
    def _clutter(self) -> Bytes:
        return self._first_negatives(_CLUTTER_WINDOWS).negatives

    @cached_property
    def _held_out(self) -> Samples:
        crops = self.held_out.augmented(
            _HELD_OUT_WINDOWS, self.augmentation, self._clutter, self._rng(0)
        )
        return Samples(crops, self.method.halo, self.threads)

    @cached_property
    def _random_backgrounds(self) -> Samples:
        """Random background windows, other than those that are learnt from."""
        miner = replace(self.miner, seed=(*self.miner.seed, 2**32 - 2))
        scanner = self._scanner(())
        found = miner.mine(scanner, _BACKGROUND_WINDOWS, 1, 0, USUAL_WORK, self.out_of_time)
        return Samples(found.crops, self.method.halo, self.threads)

    def _pass_rates_after(self, stages: Sequence[Stage]) -> PassRateSchedule:
        pass_rates = PassRateSchedule(len(self._random_backgrounds), self.settings.recall_loss)
        for outputs in _outputs_of(stages, self._random_backgrounds):
            pass_rates.advance(outputs)
        return pass_rates

    def _recall_after(self, stages: Sequence[Stage]) -> RecallSchedule:
        photos, loss = self.held_out.photo_count, self.settings.recall_loss
        recall = RecallSchedule(_HELD_OUT_WINDOWS, photos, self.steps, loss)
        for outputs in _outputs_of(stages, self._held_out):
            recall.advance(outputs)
        return recall

    def _below_quota(self, state: TrainingState) -> bool:
        """An easy object is learnt in a few steps: too few, say, for contours to outline it."""
        used = sum(feature.type.quota > 0 for feature in self.view.cascade(state.stages).features())
        return used < max(kind.quota for kind in self.method.feature_types)

    def _rng(self, *place: int) -> np.random.Generator:
        return np.random.default_rng((*self.miner.seed, 2**32 - 1, *place))

    def _scanner(self, stages: Sequence[Stage]) -> Scanner:
        return Scanner(self.view.cascade(stages), self.augmentation.scan)

    def _first_negatives(self, wanted: int) -> TrainingState:
        mined = self.miner.mine(self._scanner(()), wanted, 1, 0, USUAL_WORK, self.out_of_time)
        if not len(mined.crops):
            raise DatasetError(
                f"no image has room for a window that is not on a {self.view.label!r}; "
                "add larger images without it as negatives"
            )
        return TrainingState(mined.crops)

    def _bootstrapped(self, state: TrainingState, scores: Floats) -> TrainingState:
        """Replace the easiest negatives with ones that the cascade still accepts."""
        wanted, work = self.samples // 2, USUAL_WORK * self.settings.mining
        # Early stages learn from typical windows, for speed, and later ones from the hardest.
        oversampling = float(
            np.clip((len(state.stages) / EARLY_STEPS) ** 2, 1, self.miner.most_oversampling)
        )
        scanner = self._scanner(state.stages)
        found = self.miner.mine(scanner, wanted, oversampling, state.draws, work, self.out_of_time)
        hardest = np.argsort(-scores, kind="stable")[: self.samples - len(found.crops)]
        return TrainingState(
            np.concatenate([state.negatives[hardest], found.crops]),
            state.stages,
            len(state.stages),
            found.passed / max(found.windows, 1),
            state.draws + found.draws,
            state.empty_phases + 1 if len(found.crops) < _EMPTY_SHARE * wanted else 0,
        )

    def _schedule(self, state: TrainingState, head_types: Sequence[FeatureType]) -> list[Step]:
        """The steps up to the end of this phase."""
        head_steps = self.settings.head_steps
        if head_steps is None:  # Once negatives run out, the cascade is fast enough already.
            head_steps = 0 if state.empty_phases else min(_USUAL_HEAD, self.steps // 2)
        steps = min(state.phase_end, self.steps)
        return schedule.schedule_for(self.method.feature_types, head_types, head_steps, steps)

    def _problem(self, phase: "_Phase", step: Step, all_scores: Floats) -> Problem:
        """Weigh both classes equally, and keep a few wrong labels from taking all the weight."""
        scores, labels = all_scores[:, step.score_column], phase.labels
        # A positive that an earlier stage rejects is lost for good, so it gets the least weight.
        reachable = np.where(phase.alive, scores, scores.max())
        errors = [-reachable[labels > 0], scores[labels < 0]]
        errors = [np.minimum(e, np.quantile(e, 1 - _OUTLIER_SHARE)) for e in errors]
        totals = [e.max() + math.log(np.exp(e - e.max()).sum()) for e in errors]
        balanced = np.concatenate([-errors[0], errors[1]]) + (totals[0] - totals[1]) / 2
        smoothing, shrinkage = self.settings.smoothing, self.settings.shrinkage
        return binary_problem(self.method.booster, balanced, labels, smoothing, shrinkage)

    def _fit(
        self, phase: "_Phase", context: Context, step: Step, problem: Problem
    ) -> tuple[Weak, Array]:
        context = replace(context, rng=self._rng(3, step.number))
        effort = self.settings.effort * step.effort
        weak, outputs, _ = BoostingRound(
            self.method, phase.samples, problem, context, phase.rate, effort, self.threads
        ).choose(step.feature_types)
        return weak, schedule.score_changes(weak, outputs)


class _Phase:
    """The samples between two searches for negatives, positives first, and their scores so far."""

    def __init__(self, positives: Bytes, state: TrainingState, halo: int, threads: int) -> None:
        self.samples = Samples(np.concatenate([positives, state.negatives]), halo, threads)
        self.labels = np.repeat(np.array([1, -1], np.int8), [len(positives), len(state.negatives)])
        self.scores = np.zeros((len(self.labels), 2))
        self.alive = np.ones(len(self.labels), bool)
        self._replay(state.stages[: state.phase_start])
        self._rate_for_each = state.rate / max(self.alive[self.labels < 0].sum(), 1)
        self._replay(state.stages[state.phase_start :])

    @property
    def rate(self) -> float:
        """The false-positive rate of the whole cascade so far."""
        return float(self._rate_for_each * self.alive[self.labels < 0].sum())

    def advance(self, scores: Floats, threshold: float) -> None:
        self.scores = scores
        self.alive &= scores[:, ALL_STAGES] >= threshold

    def _replay(self, stages: Sequence[Stage]) -> None:
        for stage, outputs in zip(stages, _outputs_of(stages, self.samples), strict=True):
            changes = schedule.score_changes(stage.weaks[0], outputs)
            self.advance(self.scores + changes, stage.threshold)


def _outputs_of(stages: Sequence[Stage], batch: Batch) -> Iterator[Array]:
    for start in range(0, len(stages), _WEAKS_AT_ONCE):
        yield from evaluator_of([s.weaks[0] for s in stages[start : start + _WEAKS_AT_ONCE]])(batch)
