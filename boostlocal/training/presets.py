"""Named trade-offs between speed and accuracy, as changes to the default settings.

None names a mapping, since a caller who chose other features could not take it back.
"""

from typing import Any, NamedTuple

DEFAULT_PRESET = "balanced"


class Preset(NamedTuple):
    """The settings for a model with a second stage, and for one of cascades alone, if any."""

    two_stages: dict[str, Any]
    one_stage: dict[str, Any] | None


# A cascade that only proposes can be short, and its scan coarse.
_PROPOSING = {
    "looks": 4,
    "steps": 96,
    "samples": 8000,
    "effort": 0.4,
    "mining": 0.1,
    "recall_loss": 0.04,
    "scale_factor": 1.35,
}

PRESETS = {
    "fast": Preset(
        _PROPOSING | {"looks": 2, "steps": 48, "samples": 2500, "scale_factor": 1.45},
        {"scale_factor": 1.25, "recall_loss": 0.2, "steps": 200},
    ),
    "balanced": Preset(_PROPOSING, {}),
    "accurate": Preset(
        _PROPOSING | {"steps": 160, "samples": 16_000, "mining": 0.2, "scale_factor": 1.18},
        {
            "features": ("blb", "hog", "lbp-histogram", "cohog", "covariance"),
            "scale_factor": 1.1,
            "steps": 256,
            "effort": 0.4,
        },
    ),
    "pretrained": Preset(
        _PROPOSING
        | {
            "looks": 3,
            "proposals": 1.6,
            "recall_loss": 0.02,
            "look_features": ("channels", "filters", "pretrained"),
        },
        None,
    ),
}
