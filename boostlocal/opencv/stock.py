"""The cascades that came with OpenCV 4: what their names mean, and where to get them."""

from pathlib import Path

_PREFIXES = ("haarcascade_", "lbpcascade_")


def advice_for(path: Path) -> str:
    """What to add to the error for a missing file, if it has a stock cascade's name."""
    name = path.name.lower()
    if not any(prefix in name for prefix in _PREFIXES):
        return ""
    folder = "lbpcascades" if "lbpcascade_" in name else "haarcascades"
    return (
        ". Neither boostlocal nor OpenCV 5's main wheel includes OpenCV's stock cascades. Get the "
        f"file from https://github.com/opencv/opencv/tree/4.x/data/{folder}, or with "
        f"`apt install opencv-data` into /usr/share/opencv4/{folder}, and give its path"
    )


def label_for(path: Path) -> str:
    """The file's name without a stock cascade's prefix."""
    # A name that is not valid Unicode could not be saved.
    label = path.stem.encode(errors="replace").decode()
    for prefix in _PREFIXES:
        label = label.removeprefix(prefix)
    return label
