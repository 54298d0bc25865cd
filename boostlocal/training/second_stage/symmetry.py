"""Measures which flips and turns leave an object the same object."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import centres, sides
from boostlocal.detection.looks import LookRunner, around
from boostlocal.detection.second_stage import sigmoid, softmax
from boostlocal.model import BOX_OUTPUTS, output_counts
from boostlocal.training.augment import Augmentation
from boostlocal.training.proposals import Proposals
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.schedule import SCHEDULES

_PLAN = SCHEDULES[3][0]._replace(context=1.25, shares=(0.0, 0.5), jitter=0.05, ious=(0.3, 0.6))
_MOST_OBJECTS, _FEWEST_OBJECTS = 400, 12
_FOLDS = 4
_UPRIGHT_ACCURACY = 0.73  # Light from one side lets a classifier reach about 0.7 on anything.
# At any angle, even a line's median box is only 2.4 times as long as wide. Thinner boxes lie along
# the axes, and the square window of a cascade for any angle would not propose them.
_THIN = 3.0
_TESTED_OBJECTS, _TESTED_OTHERS = 1000, 2000
_HARM = 0.22  # An augmentation is refused if it costs a label this much of its lead.


def lie_at_any_angle(trainer: LookTrainer, rng: np.random.Generator) -> bool:
    """Whether a classifier fails to tell objects from quarter-turned ones, in unseen photos."""
    objects = trainer.sampler.objects
    objects = objects.take(np.sort(rng.permutation(len(objects.photos))[:_MOST_OBJECTS]))
    if len(objects.photos) < _FEWEST_OBJECTS:
        return False
    if np.median(sides(objects.xyxy).max(axis=1) / sides(objects.xyxy).min(axis=1)) > _THIN:
        return False
    squares = around(centres(objects.xyxy), sides(objects.xyxy).max(axis=1, keepdims=True))
    trainer = replace(trainer, augmentation=replace(trainer.augmentation, strength=0, tilt=0))
    look = trainer.untrained(_PLAN, objects, BOX_OUTPUTS, rng)
    runner = LookRunner(look)

    def describe_turns(crops: Bytes, _: Floats) -> Array:
        turns = [np.rot90(crops, count, (2, 3)) for count in (0, 1, 3)]
        return np.stack([runner.describe(turn, np.ones((len(turn), 2))) for turn in turns], axis=1)

    crop = look.window, look.halo, look.context
    inputs, _ = trainer.sampler.draw(
        objects._replace(xyxy=squares), crop, trainer.augmentation, describe_turns, rng, clip=False
    )
    return _accuracy(inputs) < _UPRIGHT_ACCURACY


def _accuracy(inputs: Bytes) -> float:
    """How well ridge regression tells each object's first form from its others, cross-validated."""
    count, forms = inputs.shape[:2]
    # The objects come in the order of their photos, so a fold holds whole photos, nearly.
    folds = np.repeat(np.arange(count) * _FOLDS // count, forms)
    rows = (inputs - inputs.mean(axis=(0, 1), dtype=np.float32)).reshape(len(folds), -1)
    wanted, gram = np.tile([1.0, *[-1 / (forms - 1)] * (forms - 1)], count), rows @ rows.T
    right = 0.0
    for fold in range(_FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        ridge = gram[np.ix_(seen, seen)] + np.eye(len(seen)) * (10 * gram.diagonal().mean() + 1)
        answers = gram[np.ix_(unseen, seen)] @ np.linalg.solve(ridge, wanted[seen])
        right += np.abs(wanted[unseen])[answers * wanted[unseen] >= 0].sum()
    return float(right / np.abs(wanted).sum())


def safe_augmentation(
    trainer: LookTrainer,
    changes: Sequence[dict[str, Any]],
    pools: tuple[Proposals, Proposals],
    held_out: Array,
    count: int,
    rng: np.random.Generator,
) -> Augmentation:
    """The trainer's augmentation, with each of the `changes` that does no harm.

    A quick look is trained with and without a change, and both are tried on the held-out photos.
    It does harm if a label's objects lose much of their lead: over the other labels, as left
    arrows do beside right ones, or over look-alikes in the background.
    """
    sampler, chosen = trainer.sampler, trainer.augmentation
    objects, others = (pool.take(held_out[pool.photos]) for pool in (sampler.objects, pools[1]))
    if not len(objects.photos):
        return replace(chosen, **dict(ChainMap(*changes)))
    tested = Proposals.joined(
        [objects.take(slice(_TESTED_OBJECTS)), others.take(slice(_TESTED_OTHERS))]
    )
    learnt = sampler.choose(_PLAN, count, pools, ~held_out, None, rng)
    (outputs,) = output_counts(1, len(sampler.labels))
    untrained = trainer.untrained(_PLAN, learnt.take(rng.permutation(count)[:300]), outputs, rng)
    plain = replace(trainer, augmentation=replace(chosen, strength=0, tilt=0, mirror=False))
    inputs, targets = plain.describe(untrained, tested, rng)
    is_object = targets.ious > 0.9
    labels = targets.labels[is_object, 0]

    def leads_with(augmentation: Augmentation) -> Floats:
        own = replace(trainer, augmentation=augmentation)
        look = own.boosted(untrained, _PLAN, *own.describe(untrained, learnt, rng), rng)
        return _leads(LookRunner(look).predict(inputs), is_object, labels)

    leads = leads_with(chosen)
    for change in changes:
        changed = leads_with(replace(chosen, **change))
        # A label with one or two held-out objects could lose much by chance, so it counts less.
        harms = [np.bincount(labels, loss) / (np.bincount(labels) + 1) for loss in leads - changed]
        if np.max(harms, initial=0) < _HARM:
            chosen, leads = replace(chosen, **change), changed
    return chosen


def _leads(outputs: Floats, is_object: Array, labels: Array) -> Floats:
    """For each object: its chance less that of the best false boxes, and its label's share."""
    chances = sigmoid(outputs[:, 0])
    hardest = np.sort(chances[~is_object])[-max(len(labels) // 2, 1) :]
    shares = np.ones(len(labels))
    if outputs.shape[1] > BOX_OUTPUTS:
        shares = softmax(outputs[is_object, BOX_OUTPUTS:])[np.arange(len(labels)), labels]
    return np.stack([chances[is_object] - (hardest.mean() if len(hardest) else 0), shares])
