from boostlocal.plugin import Bytes

LONGEST_SIDE: int
LBP_HISTOGRAM: object
COHAAR: object
COLBP: object
COHOG: object

def label_patterns(grey: Bytes, labels: Bytes) -> None: ...
def label_gradients(values: Bytes, table: Bytes, labels: Bytes) -> None: ...
