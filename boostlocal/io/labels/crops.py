"""Folders of crops: what else may lie in them, and which of their images are backgrounds."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from boostlocal.io.folders import SIGNATURE_BYTES, UNREAD_SUFFIXES, VIDEO_SUFFIXES, starts_as_image
from boostlocal.io.labels import naming
from boostlocal.io.labels.class_lists import is_class_list
from boostlocal.io.labels.entries import Box, Entry
from boostlocal.io.labels.naming import has_suffix, stem_key
from boostlocal.io.labels.splits import name_in
from boostlocal.io.labels.text import filled_lines
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError

_NO_LABELS = (
    *(".md", ".rst", ".html", ".pdf", ".doc", ".docx", ".log", ".ini", ".toml", ".url", ".lnk"),
    *(".py", ".pyc", ".ipynb", ".sh", ".bat", ".exe", ".blm", ".checkpoint", ".vec"),
    *(".aae", ".xmp", *VIDEO_SUFFIXES, *UNREAD_SUFFIXES),
)
_NO_LABEL_STEMS = frozenset({"thumbs", "license", "licence", "copying", "citation", "log"})
_TEXT_SUFFIXES = (".txt", ".lst", ".dat", "")
_TWO_NUMBERS = re.compile(r"(?<![\w.])\d[\d.]*[^\w/:.-]+\d")


def crop_entries(images: Sequence[Path], folder: Path) -> list[Entry]:
    """Each image is filled by the object, unless it lies in a folder of negatives."""
    negatives = negatives_among(images, folder, images)
    entries = [Entry(image, [image.name], is_sidecar=True, image=image) for image in images]
    for entry in entries:
        if entry.image not in negatives:
            entry.boxes = [Box(DEFAULT_LABEL, (0, 0, 1, 1), str(entry.image), relative=True)]
    return sorted(entries, key=lambda entry: not entry.boxes)


def negatives_among(
    images: Sequence[Path], folder: Path, all_images: Sequence[Path]
) -> dict[Path, None]:
    """The images in a subfolder such as neg, or in Cascade Trainer GUI's n beside its p."""
    depth = len(Path(os.path.abspath(folder)).parts)
    has_p = any(part.casefold() == "p" for image in all_images for part in image.parts[depth:-1])
    return dict.fromkeys(
        image
        for image in images
        if any(
            naming.is_negative_name(part) or (has_p and part.casefold() == "n")
            for part in image.parts[depth:-1]
        )
    )


def mask_among(images: Sequence[Path], folder: Path) -> Path | None:
    """An image that is named after another, and marked as its mask by its name or its folder."""
    depth = len(Path(os.path.abspath(folder)).parts)
    marked = {}
    for image in images:
        stem = re.sub(r"[-_. ]mask$", "", stem_key(image.name))
        folders = image.parts[depth:-1]
        is_apart = any(naming.is_mask_folder(f) or naming.is_label_folder(f) for f in folders)
        if is_apart or stem != stem_key(image.name):
            marked[image] = stem
    stems = {stem_key(image.name) for image in images if image not in marked}
    return next((image for image, stem in marked.items() if stem in stems), None)


def possible_labels(files: Sequence[Path], images: Sequence[Path]) -> Iterator[Path]:
    """Any file could hold labels, unless it is of a kind that is known not to."""
    stems = {stem_key(image.name) for image in images}
    for file in files:
        if has_suffix(file, *_NO_LABELS):
            continue
        is_telling = stem_key(file.stem) in stems or is_class_list(file.name)
        if is_telling or not (file.stem.casefold() in _NO_LABEL_STEMS or _is_harmless(file)):
            yield file


def _is_harmless(file: Path) -> bool:
    """An image, an OpenCV cascade, a plain list of images, or a note without numbers."""
    if not file.is_file():
        return True
    with file.open("rb") as opened:
        head = opened.read(4096)
    if starts_as_image(head[:SIGNATURE_BYTES]) or b"<opencv_storage" in head:
        return True
    if not has_suffix(file, *_TEXT_SUFFIXES):
        return False
    try:
        lines = [name_in(line) for _, line in filled_lines(file)]
    except DatasetError:
        return False
    return all(naming.is_image_name(line) or not _says_something(line) for line in lines)


def _says_something(line: str) -> bool:
    """Whether a line could give a box, or say anything of an image."""
    return bool(_TWO_NUMBERS.search(line)) or any(
        map(naming.is_image_name, re.split(r"[\s,;]", line))
    )
