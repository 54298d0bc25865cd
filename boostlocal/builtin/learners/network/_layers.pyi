from boostlocal.plugin import Array, Bytes

def run(
    sizes: Array,
    origins: Array,
    offsets: Array,
    weights: Array,
    scales: Array,
    biases: Array,
    inputs: Bytes,
    first_target: int,
    values: Bytes,
    out: Array,
) -> None: ...
