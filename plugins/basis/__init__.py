"""Basis mappings (thesis 6.1 to 6.3): each component is compared with that of one sample."""

import math

import numpy as np

from boostlocal.plugin import Array, Mapping, Problem, Response, hookimpl

_BASES = 10
_HARD_SHARE = 0.2
_LARGEST_COMPONENT = 1e15


class _BasisMapping(Mapping):
    """Takes its bases from the fifth of the samples with most weight, or from all of them."""

    def __init__(self, name: str, hard: bool = True) -> None:
        self.name, self.hard = name, hard

    @property
    def summary(self) -> str:
        return super().summary + ("" if self.hard else " The sample is a random one.")

    def bases(self, responses: Array, problem: Problem, rng: np.random.Generator) -> Array:
        rows = rng.permutation(len(responses))  # So that equal weights favour neither class.
        if self.hard:
            heaviest = np.argsort(-problem.weights[rows], kind="stable")
            rows = rng.permutation(rows[heaviest[: math.ceil(_HARD_SHARE * len(rows))]])
        return responses[rows[:_BASES]]

    def apply_all(self, responses: Array, bases: Array) -> Array:
        return self.apply(responses, bases[:, None])

    def validate(self, basis: Array, plain: Response) -> None:
        super().validate(basis, plain)
        least = 0 if self.needs_non_negative else -_LARGEST_COMPONENT
        if not ((basis >= least) & (basis <= _LARGEST_COMPONENT)).all():
            raise ValueError(f"a basis must lie between {least:g} and {_LARGEST_COMPONENT:g}")


class Intersection(_BasisMapping):
    """HIM: the lesser of each component and a basis sample's."""

    def apply(self, responses: Array, basis: Array) -> Array:
        return np.minimum(responses, basis)


class ChiSquare(_BasisMapping):
    """CHM: each component's chi-square distance from a basis sample's."""

    needs_non_negative = True

    def apply(self, responses: Array, basis: Array) -> Array:
        squares = responses - basis
        squares *= squares
        # Only 0 / 0 is changed by the tiny term, and becomes 0.
        squares /= responses + (basis + np.finfo(np.float32).tiny)
        return squares


class Bhattacharyya(_BasisMapping):
    """BCM: the geometric mean of each component and a basis sample's."""

    needs_non_negative = True

    def apply(self, responses: Array, basis: Array) -> Array:
        products = responses * basis
        return np.sqrt(products, out=products)


@hookimpl
def register_mappings() -> list[Mapping]:
    return [
        Intersection("him"),
        ChiSquare("chm"),
        Bhattacharyya("bcm"),
        Intersection("him-random", hard=False),
        ChiSquare("chm-random", hard=False),
    ]
