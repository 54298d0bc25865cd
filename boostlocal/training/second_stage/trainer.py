"""Trains the looks one after another, each on the boxes that the one before has moved."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Floats
from boostlocal.detection.looks import LookRunner, last_octave
from boostlocal.detection.second_stage import sigmoid
from boostlocal.model import Look, output_counts
from boostlocal.parallel.threads import map_threads
from boostlocal.training.progress import Progress
from boostlocal.training.proposals import Proposals
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.samples import by_photo
from boostlocal.training.second_stage.schedule import LookPlan

_BOXES_TO_CHOOSE_FEATURES = 600
_FEWEST_SAMPLES, _MOST_SAMPLES = 1500, 1_500_000
_PROPOSALS_IN_A_HURRY = 8000
_EASY_WEIGHT = 0.02  # Keeps boxes that the last look was sure about among the samples.


@dataclass
class SecondStageTrainer:
    """`held_out` marks the sampler's photos that `train` leaves out."""

    trainer: LookTrainer
    plans: Sequence[LookPlan]
    held_out: Array
    samples: int
    seed: int
    progress: Progress
    seconds_left: Callable[[], float]
    was_cut_short: bool = False
    _pools: list[tuple[Proposals, Proposals]] = field(default_factory=list)
    _seconds_for_a_sample: float = 0.0

    def train(self, proposals: Proposals, shape: Floats | None, share: float) -> list[Look]:
        """`proposals` come best first, and may all have one `shape`. `share` is of the progress."""
        sampler, looks = self.trainer.sampler, []
        count = len(proposals.scores)
        # Samples are drawn in proportion to their scores, which here fall with the rank.
        proposals = proposals._replace(scores=1 / (np.arange(count) + count / 8))
        for number, plan in enumerate(self.plans):
            self.progress.begin(f"Look {number + 1}", share * _work([plan]) / _work(self.plans))
            on_objects, others = sampler.split(proposals)
            if number:  # A later look will see only the boxes that the earlier ones like.
                others = others.best(int(plan.shares[1] * self._wanted(number)))
                proposals = Proposals.joined([on_objects, others])
            self._pools.append(
                (on_objects._replace(scores=sampler.weights[on_objects.photos]), others)
            )
            rng, is_last = self._rng(0, number), number == len(self.plans) - 1
            outputs = output_counts(len(self.plans), len(sampler.labels))[number]
            few = sampler.choose(
                plan, _BOXES_TO_CHOOSE_FEATURES, self._pools[number], ~self.held_out, None, rng
            )
            look = self.trainer.untrained(plan, few, outputs, rng)
            looks.append(
                self._boosted(look, number, ~self.held_out, None if number else shape, rng)
            )
            if not is_last:
                self.progress.reach(0.85)
                if self.was_cut_short:
                    proposals = proposals.best(_PROPOSALS_IN_A_HURRY)
                proposals = self._moved(looks[-1], proposals)
        return looks

    def extend(self, looks: Sequence[Look], among: Array, share: float) -> list[Look]:
        """Boost all but a cheap first look further, on fresh samples from the marked photos."""
        first, extended = int(len(looks) > 1), list(looks)
        for number, look in list(enumerate(looks))[first:]:
            if self.was_cut_short:  # A round on few samples would only dilute the first one.
                break
            work = _work([self.plans[number]]) / _work(self.plans[first:])
            self.progress.begin(f"Look {number + 1} again", share * work)
            if number:  # Bootstrapping: the background that still fools this look counts more.
                on_objects, others = self._pools[number]
                scores = others.scores + self._moved(look, others).scores
                self._pools[number] = on_objects, others._replace(scores=scores)
            extended[number] = self._boosted(look, number, among, None, self._rng(1, number))
        return extended

    def _boosted(
        self, look: Look, number: int, among: Array, shape: Floats | None, rng: np.random.Generator
    ) -> Look:
        plan, started = self.plans[number], time.monotonic()
        count = self._affordable(number)
        boxes = self.trainer.sampler.choose(plan, count, self._pools[number], among, shape, rng)
        # The cascade's boxes may reach beyond the image, but a look's are clipped to it.
        inputs, targets = self.trainer.describe(look, boxes, rng, clip=number > 0)
        self.progress.reach(0.4)
        look = self.trainer.boosted(look, plan, inputs, targets, rng)
        self._seconds_for_a_sample = (time.monotonic() - started) / count
        return look

    def _wanted(self, number: int) -> int:
        asked = self.plans[number].samples * self.samples
        return int(np.clip(asked, _FEWEST_SAMPLES, _MOST_SAMPLES))

    def _affordable(self, number: int) -> int:
        """How many samples a look gets: all that its plan asks for, unless time is short."""
        wanted = self._wanted(number)
        # Before any look has been timed, assume a slow machine.
        guess = 3e-4 * max(self.trainer.effort, 1)
        cost = (2 * self._seconds_for_a_sample or guess) * self.plans[number].slowness
        affordable = self.seconds_left() / (len(self.plans) - number + 0.5) / cost
        self.was_cut_short |= affordable < wanted
        return int(np.clip(affordable, _FEWEST_SAMPLES, wanted))

    def _moved(self, look: Look, proposals: Proposals) -> Proposals:
        """The boxes as the look corrects them. Those that it likes are drawn more often."""
        sampler, runner = self.trainer.sampler, LookRunner(look)
        xyxy, scores = proposals.xyxy.copy(), proposals.scores.copy()

        def move(job: tuple[int, Array]) -> None:
            (channels, factor), rows = sampler.images.read(sampler.photos[job[0]]), job[1]
            octaves = pixels.octaves_of(channels, last_octave(channels))
            xyxy[rows], outputs = runner.run_once(octaves, xyxy[rows], factor)
            scores[rows] = np.sqrt(sigmoid(outputs[:, 0])) + _EASY_WEIGHT

        map_threads(move, by_photo(proposals.photos), sampler.threads)
        return Proposals(proposals.photos, xyxy, scores)

    def _rng(self, *place: int) -> np.random.Generator:
        return np.random.default_rng((self.seed, 2**32 - 3, *place))


def _work(plans: Sequence[LookPlan]) -> float:
    """Roughly in proportion to the time that these looks take to train."""
    return sum(one.samples * one.side * (one.feature_types or 2) * one.slowness for one in plans)
