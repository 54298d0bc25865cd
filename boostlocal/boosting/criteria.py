"""The plain and the structure-aware criterion (thesis Eq. 2.11 and 3.5)."""

from collections.abc import Sequence

from boostlocal.plugin import Criterion, Evidence, Floats


class LeastLoss(Criterion):
    """The booster's own loss, Z."""

    name = "z"

    def rank(self, history: Sequence[Evidence]) -> Floats:
        return history[-1].loss


class StructureAware(Criterion):
    """Z plus a penalty on spread-out features, which fades as the cascade gets stricter."""

    name = "structure"
    factor = 0.15

    def rank(self, history: Sequence[Evidence]) -> Floats:
        latest = history[-1]
        return latest.loss + self.factor * latest.false_positive_rate * latest.diversity
