from boostlocal.plugin import Array, Bytes

LONGEST_CELL: int
HOG: object
EDGE_CELLS: object
EDGE_HOG: object

def sum_votes(grey: Bytes, votes: Array, sums: Array) -> None: ...
def sum_moments(grey: Bytes, sums: Array) -> None: ...
