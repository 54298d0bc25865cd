"""The settings, fitting, batching and saving that both estimators share."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np
from msgspec import Meta
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d
from threadpoolctl import threadpool_limits

from boostlocal.boosting import Method, Samples
from boostlocal.boosting.methods import checked_settings
from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.estimators import fitted
from boostlocal.estimators.crops import CropFormat, Crops, Side, listed
from boostlocal.estimators.ensemble import EnsembleTrainer, calibrated
from boostlocal.estimators.fitted import FittedModel
from boostlocal.io import atomic, container
from boostlocal.io.images import ImageLike
from boostlocal.io.weak_records import MOST_WEAKS
from boostlocal.parallel.threads import map_threads, thread_count
from boostlocal.plugin import Batch, Windows

USUAL_FEATURES = ("sift", "hog", "gabor", "lbp-histogram")

_PIXELS_AT_ONCE = 1 << 18


class _Numbers(msgspec.Struct):
    steps: Annotated[int, Meta(ge=1, le=20_000)]
    shrinkage: Annotated[float, Meta(gt=0, le=1)]
    effort: Annotated[float, Meta(gt=0, le=100)]
    window: tuple[Side, Side] | None
    colour: bool | None
    mirror: bool
    validation_fraction: Annotated[float, Meta(ge=0, le=0.5)]
    groups: Annotated[int, Meta(ge=2, le=32)] = 2


@dataclass(eq=False, repr=False)
class BoostedEstimator(BaseEstimator):  # type: ignore[misc]
    """docs/estimators.md explains the parameters."""

    features: str | Sequence[str] = USUAL_FEATURES
    _: KW_ONLY
    learners: str | Sequence[str] = ()
    mapping: str | None = None
    booster: str = "logitboost"
    criterion: str | None = None
    steps: int = 200
    shrinkage: float = 0.3
    effort: float = 1.0
    window: Size | None = None
    colour: bool | None = None
    mirror: bool = False
    validation_fraction: float = 0.1
    random_state: int | np.random.RandomState | None = 0
    n_threads: int | None = None
    model_: FittedModel = field(init=False)
    _kind: ClassVar[str]

    def save(self, path: atomic.PathLike) -> None:
        """Write the model file. A failure leaves any file that is there unchanged."""
        check_is_fitted(self)
        atomic.write_bytes(path, fitted.encode(self.model_))

    @classmethod
    def load(cls, path: atomic.PathLike) -> Self:
        """Open a file that `save` wrote. It is validated in full, and no code in it is run."""
        model = fitted.decode(container.read_bounded(path), cls._kind, os.fspath(path))
        estimator = cls()
        for name in estimator.get_params().keys() & model.settings.keys() - {"n_threads"}:
            value = model.settings[name]
            setattr(estimator, name, tuple(value) if isinstance(value, list) else value)
        estimator.model_ = model
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _checked_data(self, crops: Crops, y: Any) -> tuple[list[ImageLike], Array]:
        images, targets = listed(crops), column_or_1d(y, warn=True)
        if len(images) != len(targets):
            raise ValueError(
                f"got {len(images)} crops but {len(targets)} targets; give one for each"
            )
        if not images:
            raise ValueError("there are no crops to learn from")
        missing = [
            row
            for row, value in enumerate(np.asarray(y, object).ravel())
            if value is None or (isinstance(value, float | np.floating) and not np.isfinite(value))
        ]
        if missing:
            raise ValueError(
                f"{len(missing)} targets are NaN, infinite or None, the first at {missing[0]}; "
                "leave those crops out"
            )
        return images, targets

    def _settings(self) -> dict[str, Any]:
        """The parameters as plain, checked values."""
        settings = self.get_params()
        del settings["n_threads"]
        if isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = None
        return checked_settings(settings, _Numbers, "parameter")[0]

    @staticmethod
    def _without_blas_threads() -> threadpool_limits:
        """For fitting. BLAS's threads would compete with our own, and could change a sum."""
        return threadpool_limits(1, "blas")

    def _boost(self, images: Sequence[ImageLike], strata: Array, tasks: Array) -> FittedModel:
        """Boost an ensemble for each row of `tasks`, which says yes or no for each stratum."""
        settings, threads = self._settings(), thread_count(self.n_threads)
        if len(tasks) * self.steps > MOST_WEAKS:
            raise ValueError(f"that would be over {MOST_WEAKS:,} weak classifiers; lower steps")
        # The usual types are as accurate in turns as in competition, for a quarter of the search.
        # Others may differ too much in strength, and a named learner may combine several.
        usual = set(settings["features"]) == set(USUAL_FEATURES) and not settings["learners"]
        in_turns = usual and self.criterion is None
        criterion = "geb" if in_turns else "z" if self.criterion is None else self.criterion
        method = Method.named(self.features, self.learners, self.booster, criterion, self.mapping)
        crop_format = CropFormat.chosen(images, method, settings["window"], settings["colour"])
        crops = crop_format.cut(images, method.halo)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        held = _held_out(strata, self.validation_fraction, rng)
        learnt, learnt_strata = crops[~held], strata[~held]
        if self.mirror:
            learnt = np.concatenate([learnt, learnt[..., ::-1]])
            learnt_strata = np.tile(learnt_strata, 2)
        samples = Samples(learnt, method.halo, threads)
        trainer = EnsembleTrainer(
            method, samples, crop_format.colour, self.shrinkage, self.effort, in_turns, threads, rng
        )
        held_out = Samples(crops[held], method.halo, threads)
        ensembles = [
            calibrated(
                trainer.train(answers[learnt_strata], self.steps),
                held_out,
                answers[strata[held]],
                answers[strata].mean(),
            )
            for answers in tasks
        ]
        return FittedModel(settings, crop_format, tuple(ensembles))

    def _each(self, model: FittedModel, crops: Crops, measure: Callable[[Batch], Floats]) -> Floats:
        """Measure a few crops at a time, so that their planes stay small."""
        images, (width, height) = listed(crops), model.crop_format.window
        size = max(_PIXELS_AT_ONCE // (width * height), 1)

        def measure_from(start: int) -> Floats:
            cut = model.crop_format.cut(images[start : start + size], model.halo, start)
            return measure(Windows.of_crops(cut, model.halo))

        starts = range(0, max(len(images), 1), size)
        return np.concatenate(map_threads(measure_from, starts, thread_count(self.n_threads)))


def _held_out(strata: Array, fraction: float, rng: np.random.Generator) -> Array:
    """That share of each stratum, rounded down."""
    held = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        held[rows[: int(fraction * len(rows))]] = True
    return held
