from boostlocal.plugin import Array, Bytes

def describe(
    images: Bytes,
    index: Array,
    x: Array,
    y: Array,
    regions: Array,
    out: Array,
) -> None: ...
