"""Mappings, which transform a vector response before a learner sees it."""

from abc import ABC, abstractmethod

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.plugin.base import Plugin, PluginError, Response
from boostlocal.plugin.boosters import Problem


class Mapping(Plugin, ABC):
    """Maps each response with the help of a basis: one float32 vector, kept in the model.

    Attributes
    ----------
    needs_non_negative
        Whether signed responses must be refused.
    """

    kind = "mapping"
    needs_non_negative: bool = False

    @abstractmethod
    def apply(self, responses: Array, basis: Array) -> Array:
        """Map responses (windows, size), each by itself."""

    def apply_all(self, responses: Array, bases: Array) -> Array:
        """Map responses (features, windows, size) with a basis each. Override it to be quicker."""
        return np.array([self.apply(*pair) for pair in zip(responses, bases, strict=True)])

    def checked(self, responses: Array, bases: Array, plain: Response) -> Array:
        """`apply_all` as float32, or an error that names the mapping if it broke its contract."""
        mapped = np.ascontiguousarray(self.apply_all(responses, bases), np.float32)
        shape = (responses.shape[1], *self.response(plain).shape)
        if mapped.shape != (len(responses), *shape):
            raise PluginError(f"{self} gave shape {mapped.shape[1:]}; expected {shape}")
        if not np.isfinite(mapped).all():
            raise PluginError(f"{self} gave a value that is NaN or infinite")
        return mapped

    def bases(self, responses: Array, problem: Problem, rng: "np.random.Generator") -> Array:
        """Give the bases to try with one feature, a row each. By default, one of zeros.

        Each candidate feature is tried with its first basis, and the best of them with all.
        """
        return np.zeros((1, responses.shape[1]), np.float32)

    def response(self, plain: Response) -> Response:
        """What the mapping makes of a response. By default it keeps the size."""
        return Response("vector", plain.size)

    def validate(self, basis: Array, plain: Response) -> None:
        """Raise ValueError unless `apply` is safe with a basis that a file supplied."""
        if basis.shape != (plain.size,) or basis.dtype != np.float32:
            raise ValueError(f"a basis has {plain.size} float32, got {basis.dtype} {basis.shape}")
