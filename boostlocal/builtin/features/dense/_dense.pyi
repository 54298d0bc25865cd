from collections.abc import Sequence

from boostlocal.plugin import Array, Bytes

def describe(
    planes: Sequence[Bytes],
    corners: Array,
    width: int,
    height: int,
    filters: Array | None,
    out: Array,
) -> None: ...
