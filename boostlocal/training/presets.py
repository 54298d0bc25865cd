"""Named trade-offs between speed and accuracy, as changes to the default settings.

None names a mapping, since a caller who chose other features could not take it back.
"""

from typing import Any

DEFAULT_PRESET = "balanced"

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"scale_factor": 1.25, "recall_loss": 0.2, "steps": 200},
    "balanced": {},
    "accurate": {
        "features": ("blb", "hog", "lbp-histogram", "cohog", "covariance"),
        "scale_factor": 1.1,
        "steps": 256,
        "effort": 0.4,
    },
}
