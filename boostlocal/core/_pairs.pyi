from boostlocal.core.arrays import Array, Floats

def find_pairs(
    first: Floats,
    second: Floats,
    starts: Array,
    least: float,
    of_first: bool,
    pairs: Array,
    shares: Floats,
) -> int: ...
