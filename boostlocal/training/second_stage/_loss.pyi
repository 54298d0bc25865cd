from boostlocal.core.arrays import Array

def gradient(
    earlier: Array,
    wanted: Array,
    weights: Array,
    labels: Array,
    huber_width: float,
    smoothing: float,
    rows: Array,
    scores: Array,
) -> None: ...
