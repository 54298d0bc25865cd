"""Carries out a training plan: the cascades, with checkpoints, and then what follows them."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec
import numpy as np

from boostlocal.boosting import Method
from boostlocal.core.boxes import sides
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model
from boostlocal.parallel.workers import Workers
from boostlocal.training import calibration, held_out
from boostlocal.training.augment import Augmentation
from boostlocal.training.cascade import CascadeTrainer, TrainingState
from boostlocal.training.checkpoints import Checkpoint
from boostlocal.training.mining import Miner
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.positives import Positives
from boostlocal.training.progress import Progress
from boostlocal.training.proposals import Proposer, proposer_of
from boostlocal.training.schedule import is_binary
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget
from boostlocal.training.two_stages import TwoStages
from boostlocal.training.views import View, boxes_of

_SECONDS_BETWEEN_CHECKPOINTS = 2.0
_CROPS_FOR_EACH_BACKGROUND = 0.25
_FEW_STEPS, _MANY_STEPS = 400, 800
_MANY_EXAMPLES = 100
# Of the whole run's time: for cascades alone, and for those before a second stage.
_CASCADE_SHARE, _PROPOSER_SHARE = 0.85, 0.25
_ENOUGH_RECALL, _RECALL_THAT_PAYS = 0.9, 0.04


@dataclass
class Trainer:
    plan: TrainingPlan
    settings: Settings
    method: Method
    workers: Workers
    threads: int
    budget: TimeBudget
    checkpoint: Checkpoint | None
    progress: Progress
    _finished: list[Cascade] = field(default_factory=list)
    _state: TrainingState | None = None
    _was_cut_short: bool = False
    _ran_dry: bool = False

    def train(self) -> tuple[Model, held_out.Outcome]:
        plan, settings = self.plan, self.settings
        if self.checkpoint:
            self._finished, self._state = self.checkpoint.restore()
        self._introduce()
        if settings.looks:
            proposer = self._proposer()
            both = TwoStages(plan, settings, self.threads, self.budget, self.progress)
            model, augmentation, outcome = both.train(proposer, 1 - _PROPOSER_SHARE)
        else:
            for number, view in enumerate(plan.views):
                self._cascade(view, number, _CASCADE_SHARE, len(plan.views))
            self.progress.begin("Held-out photos", 1 - _CASCADE_SHARE)
            model, augmentation = (
                Model(tuple(self._finished), plan.augmentation.scan),
                plan.augmentation,
            )
            model, outcome = calibration.calibrated(
                model, plan, settings, self.threads, self.budget
            )
            refined = any(cascade.refiner is not None for cascade in model.cascades)
            self.progress.say(f"Chosen: refine={refined}")
        model = replace(
            model,
            cascades=calibration.with_survival(model, plan, self.budget),
            threshold=1.0 if settings.threshold is None else settings.threshold,
            training=self._record(augmentation),
        )
        cut_short = outcome.was_cut_short or self._was_cut_short
        return model, outcome._replace(
            was_cut_short=cut_short, ran_out_of_backgrounds=self._ran_dry
        )

    def _introduce(self) -> None:
        plan, say = self.plan, self.progress.say
        if self.checkpoint and self._state:
            say(f"Resuming from {self.checkpoint.path}, at step {len(self._state.stages)}")
        if plan.split:
            say(f"The data comes in splits; using {plan.split!r}")
        if crops := sum(photo.is_crop for photo in (*plan.photos, *plan.held_out)):
            say(f"{crops} images count as crops: each is taken for one object")
        shorter = sides(np.vstack([boxes_of(photo, plan.labels) for photo in plan.photos])).min(1)
        least, most = f"{shorter.min():.0f}", f"{shorter.max():.0f}"
        sizes = f"of {least}" if least == most else f"from {least} to {most}"
        say(
            f"Images: {len(set(plan.photos))} to learn from, {len(plan.held_out)} held out. "
            f"Objects to learn from: {len(shorter)}, {sizes} pixels"
        )
        flips = f"mirror={plan.augmentation.mirror}, tilt={plan.augmentation.tilt:g}"
        looks = self.settings.looks
        say(f"Chosen: colour={plan.images.colour}, {f'looks={looks}' if looks else flips}")

    def _proposer(self) -> Proposer:
        """One cascade for all labels, or one for each view if those propose more objects."""
        plan, first = self.plan, len(self.plan.views)
        photos = [
            *held_out.scenes_of(plan),
            *(p for p in plan.photos if len(p.xyxy) and not p.is_crop),
        ]

        def trained(views: tuple[View, ...], start: int, share: float) -> Proposer:
            numbered = list(enumerate(views, start))
            trainers = [self._cascade(view, n, share, start + len(views)) for n, view in numbered]
            cascades = self._finished[start : start + len(views)]
            outputs = [
                t.held_out_outputs(c.stages) for t, c in zip(trainers, cascades, strict=True)
            ]
            scan, factor = plan.augmentation.scan, self.settings.proposals
            return proposer_of(
                cascades, outputs, photos, plan.labels, scan, plan.images, self.threads, factor
            )

        best = trained(plan.views, 0, _PROPOSER_SHARE)
        if plan.spare_views and best.recall < _ENOUGH_RECALL and not self._was_cut_short:
            split = trained(plan.spare_views, first, _PROPOSER_SHARE)
            best = split if split.recall >= best.recall + _RECALL_THAT_PAYS else best
        self.progress.say(
            f"Chosen: views={len(best.cascades)}, which propose {best.recall:.0%} of the objects"
        )
        return best

    def _cascade(self, view: View, number: int, share: float, count: int) -> CascadeTrainer:
        """Train cascade `number` of `count`, unless the checkpoint has it. All take `share`."""
        trainer = self._cascade_trainer(view, number, share / (count - number))
        is_spare = number >= len(self.plan.views)
        self.progress.begin(f"Cascade {number + 1}", 0 if is_spare else share / count)
        if number < len(self._finished):
            return trainer
        self.progress.say(
            f"{'All labels' if len(view.labels) > 1 else view.label}: "
            f"window={view.window[0]}x{view.window[1]} around a box of "
            f"{view.box[2]:.0f}x{view.box[3]:.0f}, min_size={view.min_size:.0f}, "
            f"samples={trainer.samples}, steps={trainer.steps} at most"
        )
        state, self._state, saved_at = self._state, None, time.monotonic()
        try:
            for state in trainer.train(state):  # noqa: B020
                self.progress.reach(len(state.stages) / trainer.steps)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(view, state)
                    saved_at = time.monotonic()
        finally:
            self._save(view, state)
        assert state is not None
        if len(state.stages) < trainer.steps:
            late = trainer.out_of_time()
            self._was_cut_short, self._ran_dry = self._was_cut_short or late, not late
        stages = trainer.finished(state)
        plain = trainer.positives.plain(500)
        halo, (width, height) = self.method.halo, view.window
        portrait = np.rint(plain[:, :, halo : halo + height, halo : halo + width].mean(axis=0))
        cascade = replace(view.cascade(stages), portrait=portrait.astype(np.uint8))
        self._finished.append(replace(cascade, floor=stages[-1].threshold))
        return trainer

    def _cascade_trainer(self, view: View, number: int, share: float) -> CascadeTrainer:
        plan, settings, halo = self.plan, self.settings, self.method.halo
        out_of_time = self.budget.share(share)
        positives = Positives(plan.photos, view, halo, plan.images, self.threads)
        unseen = positives  # All that can be done when one photo holds every example.
        if any(len(view.boxes_in(photo)) for photo in plan.held_out):
            unseen = Positives(plan.held_out, view, halo, plan.images, self.threads)
        miner = Miner(
            self._backgrounds,
            plan.images,
            halo,
            self.workers,
            (settings.seed, number),
            view.labels,
            plan.augmentation.recolours,
        )
        binary = all(map(is_binary, self.method.feature_types))
        return CascadeTrainer(
            view,
            settings,
            self.method,
            plan.augmentation,
            positives,
            unseen,
            miner,
            settings.steps
            or (_MANY_STEPS if binary and len(positives) >= _MANY_EXAMPLES else _FEW_STEPS),
            settings.samples or int(np.clip(20 * len(positives), 4000, 12_000)),
            self.threads,
            out_of_time,
        )

    @cached_property
    def _backgrounds(self) -> list[Photo]:
        """Every photo, and some crops: a part of an object is a hard negative too."""
        photos = [photo for photo in self.plan.photos if photo.is_complete]
        crops = [photo for photo in photos if photo.is_crop]
        unused = set(crops[int(_CROPS_FOR_EACH_BACKGROUND * (len(photos) - len(crops))) :])
        kept = [photo for photo in photos if photo not in unused]
        return [kept[i] for i in np.random.default_rng(self.settings.seed).permutation(len(kept))]

    def _save(self, view: View, state: TrainingState | None) -> None:
        if self.checkpoint and state and state.stages:
            self.checkpoint.save([*self._finished, view.cascade(state.stages)], state)

    def _record(self, augmentation: Augmentation) -> dict[str, object]:
        """The settings, as they were chosen. It names no file, so a model can be shared."""
        plan = self.plan
        chosen = {
            "colour": plan.images.colour,
            "mirror": augmentation.mirror,
            "tilt": augmentation.tilt,
            "use_size": self.settings.use_size and not plan.has_crops,
            "images": len(plan.photos) + len(plan.held_out),
        }
        return msgspec.json.decode(msgspec.json.encode(self.settings)) | chosen
