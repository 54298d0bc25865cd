from boostlocal.plugin import Array, Bytes

def integrate_tilted(images: Bytes, tables: Array, diagonals: Array) -> None: ...
def contrast_factors(
    sums: Array, squares: Array, origins: Array, corners: Array, area: float, factors: Array
) -> None: ...
def respond(
    table: Array,
    origins: Array,
    factors: Array,
    rows: Array,
    corners: Array,
    weights: Array,
    responses: Array,
) -> None: ...
