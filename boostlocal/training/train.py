"""The one call from labelled images to a detector."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from boostlocal.core.threads import thread_count
from boostlocal.detection.detector import Detector
from boostlocal.detection.workers import Workers
from boostlocal.io.atomic import PathLike
from boostlocal.io.dataset import Dataset, as_backgrounds, as_dataset
from boostlocal.io.images import ImageLike
from boostlocal.training.checkpoints import Checkpoint
from boostlocal.training.clock import Clock
from boostlocal.training.design import design_for
from boostlocal.training.presets import DEFAULT_PRESET
from boostlocal.training.run import Run
from boostlocal.training.settings import Settings


def train(
    data: Dataset | PathLike | Iterable[ImageLike],
    *,
    label: str | Sequence[str] | None = None,
    negatives: PathLike | Iterable[ImageLike] | None = None,
    corrections: Dataset | PathLike | None = None,
    images: PathLike | None = None,
    preset: str = DEFAULT_PRESET,
    time_budget: float | None = None,
    checkpoint: PathLike | None = None,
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
    negatives
        Images without the object: folders, files, lists of files, or arrays. Crops need them.
    corrections
        More labelled images, on which an earlier detector made mistakes. They replace the same
        images in `data`, are never held out, and count for more.
    images
        The folder of images, if it is not near the labels.
    preset
        "fast", "balanced" or "accurate".
    time_budget
        Seconds after which the best model so far is finished and returned.
    checkpoint
        A file that keeps the work as it goes. A stopped run resumes from it, and a finished run
        deletes it.
    n_threads, scheduler
        Threads to use, and the address of a Dask scheduler for mining. Neither changes the model.
    progress
        Show what was chosen, and a progress bar, on standard error.
    **settings
        `features`, `seed` and the rest of docs/training.md.
    """
    clock = Clock(time_budget)
    chosen, threads = Settings.chosen(preset, settings), thread_count(n_threads)
    method = chosen.method()
    asked = [label] if isinstance(label, str) else list(dict.fromkeys(label or ()))
    dataset = as_dataset(data, ["train"], images)
    if corrections is not None:
        corrected = as_dataset(corrections, [], images)
        marked = tuple(replace(photo, is_correction=True) for photo in corrected)
        dataset += replace(corrected, photos=marked)
    if len(asked) == 1:
        dataset = dataset.renamed(asked[0])
    labels = dataset.labels_named(asked)
    if negatives is not None:
        dataset = as_backgrounds(negatives) + dataset  # An image with labels keeps them.
    dataset.require_images()
    design = design_for(dataset, labels, chosen, method)
    keeper = None
    if checkpoint is not None:
        keeper = Checkpoint(checkpoint, dataset, labels, chosen)
    with Workers(threads, scheduler) as workers:
        model = Run(design, chosen, method, workers, threads, clock, keeper, progress).finish()
    if checkpoint is not None and os.path.exists(checkpoint):
        os.remove(checkpoint)
    return Detector(model)
