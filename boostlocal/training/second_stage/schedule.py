"""Which looks a second stage has, and what each learns from."""

from collections.abc import Sequence
from typing import NamedTuple

from boostlocal.plugin import FeatureType

_COSTLY = 10_000  # From this `unit_cost` on, a feature type is kept to the last look.
_SIDE_UNIT, _LONGEST_SIDE = 8, 64  # The built-in descriptors cover such windows whole.


class LookPlan(NamedTuple):
    """How one look is trained.

    Attributes
    ----------
    side, context
        The window's side in pixels, and how many times the box's sides it covers.
    feature_types
        How many of the listed feature types it uses, from the first on; None is all.
    samples
        How many it learns from in a round, for each of the setting `samples`.
    shares
        Of those: proposals on objects, and proposals on the background. The rest are labelled
        boxes, put off at random by about `jitter` of their sides.
    ious
        Its target for being an object rises from 0 to 1 between these overlaps.
    threshold
        As `Look.threshold`.
    weight
        How far its log-odds are trusted, before held-out photos have their say.
    repeats
        As `Look.repeats`.
    costly
        Whether it uses the costly feature types too.
    """

    side: int
    context: float
    feature_types: int | None
    samples: float
    shares: tuple[float, float]
    jitter: float
    ious: tuple[float, float]
    threshold: float
    weight: float
    repeats: bool = False
    costly: bool = False

    def among(self, kinds: Sequence[FeatureType]) -> Sequence[FeatureType]:
        """The feature types that it uses. If all are costly, there is no choice."""
        allowed = [kind for kind in kinds if self.costly or kind.unit_cost < _COSTLY]
        return (allowed or kinds)[: self.feature_types]

    @property
    def screens(self) -> bool:
        """Whether it is the cheap first one of several."""
        return self.feature_types is not None

    @property
    def slowness(self) -> float:
        """Roughly how many times as long a sample takes for its costly feature types."""
        return 3.0 if self.costly else 1.0


# The first look sees every proposal, so it is cheap. The last sees few, and tells labels apart.
_COARSE = LookPlan(32, 1.5, 1, 7, (0.2, 0.4), 0.13, (0.2, 0.55), -3.0, 0.25)
_MIDDLE = LookPlan(32, 1.4, None, 9, (0.2, 0.4), 0.1, (0.35, 0.75), -1.7, 0.45, repeats=True)
_FINE = LookPlan(48, 1.25, None, 6, (0.15, 0.3), 0.06, (0.35, 0.75), -1.0, 0.65)

SCHEDULES = {
    1: (_MIDDLE._replace(jitter=0.13, ious=(0.25, 0.6), weight=1.0),),
    2: (_COARSE, _MIDDLE._replace(weight=1.0)),
    3: (_COARSE, _MIDDLE, _FINE),
    4: (_COARSE, _MIDDLE, _FINE, _FINE._replace(side=64, jitter=0.04)),
}
CASCADE_WEIGHT = 0.45

_COSTLY_LOOK = LookPlan(64, 1.25, None, 6, (0.2, 0.35), 0.09, (0.35, 0.75), -1.0, 0.9, costly=True)


def schedule_for(
    looks: int, kinds: Sequence[FeatureType], strictness: float = 0, context: float = 1
) -> list[LookPlan]:
    """The usual schedule, changed for a costly feature type, `strictness` and `look_context`."""
    *earlier, last = SCHEDULES[looks]
    if any(kind.unit_cost >= _COSTLY for kind in kinds):
        # The last look is then larger, counts most, and sees fewer boxes.
        earlier, last = [plan._replace(weight=0.6 * plan.weight) for plan in earlier], _COSTLY_LOOK
        earlier[1:] = [plan._replace(threshold=max(plan.threshold, -1.2)) for plan in earlier[1:]]
    for number, plan in enumerate(earlier):
        earlier[number] = plan._replace(threshold=plan.threshold + strictness / (1 + number))
    plans, second = [*earlier, last], min(looks - 1, 1)
    # The window grows with the context, so that the object keeps about as many pixels.
    side = min(_SIDE_UNIT * round(context * plans[second].side / _SIDE_UNIT), _LONGEST_SIDE)
    plans[second] = plans[second]._replace(side=side, context=context * plans[second].context)
    return plans
