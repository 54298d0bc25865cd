from boostlocal.core.arrays import Array, Floats

def weigh_votes(
    xyxy: Floats, log_odds: Floats, kept: Array, clusters: Array, least_fit: float, weights: Floats
) -> None: ...
def raise_to_maxima(values: Floats, clusters: Array, maxima: Floats) -> None: ...
def weigh_doubts(
    xyxy: Floats,
    chances: Floats,
    first: Array,
    second: Array,
    shares: Floats,
    overlap: float,
    containment: float,
    start: float,
    doubts: Floats,
) -> None: ...
