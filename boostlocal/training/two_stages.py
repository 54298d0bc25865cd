"""Builds a model with a second stage: cascades that propose, then looks that decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes
from boostlocal.detection.detections import Detections
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.second_stage import SecondStageRunner
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model, SecondStage
from boostlocal.parallel.threads import map_threads
from boostlocal.training import held_out
from boostlocal.training.augment import Augmentation
from boostlocal.training.look_photos import photos_to_learn_from
from boostlocal.training.plan import USUAL_TILT, TrainingPlan
from boostlocal.training.progress import Progress
from boostlocal.training.proposals import Proposals, Proposer, training_proposals
from boostlocal.training.second_stage import symmetry
from boostlocal.training.second_stage.calibration import calibrated, with_few_false_alarms
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.overlaps import suppression_for
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.schedule import CASCADE_WEIGHT, schedule_for
from boostlocal.training.second_stage.trainer import SecondStageTrainer
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget

_MOST_PROPOSALS, _USUAL_SAMPLES = 60_000, 8000  # With more samples, the limit grows in proportion.
_PROBE_SAMPLES = 1000, 5000  # The fewest and the most for a look that tests an augmentation.
_SECONDS_OF_A_HURRY = 15  # With less of the time budget left, work is cut to its minimum.
_FEW_PHOTOS = 500  # With more, the held-out ones add little.
_PHOTOS_FOR_A_RATE = 2000  # False alarms are rare, so counting them takes many photos.


@dataclass(frozen=True)
class TwoStages:
    """Adds a second stage to finished cascades."""

    plan: TrainingPlan
    settings: Settings
    threads: int
    budget: TimeBudget
    progress: Progress

    def train(
        self, proposer: Proposer, share: float
    ) -> tuple[Model, Augmentation, held_out.Outcome]:
        """The model, how its samples were augmented, and how it does on the held-out photos."""
        plan, settings, scan = self.plan, self.settings, self.plan.augmentation.scan
        samples = settings.samples or _USUAL_SAMPLES
        growth = max(samples / _USUAL_SAMPLES, 1)
        learnt = photos_to_learn_from(plan, growth)
        photos = [*learnt, *plan.held_out[: held_out.MOST_PHOTOS]]
        is_held_out = np.arange(len(photos)) >= len(learnt)
        sampler = Sampler(photos, plan.labels, plan.images, self.threads)
        use_size = settings.use_size and not plan.has_crops
        looks = LookTrainer(
            sampler, *settings.look_plugins(), plan.augmentation, use_size, settings.look_effort
        )

        self.progress.begin("Proposals", 0.1 * share)
        proposals = self._proposals(proposer, photos, int(growth * _MOST_PROPOSALS))
        looks = self._with_safe_augmentation(looks, proposals, is_held_out)

        plans = schedule_for(
            settings.looks, looks.feature_types, settings.strictness, settings.look_context
        )
        trainer = SecondStageTrainer(
            looks,
            plans,
            is_held_out,
            samples,
            settings.seed,
            self.progress,
            self.budget.seconds_left,
        )
        first, *others = proposer.cascades
        shape = None if others else np.array(first.box[2:]) / np.sqrt(np.prod(first.box[2:]))
        groups, overlap = suppression_for(photos, plan.labels)
        again = 0.35 * share * (settings.look_rounds - 1)
        stage = SecondStage(
            plan.labels,
            groups,
            tuple(trainer.train(proposals, shape, 0.85 * share - again)),
            (CASCADE_WEIGHT, *(look.weight for look in plans)),
            0.0,
            overlap,
            size_slack=settings.size_slack,
        )

        def extended(stage: SecondStage, among: Array) -> SecondStage:
            if settings.look_rounds == 1 or self.budget.is_over():
                return stage
            return replace(stage, looks=tuple(trainer.extend(stage.looks, among, again)))

        # Few photos are all needed, so the held-out ones first measure a half-trained model.
        # But a limit on false alarms must be set on the finished one.
        needs_all = is_held_out.any() and len(photos) <= _FEW_PHOTOS and not settings.false_alarms
        if not needs_all:
            stage = extended(stage, ~is_held_out)

        self.progress.begin("Held-out photos", 0.05 * share)
        stage, outcome = self._calibrated(proposer.cascades, stage)
        if needs_all:
            stage = extended(stage, np.ones_like(is_held_out))
        model = Model(
            proposer.cascades, scan, second_stage=stage, colour_needs=outcome.colour_needs
        )
        return (
            model,
            looks.augmentation,
            outcome._replace(was_cut_short=trainer.was_cut_short, proposed=proposer.recall),
        )

    def _proposals(self, proposer: Proposer, photos: Sequence[Photo], limit: int) -> Proposals:
        """Best first: at most `limit` in whole photos, and as many in crops."""
        scan, images = self.plan.augmentation.scan, self.plan.images
        found = training_proposals(proposer, photos, scan, images, self.threads, self._in_a_hurry())
        # Crops score high, and would push the photos' false boxes out of one shared limit.
        in_crops = np.array([photo.is_crop for photo in photos])[found.photos]
        found = Proposals.joined([found.take(in_crops == kind).best(limit) for kind in (0, 1)])
        return found.best(len(found.scores))

    def _calibrated(
        self, cascades: Sequence[Cascade], stage: SecondStage
    ) -> tuple[SecondStage, held_out.Outcome]:
        """The stage with the weights that the held-out photos give it, and how it does on them."""
        plan, rate = self.plan, self.settings.false_alarms
        scenes = held_out.scenes_of(plan, _PHOTOS_FOR_A_RATE if rate else held_out.MOST_PHOTOS)
        scanners = [Scanner(cascade, plan.augmentation.scan) for cascade in cascades]
        examine = partial(SecondStageRunner(stage).candidates, scanners)
        found = map_threads(lambda photo: examine(*plan.images.read(photo)), scenes, self.threads)
        stage = calibrated(stage, found, scenes)
        if rate:
            area = sum(one[0].size / factor**2 for one, factor in map(plan.images.read, scenes))
            stage = with_few_false_alarms(stage, found, scenes, held_out.allowed_in(area, rate))
        decide = SecondStageRunner(stage).decide

        def detect(channels: Bytes, factor: float) -> Detections:
            return decide(examine(channels, factor))

        decided = list(map(decide, found))
        return stage, held_out.measure(detect, decided, scenes, plan, self.threads, self.budget)

    def _in_a_hurry(self) -> bool:
        return self.budget.seconds_left() < _SECONDS_OF_A_HURRY

    def _with_safe_augmentation(
        self, looks: LookTrainer, proposals: Proposals, is_held_out: Array
    ) -> LookTrainer:
        """A cascade only proposes, so flips do it no harm. Looks must tell the flips apart."""
        chosen, changes = looks.augmentation, list[dict[str, Any]]()
        if self.settings.mirror is None:
            chosen, changes = replace(chosen, mirror=False), [{"mirror": True}]
        if self.settings.tilt is None and chosen.tilt >= 180:
            chosen, changes = replace(chosen, tilt=USUAL_TILT), [*changes, {"tilt": 180.0}]
        if changes:
            pools, rng = looks.sampler.split(proposals), np.random.default_rng(self.settings.seed)
            count = min(max(self.settings.samples or 0, _PROBE_SAMPLES[0]), _PROBE_SAMPLES[1])
            count = _PROBE_SAMPLES[0] if self._in_a_hurry() else count
            tried = replace(looks, augmentation=chosen)
            chosen = symmetry.safe_augmentation(tried, changes, pools, is_held_out, count, rng)
        angles = " (objects lie at any angle)" * (chosen.tilt >= 180)
        self.progress.say(f"Chosen: mirror={chosen.mirror}, tilt={chosen.tilt:g}{angles}")
        return replace(looks, augmentation=chosen)
