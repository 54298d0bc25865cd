"""The one call from labelled images to a detector."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from boostlocal.detection.detector import Detector
from boostlocal.io.atomic import PathLike, check_writable
from boostlocal.io.dataset import Dataset, as_backgrounds, as_dataset
from boostlocal.io.images import ImageLike
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError
from boostlocal.parallel.threads import thread_count
from boostlocal.parallel.workers import Workers
from boostlocal.training import held_out
from boostlocal.training.checkpoints import Checkpoint
from boostlocal.training.plan import plan_for
from boostlocal.training.presets import DEFAULT_PRESET
from boostlocal.training.progress import Progress
from boostlocal.training.selection import has_only_crops
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget
from boostlocal.training.trainer import Trainer


def train(
    data: Dataset | PathLike | Iterable[ImageLike],
    *,
    label: str | Sequence[str] | None = None,
    one_label: str | None = None,
    negatives: PathLike | Iterable[ImageLike] | None = None,
    corrections: Dataset | PathLike | None = None,
    images: PathLike | None = None,
    preset: str = DEFAULT_PRESET,
    time_budget: float | None = None,
    checkpoint: PathLike | None = None,
    output: PathLike | None = None,
    n_threads: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Detector:
    """Train a detector. What is not set is worked out from the data.

    Parameters
    ----------
    data
        A `Dataset`, a path that `Dataset.read` understands, or crops of the object. Of data that
        comes in splits, only the training split is used.
    label
        The label or labels to detect; by default all. For crops, their name.
    one_label
        Give this name to every box, so that the model only finds objects. With `label`, the
        chosen labels are merged and the others are background.
    negatives
        Images without the object: folders, files, lists of files, or arrays. Crops need them.
    corrections
        More labelled images, on which an earlier detector made mistakes. They replace the same
        images in `data`, are never held out, and count for more.
    images
        The folder of images, if it is not near the labels.
    preset
        "fast", "balanced", "accurate", or "pretrained", which needs the extra of that name.
    time_budget
        Seconds after which the best model so far is finished and returned.
    checkpoint
        A file that keeps the work as it goes. A stopped run resumes from it, and a finished run
        deletes it.
    output
        Save the model here, before the checkpoint is deleted.
    n_threads, scheduler
        Threads to use, and the address of a Dask scheduler for mining. Neither changes the model.
    progress
        Show what was chosen, a progress bar and the held-out figures, on standard error.
    **settings
        `features`, `seed` and the rest of docs/training.md.
    """
    budget = TimeBudget(time_budget)
    if output is not None:
        check_writable(output)
    threads = thread_count(n_threads)
    Settings.chosen(preset, settings)  # Refuses bad settings before any data is read.
    asked = [label] if isinstance(label, str) else list(dict.fromkeys(label or ()))
    dataset = as_dataset(data, "train", images)
    if len(asked) == 1 and dataset.labels == (DEFAULT_LABEL,):
        dataset = dataset.spelled_like([str(asked[0])])
    labels = dataset.labels_named(asked)
    if corrections is not None:
        dataset += _corrections(corrections, images, labels)
        labels = dataset.labels_named(asked)
    if one_label is not None:
        dataset = dataset.with_only(labels).with_one_label(one_label)
        labels = dataset.labels
    if negatives is not None:
        # A labelled photo keeps its labels, but a negative in the folder of crops is no crop.
        crops, labelled = (
            replace(dataset, photos=tuple(p for p in dataset if p.is_crop == wanted))
            for wanted in (True, False)
        )
        backgrounds = as_backgrounds(negatives, images)
        dataset = backgrounds + crops.without(backgrounds) + labelled
    dataset.require_images()
    chosen = Settings.chosen(preset, settings, has_only_crops(dataset.photos, labels))
    method = chosen.method()
    saved = None if checkpoint is None else Checkpoint(checkpoint, dataset, labels, chosen)
    # Our own threads share the work out. BLAS's would compete with them, and could change a sum.
    with threadpool_limits(1, "blas"), Workers(threads, scheduler) as workers:
        plan = plan_for(dataset, labels, chosen, method, threads, budget.seconds_left())
        with Progress(progress) as shown:
            trainer = Trainer(plan, chosen, method, workers, threads, budget, saved, shown)
            model, outcome = trainer.train()
    if outcome.figures:
        shown.say(held_out.table(outcome))
    detector = Detector(model)
    if output is not None:
        detector.save(output)
    if checkpoint is not None:
        Path(checkpoint).unlink(missing_ok=True)
    held_out.warn_if_poor(outcome, plan, chosen)
    return detector


def _corrections(
    source: Dataset | PathLike, images: PathLike | None, labels: Sequence[str]
) -> Dataset:
    """Their own paths come first, as `images` may hold other photos of the same names."""
    corrected = as_dataset(source, None, None)
    if images is not None and corrected.missing_images():
        corrected = as_dataset(source, None, images)
    corrected = corrected.spelled_like(labels)
    if DEFAULT_LABEL in corrected.labels and DEFAULT_LABEL not in labels:
        raise DatasetError(f"a corrected box has no label; give it one of: {', '.join(labels)}")
    return replace(corrected, photos=tuple(replace(p, is_correction=True) for p in corrected))
