"""Chooses a look's features, and boosts its outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from boostlocal.boosting import boost
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import areas
from boostlocal.detection.looks import LookRunner, as_numbers
from boostlocal.model import Look, input_width
from boostlocal.plugin import (
    Context,
    Feature,
    FeatureType,
    MultiOutputLearner,
    Objective,
    PluginError,
    Weak,
    Windows,
)
from boostlocal.training.augment import Augmentation
from boostlocal.training.proposals import Proposals
from boostlocal.training.second_stage.loss import Loss, Targets
from boostlocal.training.second_stage.samples import Sampler
from boostlocal.training.second_stage.schedule import LookPlan

_INPUTS_OF_A_TYPE = 1024
_MOST_FEATURES_OF_A_TYPE = 256
_SIZES_BEYOND_THE_OBJECTS = math.log(2)
_BELOW_EVERY_SIZE = (-11.0, -10.0)  # In this range of log sizes, all boxes give the same inputs.
# Earlier weak learners are shrunk before new samples are learnt, so that all have a like say.
_SHRINKAGE = 0.5


@dataclass(frozen=True)
class LookTrainer:
    sampler: Sampler
    feature_types: Sequence[FeatureType]
    learner: MultiOutputLearner
    augmentation: Augmentation
    use_size: bool = True
    effort: float = 1.0

    def untrained(
        self, plan: LookPlan, boxes: Proposals, output_count: int, rng: np.random.Generator
    ) -> Look:
        """A look with its features, which are proposed and scaled on the crops of a few boxes."""
        kinds, window = plan.among(self.feature_types), (plan.side, plan.side)
        halo = max(kind.halo for kind in kinds)
        crops, targets = self.sampler.draw(
            boxes, (window, halo, plan.context), self.augmentation, lambda crops, _: crops, rng
        )
        windows = Windows.of_crops(crops, halo)
        positives = windows.take(np.flatnonzero(targets.ious >= min(0.5, targets.ious.max())))
        context = Context(window, (0, 0, *window), rng, self.sampler.images.colour, positives)
        by_type = [_features_of(kind, context) for kind in kinds]
        ranges = np.vstack([_ranges_of(features, windows) for features in by_type])
        ranges[:, 1] += 1e-6 + 1e-6 * np.abs(ranges[:, 1])  # A constant still needs a range.
        log_sizes = np.log(areas(self.sampler.objects.xyxy)) / 2
        smallest = float(log_sizes.min()) - _SIZES_BEYOND_THE_OBJECTS
        largest = float(log_sizes.max()) + _SIZES_BEYOND_THE_OBJECTS
        return Look(
            window,
            plan.context,
            tuple(chain.from_iterable(by_type)),
            ranges,
            (smallest, largest) if self.use_size else _BELOW_EVERY_SIZE,
            output_count,
            threshold=plan.threshold,
            repeats=plan.repeats,
        )

    def describe(
        self, look: Look, boxes: Proposals, rng: np.random.Generator, clip: bool = True
    ) -> tuple[Bytes, Targets]:
        """The look's inputs for an augmented crop of each box, and their targets."""
        crop, describe = (look.window, look.halo, look.context), LookRunner(look).describe
        return self.sampler.draw(boxes, crop, self.augmentation, describe, rng, clip)

    def boosted(
        self, look: Look, plan: LookPlan, inputs: Bytes, targets: Targets, rng: np.random.Generator
    ) -> Look:
        """The look with more weak learners, fitted to these samples."""
        look = replace(look, scales=tuple(_SHRINKAGE * scale for scale in look.scales))
        options = self.sampler.threads, _groups_of(look), self.effort, plan.screens

        def weigh(_: int, scores: Floats) -> Objective:
            gradient = Loss(targets, plan.ious, scores).gradient
            return Objective(inputs, look.output_count, gradient, rng, *options)

        def fit(step: int, objective: Objective) -> tuple[Weak, Array]:
            state = self.learner.minimise(objective)
            weak = Weak(self.learner, (), {name: np.asarray(a) for name, a in state.items()})
            if step == self.learner.rounds - 1:  # No later round needs its outputs.
                return weak, np.zeros(1)
            return weak, _predict(replace(look, weaks=(weak,), scales=(1.0,)), inputs)

        rounds = boost(range(self.learner.rounds), _predict(look, inputs), weigh, fit)
        weaks = tuple(weak for weak, _ in rounds)
        return replace(look, weaks=look.weaks + weaks, scales=look.scales + (1.0,) * len(weaks))


def _features_of(kind: FeatureType, context: Context) -> list[Feature]:
    """Distinct features that give about _INPUTS_OF_A_TYPE inputs. Few must each cover much."""
    count = int(
        np.clip(_INPUTS_OF_A_TYPE // input_width(kind.response), 1, _MOST_FEATURES_OF_A_TYPE)
    )
    rows = kind.propose(replace(context, coverage=1 / count), count)
    try:
        kind.validate(rows, context.window)
        if not len(rows):
            raise ValueError("there is none")
    except ValueError as error:
        raise PluginError(f"{kind} proposed an invalid feature: {error}") from error
    return [Feature(kind, row) for row in np.unique(rows, axis=0)]


def _ranges_of(features: Sequence[Feature], windows: Windows) -> Array:
    """The least and greatest response of each feature of a type. Cells of a grid share theirs."""
    values = as_numbers(np.array(windows.respond_all(features)))
    ranges = np.column_stack([values.min(axis=(1, 2)), values.max(axis=(1, 2))])
    if _grid_of(features):
        ranges[:] = ranges.min(), ranges.max()
    return ranges


def _grid_of(features: Sequence[Feature]) -> tuple[int, int] | None:
    """The grid that the inputs from these features of one type lie on, if any."""
    grid = features[0].type.grid
    if grid and len(features) == math.prod(grid):
        return grid
    return features[0].response.grid if len(features) == 1 else None


def _groups_of(look: Look) -> tuple[tuple[int, ...], ...]:
    """As `Objective.groups`."""
    groups = []
    for _, (*features,) in groupby(look.features, lambda feature: feature.type):
        grid = _grid_of(features) or ()
        groups.append((*grid, len(features) * input_width(features[0].response) // math.prod(grid)))
    return tuple(groups)


def _predict(look: Look, inputs: Bytes) -> Floats:
    runner = LookRunner(look)
    return np.vstack([runner.predict(inputs[i : i + 96]) for i in range(0, len(inputs), 96)])
