"""Turns entries into photos: finds each image, and checks each box against it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.io.images import read_layout
from boostlocal.io.labels.entries import Box, Entry, warn
from boostlocal.io.labels.locator import Locator
from boostlocal.io.photos import Photo

_LEAST_SHARE_INSIDE = 0.1


def assemble(entries: Sequence[Entry], locator: Locator) -> list[Photo]:
    """A photo for each image. One that is not found keeps the path where it should be."""
    images: dict[Path, Entry] = {}
    for entry, path in zip(entries, locator.find_all(entries), strict=True):
        boxes = _placed(entry, path) if path else _on_no_image(entry)
        named = next((name for name in entry.names if Path(name).suffix), entry.names[0])
        whole = images.setdefault(path or entry.source.parent / named, replace(entry, boxes=[]))
        known = {tuple(box.xyxy) for box in whole.boxes}
        if known and whole.source != entry.source and {tuple(box.xyxy) for box in boxes} - known:
            warn(f"both {whole.source} and {entry.source} label {named}; all their boxes are used")
        whole.boxes += boxes
        whole.is_complete &= entry.is_complete
    return as_photos(list(images), list(images.values()))


def as_photos(images: Sequence[Path | Array], entries: Sequence[Entry]) -> list[Photo]:
    """Settle the labels' spelling, which takes all the boxes together."""
    spelling = _spellings([box.label for entry in entries for box in entry.boxes])
    photos = []
    for image, entry in zip(images, entries, strict=True):
        boxes = list({(spelling[b.label], tuple(b.xyxy)): b for b in entry.boxes}.values())
        photos.append(
            Photo(
                image,
                np.array([box.xyxy for box in boxes], float).reshape(-1, 4),
                np.array([spelling[box.label] for box in boxes], str),
                np.array([box.ignored for box in boxes], bool),
                crowd=np.array([box.crowd for box in boxes], bool),
                is_complete=entry.is_complete,
            )
        )
    return photos


def within_image(entry: Entry, xyxy: Floats, size: Sequence[float]) -> list[Box]:
    """The entry's boxes at `xyxy`, clipped. Those with no area or outside are named and dropped."""
    kept = []
    for box, sides, inside in zip(entry.boxes, xyxy, xyxy.clip(0, [*size, *size]), strict=True):
        box = box._replace(xyxy=sides.tolist(), relative=False)
        extent, visible = sides[2:] - sides[:2], inside[2:] - inside[:2]
        if not extent.min() >= 0.999:
            entry.is_complete &= not extent.min() < 0  # Swapped corners may hide a real object.
            warn(f"{box.where}: {_described(box)} has no area; skipped")
        elif visible.min() < 0.999 or visible.prod() < _LEAST_SHARE_INSIDE * extent.prod():
            entry.is_complete = False
            warn(f"{box.where}: {_described(box)} lies outside its image; skipped")
        else:
            kept.append(box._replace(xyxy=inside.tolist()))
    return kept


def _on_no_image(entry: Entry) -> list[Box]:
    if entry.size is None and any(box.relative for box in entry.boxes):
        return []
    size = entry.size or (np.inf, np.inf)
    return within_image(entry, _in_pixels(entry, np.array(size)), size)


def _in_pixels(entry: Entry, size: Array) -> Floats:
    rows = [np.multiply(b.xyxy, np.tile(size, 2) if b.relative else 1) for b in entry.boxes]
    return np.array(rows, float).reshape(-1, 4)


def _placed(entry: Entry, path: Path) -> list[Box]:
    """Boxes are taken to be on the upright image, unless the label file shows otherwise."""
    stored, orientation = read_layout(path)
    upright = np.array(stored[::-1] if orientation > 4 else stored)
    absolute = not any(box.relative for box in entry.boxes)
    reach = _in_pixels(entry, upright)[:, 2:].max(axis=0, initial=0) - 2
    fits_only_stored = absolute and (reach <= stored).all() and not (reach <= upright).all()
    if tuple(upright) != stored and (entry.size == stored or (fits_only_stored and not entry.size)):
        xyxy = _turned(_in_pixels(entry, np.array(stored)), stored, orientation)
        return within_image(entry, xyxy, upright.tolist())
    xyxy = _in_pixels(entry, upright)
    if entry.size and entry.boxes and absolute and np.abs(upright - entry.size).max() > 1:
        factors = upright / entry.size
        resized = abs(factors[0] / factors[1] - 1) < 0.02 and (reach <= entry.size).all()
        xyxy = xyxy * np.tile(factors, 2) if resized else xyxy
        warn(
            f"{entry.source} gives {path.name} as {entry.size[0]:g}x{entry.size[1]:g}, but it is "
            f"{upright[0]}x{upright[1]}; its boxes were {'scaled' if resized else 'left alone'}"
        )
    return within_image(entry, xyxy, upright.tolist())


def _turned(xyxy: Floats, stored: Sequence[int], orientation: int) -> Floats:
    """From stored to upright pixels, for the EXIF orientations 5 to 8, which swap the sides."""
    turned = xyxy[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = stored[1] - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = stored[0] - turned[:, [3, 1]]
    return turned


def _spellings(labels: Sequence[str]) -> dict[str, str]:
    """Words that differ only in case are one label. Single letters may well be two."""
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in Counter(labels).most_common():
        key = normalize("NFKC", label)
        spelling[label] = commonest.setdefault(key.casefold() if len(key) > 1 else key, label)
        if spelling[label] != label:
            warn(f"the label {label!r} is read as {spelling[label]!r}")
    return spelling


def _described(box: Box) -> str:
    left, top, right, bottom = box.xyxy
    return f"the {right - left:g}x{bottom - top:g} box at ({left:g}, {top:g})"
