"""Carries a design out: one cascade after another, with progress and checkpoints."""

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
from boostlocal.training.checkpoints import Checkpoint
from boostlocal.training.clock import Clock
from boostlocal.training.design import Design
from boostlocal.training.growth import Grower, Growth, is_binary
from boostlocal.training.mining import Miner
from boostlocal.training.positives import Positives
from boostlocal.training.settings import Settings
from boostlocal.training.views import View

_SECONDS_BETWEEN_CHECKPOINTS = 2.0
_CROPS_FOR_EACH_BACKGROUND = 0.25
_FEW_STEPS, _MANY_STEPS = 400, 800
_MANY_EXAMPLES = 100


@dataclass(frozen=True)
class Run:
    design: Design
    settings: Settings
    method: Method
    workers: Workers
    threads: int
    clock: Clock
    checkpoint: Checkpoint | None
    progress: bool

    def finish(self) -> Model:
        design = self.design
        cascades, growth = self.checkpoint.restore() if self.checkpoint else ([], None)
        if self.checkpoint and growth:
            self._say(f"Resuming from {self.checkpoint.path}, at step {len(growth.stages)}")
        if design.split:
            self._say(f"The data comes in splits; using {design.split!r}")
        if crops := sum(photo.is_crop for photo in (*design.photos, *design.held_out)):
            self._say(f"{crops} images have no labels, and count as crops of the object")
        self._say(
            f"Images: {len(set(design.photos))} to learn from, {len(design.held_out)} held out. "
            f"Chosen: colour={design.library.colour}, mirror={design.variety.mirror}, "
            f"tilt={design.variety.tilt:g}, views={len(design.views)}"
        )
        for view in design.views[len(cascades) :]:
            cascades.append(self._train_view(view, cascades, growth))
            growth = None
        model = Model(tuple(cascades), design.variety.scan, training=self._record())
        model = calibration.calibrated(model, design, self.settings, self.threads, self.clock)
        refined = any(cascade.refiner is not None for cascade in model.cascades)
        self._say(f"Chosen: refine={refined}, threshold={model.threshold:g}")
        return model

    def _train_view(self, view: View, finished: list[Cascade], growth: Growth | None) -> Cascade:
        grower = self._grower(view, len(finished))
        self._say(
            f"{view.label}: {len(grower.positives)} examples. Chosen: "
            f"window={view.window[0]}x{view.window[1]} around a box of "
            f"{view.box[2]:.0f}x{view.box[3]:.0f}, min_size={view.min_size:.0f}, "
            f"samples={grower.samples}, steps={grower.steps} at most"
        )
        saved_at = time.monotonic()
        bar = tqdm(
            total=grower.steps,
            desc=view.label,
            unit="step",
            disable=not self.progress,
            mininterval=0.1 if sys.stderr.isatty() else 5,  # A log needs few lines.
        )
        try:
            for growth in grower.grow(growth):  # noqa: B020
                bar.set_postfix_str(f"false windows {growth.rate:.0e}", refresh=False)
                bar.update(len(growth.stages) - bar.n)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(finished, view, growth)
                    saved_at = time.monotonic()
            bar.total = bar.n
        finally:
            bar.close()
            self._save(finished, view, growth)
        assert growth is not None
        stages = grower.finished(growth)
        plain = grower.positives.plain(500)
        halo, (width, height) = self.method.halo, view.window
        portrait = plain[:, :, halo : halo + height, halo : halo + width].mean(axis=0)
        return replace(
            view.cascade(stages),
            floor=stages[-1].threshold,
            portrait=np.rint(portrait).astype(np.uint8),
        )

    def _grower(self, view: View, number: int) -> Grower:
        design, settings, halo = self.design, self.settings, self.method.halo
        late = self.clock.share(len(design.views) - number)
        positives = Positives(design.photos, view, halo, design.library, self.threads)
        held_out = positives  # All that can be done when one photo holds every example.
        if any(len(view.boxes_in(photo)) for photo in design.held_out):
            held_out = Positives(design.held_out, view, halo, design.library, self.threads)
        miner = Miner(
            self._backgrounds(), design.library, halo, self.workers, (settings.seed, number)
        )
        binary = all(map(is_binary, self.method.feature_types))
        return Grower(
            view,
            settings,
            self.method,
            design.variety,
            positives,
            held_out,
            miner,
            settings.steps
            or (_MANY_STEPS if binary and len(positives) >= _MANY_EXAMPLES else _FEW_STEPS),
            settings.samples or int(np.clip(20 * len(positives), 4000, 12_000)),
            self.threads,
            late,
        )

    def _backgrounds(self) -> list[Photo]:
        """Every photo, and some crops: a part of an object is a hard negative too."""
        photos = [photo for photo in self.design.photos if photo.is_complete]
        crops = [photo for photo in photos if photo.is_crop]
        unused = set(crops[int(_CROPS_FOR_EACH_BACKGROUND * (len(photos) - len(crops))) :])
        kept = [photo for photo in photos if photo not in unused]
        return [kept[i] for i in np.random.default_rng(self.settings.seed).permutation(len(kept))]

    def _save(self, finished: list[Cascade], view: View, growth: Growth | None) -> None:
        if self.checkpoint and growth and growth.stages:
            self.checkpoint.save([*finished, view.cascade(growth.stages)], growth)

    def _record(self) -> dict[str, object]:
        """The settings, as they were chosen. It names no file, so a model can be shared."""
        design = self.design
        chosen = {
            "colour": design.library.colour,
            "mirror": design.variety.mirror,
            "tilt": design.variety.tilt,
            "images": len(design.photos) + len(design.held_out),
        }
        return msgspec.json.decode(msgspec.json.encode(self.settings)) | chosen

    def _say(self, message: str) -> None:
        if self.progress:
            print(message, file=sys.stderr)
