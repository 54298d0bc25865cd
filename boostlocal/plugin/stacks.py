"""Features gathered once into arrays, so that an evaluator calls each plugin once for a batch."""

from collections.abc import Iterator, Sequence

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.plugin.features import Batch, Feature

_BYTES_AT_ONCE = 2 << 20
_FEWEST_WINDOWS = 256


class Stack:
    """Those of some features that share a type and a mapping; `rows` says which they are."""

    def __init__(self, features: Sequence[Feature], rows: Sequence[int]) -> None:
        self.rows = np.array(rows)
        self._first = features[rows[0]]
        self.parameters = np.array([features[row].parameters for row in rows])
        self._bases = np.array([features[row].basis for row in rows] if self._first.mapping else [])

    @classmethod
    def all_of(cls, features: Sequence[Feature]) -> list["Stack"]:
        groups: dict[object, list[int]] = {}
        for row, feature in enumerate(features):
            shapes = (feature.parameters.shape, np.shape(feature.basis))  # type: ignore[arg-type]
            groups.setdefault((feature.type, feature.mapping, shapes), []).append(row)
        return [cls(features, rows) for rows in groups.values()]

    def respond(self, batch: Batch) -> Array:
        """Responses (features, windows[, size]), after the mapping."""
        kind, mapping = self._first.type, self._first.mapping
        responses = batch.responses(kind, self.parameters)
        return mapping.checked(responses, self._bases, kind.response) if mapping else responses

    def respond_in_parts(self, batch: Batch) -> Iterator[tuple[slice, Array]]:
        """As `respond`, for one run of windows after another, so that memory stays bounded."""
        plain = self._first.type.response
        each = len(self.rows) * plain.dtype.itemsize * max(plain.shape, default=1)
        size = max(_BYTES_AT_ONCE // each, _FEWEST_WINDOWS)
        if len(batch) <= size:
            yield slice(None), self.respond(batch)
            return
        for start in range(0, len(batch), size):
            stop = min(start + size, len(batch))
            yield slice(start, stop), self.respond(batch.take(np.arange(start, stop)))
