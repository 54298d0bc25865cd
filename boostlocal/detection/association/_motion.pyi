from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.detection.association.motion import Model

def predict(tracks: Array, model: Model) -> None: ...
def correct(
    tracks: Array, rows: Array, xyxy: Floats, weak: Bytes, spread: Floats, model: Model
) -> None: ...
def measure_edges(
    tracks: Array, frame: Size, least_speed: float, share_outside: Floats, outwards: Bytes
) -> None: ...
def find_nearby(
    tracks: Array,
    reach: Floats,
    xyxy: Floats,
    weak: Bytes,
    order: Array,
    reached: Floats,
    model: Model,
    pairs: Array,
    measures: Floats,
) -> int: ...
def median(vectors: Floats, chosen: Bytes, scratch: Floats) -> tuple[float, float]: ...
def mark_alike(
    tracks: Array, velocities: Floats, other: tuple[float, float], tolerance: float, alike: Bytes
) -> None: ...
