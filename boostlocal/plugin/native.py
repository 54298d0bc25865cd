"""A base for feature types whose responses come from compiled code."""

from collections.abc import Iterable

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.plugin import _native
from boostlocal.plugin.features import FeatureType, Windows
from boostlocal.plugin.planes import Plane


class NativeFeatureType(FeatureType):
    """A feature type whose responses come from a capsule; see include/boostlocal.h."""

    capsule: object

    def respond(self, parameters: Array, windows: Windows) -> Array:
        shape = (len(windows), *self.response.shape)
        responses = np.empty((len(parameters), *shape), self.response.dtype)
        for planes, rows in self._by_planes(parameters):
            whole = len(rows) == len(parameters)
            part = responses if whole else np.empty((len(rows), *shape), responses.dtype)
            _native.respond(
                self.capsule,
                parameters[rows].view(np.uint8),
                [windows.plane(plane) for plane in planes],
                windows.index,
                windows.x,
                windows.y,
                windows.size,
                part.reshape(len(rows), len(windows), -1).view(np.uint8),
            )
            if not whole:
                responses[rows] = part
        return responses

    def _by_planes(self, parameters: Array) -> Iterable[tuple[tuple[Plane, ...], Array]]:
        if self.fixed_planes:
            return [(self.fixed_planes, np.arange(len(parameters)))] if len(parameters) else []
        groups: dict[tuple[Plane, ...], list[int]] = {}
        for position, row in enumerate(parameters):
            groups.setdefault(tuple(self.planes(row)), []).append(position)
        return [(planes, np.array(rows)) for planes, rows in groups.items()]
