from boostlocal.core.arrays import Array, Bytes, Floats

def find_pairs(
    first: Floats,
    second: Floats,
    starts: Array,
    least: float,
    of_first: bool,
    pairs: Array,
    shares: Floats,
) -> int: ...
def assign_greedily(
    first: Array, second: Array, first_taken: Bytes, second_taken: Bytes, kept: Bytes
) -> None: ...
