"""Which files belong to a data set, so that no output takes their place."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from boostlocal.cli.outputs import is_among
from boostlocal.io.folders import files_under, is_image_file
from boostlocal.io.labels.discovery import LABEL_SUFFIXES, discover
from boostlocal.io.labels.locator import Locator

_CLASS_LIST_SUFFIXES = (".txt", ".names", ".labels", ".yaml", ".yml")


def belongs_to(sources: Iterable[Path], images: Path | None, file: Path) -> bool:
    """Whether the file may hold labels or an image of any of these data sets, in any split."""
    for source in sources:
        nearby = files_under(source) if source.is_dir() else []
        files = [f for f in nearby if is_image_file(f) or f.suffix.lower() in LABEL_SUFFIXES]
        # Whatever is wrong with the data is reported when the command itself reads it.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OSError):
            entries = discover(source, Locator(images), None).entries
            files += [entry.source for entry in entries]
            files += [entry.image for entry in entries if entry.image]
            # A class list lies among the label files that it explains.
            for folder in {entry.source.parent for entry in entries if entry.is_sidecar}:
                files += [f for f in folder.iterdir() if f.suffix.lower() in _CLASS_LIST_SUFFIXES]
        if is_among(file, files):
            return True
    return False
