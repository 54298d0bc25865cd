"""Where a data set ends. The folders above it hold other data sets' files, with the same names."""

import os
import re
from pathlib import Path

from boostlocal.io.labels import naming

# These name a part of a data set, whereas "photos" or "yolo" may well name a whole one.
_PARTS = ("images", "img", "imgs", "jpegimages", "labels", "annotations", "obj")
_CVAT_SUBSET = re.compile(r"obj_.+_data")


def data_set_folders(folder: Path, given: Path | None = None) -> list[Path]:
    """A folder of labels or images, and those above it up to the root of its data set.

    All that lies in the folder that the user has `given` belongs to the data set.
    """
    folder = Path(os.path.abspath(folder))
    upwards = [folder, *folder.parents]
    roots = {_root_by_layout(folder), given and Path(os.path.abspath(given))}
    return upwards[: max(level for level, place in enumerate(upwards) if place in roots) + 1]


def _root_by_layout(folder: Path) -> Path:
    for place in (folder, *folder.parents):
        if _CVAT_SUBSET.fullmatch(place.name):
            return place.parent
        if naming.is_label_folder(place.name) and _has_images_beside(place, folder):
            return _above(place)
    if naming.split_named(folder.name):
        return folder.parent.parent if folder.parent.name.casefold() in _PARTS else folder.parent
    return _above(folder) if folder.name.casefold() in _PARTS else folder


def _has_images_beside(labels: Path, folder: Path) -> bool:
    """Whether labels/monday has a twin such as images/monday."""
    below = folder.relative_to(labels)
    return any(os.path.isdir(labels.parent / name / below) for name in ("images", "JPEGImages"))


def _above(part: Path) -> Path:
    """The root of set/labels, or of set/train/labels."""
    return part.parent.parent if naming.split_named(part.parent.name) else part.parent
