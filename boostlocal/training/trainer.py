"""Carries out a training plan: one cascade after another, with progress and checkpoints."""

import sys
import time
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from tqdm import tqdm

from boostlocal.boosting import Method
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model
from boostlocal.parallel.workers import Workers
from boostlocal.training import calibration
from boostlocal.training.cascade import CascadeTrainer, TrainingState
from boostlocal.training.checkpoints import Checkpoint
from boostlocal.training.mining import Miner
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.positives import Positives
from boostlocal.training.schedule import is_binary
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget
from boostlocal.training.views import View

_SECONDS_BETWEEN_CHECKPOINTS = 2.0
_CROPS_FOR_EACH_BACKGROUND = 0.25
_FEW_STEPS, _MANY_STEPS = 400, 800
_MANY_EXAMPLES = 100


@dataclass(frozen=True)
class Trainer:
    plan: TrainingPlan
    settings: Settings
    method: Method
    workers: Workers
    threads: int
    budget: TimeBudget
    checkpoint: Checkpoint | None
    progress: bool

    def train(self) -> Model:
        plan = self.plan
        cascades, state = self.checkpoint.restore() if self.checkpoint else ([], None)
        if self.checkpoint and state:
            self._say(f"Resuming from {self.checkpoint.path}, at step {len(state.stages)}")
        if plan.split:
            self._say(f"The data comes in splits; using {plan.split!r}")
        if crops := sum(photo.is_crop for photo in (*plan.photos, *plan.held_out)):
            self._say(f"{crops} images have no labels, and count as crops of the object")
        self._say(
            f"Images: {len(set(plan.photos))} to learn from, {len(plan.held_out)} held out. "
            f"Chosen: colour={plan.images.colour}, mirror={plan.augmentation.mirror}, "
            f"tilt={plan.augmentation.tilt:g}, views={len(plan.views)}"
        )
        for view in plan.views[len(cascades) :]:
            cascades.append(self._train_view(view, cascades, state))
            state = None
        model = Model(tuple(cascades), plan.augmentation.scan, training=self._record())
        model = calibration.calibrated(model, plan, self.settings, self.threads, self.budget)
        refined = any(cascade.refiner is not None for cascade in model.cascades)
        self._say(f"Chosen: refine={refined}, threshold={model.threshold:g}")
        return model

    def _train_view(
        self, view: View, finished: list[Cascade], state: TrainingState | None
    ) -> Cascade:
        trainer = self._cascade_trainer(view, len(finished))
        self._say(
            f"{view.label}: {len(trainer.positives)} examples. Chosen: "
            f"window={view.window[0]}x{view.window[1]} around a box of "
            f"{view.box[2]:.0f}x{view.box[3]:.0f}, min_size={view.min_size:.0f}, "
            f"samples={trainer.samples}, steps={trainer.steps} at most"
        )
        saved_at = time.monotonic()
        bar = tqdm(
            total=trainer.steps,
            desc=view.label,
            unit="step",
            disable=not self.progress,
            mininterval=0.1 if sys.stderr.isatty() else 5,  # A log needs few lines.
        )
        try:
            for state in trainer.train(state):  # noqa: B020
                bar.set_postfix_str(f"false windows {state.rate:.0e}", refresh=False)
                bar.update(len(state.stages) - bar.n)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(finished, view, state)
                    saved_at = time.monotonic()
            bar.total = bar.n
        finally:
            bar.close()
            self._save(finished, view, state)
        assert state is not None
        stages = trainer.finished(state)
        plain = trainer.positives.plain(500)
        halo, (width, height) = self.method.halo, view.window
        portrait = plain[:, :, halo : halo + height, halo : halo + width].mean(axis=0)
        return replace(
            view.cascade(stages),
            floor=stages[-1].threshold,
            portrait=np.rint(portrait).astype(np.uint8),
        )

    def _cascade_trainer(self, view: View, number: int) -> CascadeTrainer:
        plan, settings, halo = self.plan, self.settings, self.method.halo
        out_of_time = self.budget.share(len(plan.views) - number)
        positives = Positives(plan.photos, view, halo, plan.images, self.threads)
        held_out = positives  # All that can be done when one photo holds every example.
        if any(len(view.boxes_in(photo)) for photo in plan.held_out):
            held_out = Positives(plan.held_out, view, halo, plan.images, self.threads)
        miner = Miner(self._backgrounds(), plan.images, halo, self.workers, (settings.seed, number))
        binary = all(map(is_binary, self.method.feature_types))
        return CascadeTrainer(
            view,
            settings,
            self.method,
            plan.augmentation,
            positives,
            held_out,
            miner,
            settings.steps
            or (_MANY_STEPS if binary and len(positives) >= _MANY_EXAMPLES else _FEW_STEPS),
            settings.samples or int(np.clip(20 * len(positives), 4000, 12_000)),
            self.threads,
            out_of_time,
        )

    def _backgrounds(self) -> list[Photo]:
        """Every photo, and some crops: a part of an object is a hard negative too."""
        photos = [photo for photo in self.plan.photos if photo.is_complete]
        crops = [photo for photo in photos if photo.is_crop]
        unused = set(crops[int(_CROPS_FOR_EACH_BACKGROUND * (len(photos) - len(crops))) :])
        kept = [photo for photo in photos if photo not in unused]
        return [kept[i] for i in np.random.default_rng(self.settings.seed).permutation(len(kept))]

    def _save(self, finished: list[Cascade], view: View, state: TrainingState | None) -> None:
        if self.checkpoint and state and state.stages:
            self.checkpoint.save([*finished, view.cascade(state.stages)], state)

    def _record(self) -> dict[str, object]:
        """The settings, as they were chosen. It names no file, so a model can be shared."""
        plan = self.plan
        chosen = {
            "colour": plan.images.colour,
            "mirror": plan.augmentation.mirror,
            "tilt": plan.augmentation.tilt,
            "images": len(plan.photos) + len(plan.held_out),
        }
        return msgspec.json.decode(msgspec.json.encode(self.settings)) | chosen

    def _say(self, message: str) -> None:
        if self.progress:
            print(message, file=sys.stderr)
