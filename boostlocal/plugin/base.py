"""What all five kinds of plugin have in common."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np


class PluginError(ValueError):
    """A plugin is missing, clashes with another, or broke its contract."""


class Plugin:
    """A named, stateless part of the method. One instance serves every thread and model.

    Attributes
    ----------
    name
        What users type, and what model files record.
    version
        Raise it when stored parameters would be read differently. A model that was saved with
        another version is refused, unless `reads_versions` lists that version.
    """

    kind: ClassVar[str]
    name: str
    version: int = 1
    reads_versions: tuple[int, ...] = ()

    @property
    def summary(self) -> str:
        """One line for `boostlocal plugins`; by default the docstring's first."""
        return (self.__doc__ or "").strip().partition("\n")[0]

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r}"


@dataclass(frozen=True)
class Response:
    """What a feature gives for one window.

    A "code" is a uint8 below `size`, a "number" one float32, a "vector" `size` of them. A vector
    with a `grid` of (rows, columns) describes each of those cells in the same way, row by row.
    """

    kind: Literal["code", "number", "vector"]
    size: int = 1
    non_negative: bool = False
    grid: tuple[int, int] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,) if self.kind == "vector" else ()

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8 if self.kind == "code" else np.float32)
