"""Where a data set ends. The folders above it hold other data sets' files, with the same names."""

import os
import re
from pathlib import Path

from boostlocal.io.labels import naming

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
        # Any folder under labels is a part of the data set if it has a twin under images.
        twin = place.parent / "images" / folder.relative_to(place)
        if naming.is_label_folder(place.name) and os.path.isdir(twin):
            folder = place
            break
    name, above = folder.name, folder.parent
    if naming.split_named(name) and above.name.casefold() in ("images", "labels", "annotations"):
        return above.parent
    if naming.is_generic(name) or name == "obj":  # Darknet's name for it.
        return above.parent if naming.split_named(above.name) else above
    return folder
