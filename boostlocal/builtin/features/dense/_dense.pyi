from boostlocal.plugin import Array, Bytes

def describe(
    images: Bytes,
    index: Array,
    x: Array,
    y: Array,
    region: Array,
    out: Array,
) -> None: ...
