"""The scan styles that a model may name."""

from boostlocal.detection.opencv_style import OpenCVStyle
from boostlocal.detection.style import Style

_STYLES = {"boostlocal": Style(), "opencv": OpenCVStyle()}


def style_named(name: str) -> Style:
    if name not in _STYLES:
        raise ValueError(f"the scan style {name!r} is not one of: {', '.join(_STYLES)}")
    return _STYLES[name]
