"""Turns located entries into photos, and checks each box against its image.

A data set has many small boxes, so they are checked all at once, as arrays.
"""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from unicodedata import normalize

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.io.images import read_pixels
from boostlocal.io.labels.entries import EVERY_LABEL, Box, Entry, report_faults, warn, warn_once
from boostlocal.io.labels.headers import quick_layout
from boostlocal.io.labels.naming import is_image_name
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError, Photo

MAX_EMBEDDED_BYTES = 1 << 31

_MIN_SIDE = 0.999
_MIN_SHARE_INSIDE = 0.1
_SLACK = 2  # Pixels by which tools disagree on where an image ends.
_SWAPS_TO_REFUSE = 10
_UNKNOWN_SIZE = (math.inf, math.inf)

_Size = tuple[float, float]


def assemble(entries: Sequence[Entry]) -> list[Photo]:
    """A photo for each image. One that was not found keeps the path where it should be."""
    images: list[Path | Array] = []
    sizes: list[_Size] = []
    resized: list[str] = []
    embedded_bytes = 0
    for entry in entries:
        if entry.image is not None:
            images.append(entry.image)
            stored, orientation = quick_layout(entry.image)
        elif entry.embedded is not None:
            images.append(pixels := _embedded_pixels(entry, entry.embedded, embedded_bytes))
            embedded_bytes += pixels.nbytes
            stored, orientation = (pixels.shape[1], pixels.shape[0]), 1
        else:
            images.append(expected_path(entry))
            sizes.append(entry.size or _UNKNOWN_SIZE)
            if entry.size is None:
                entry.boxes = [box for box in entry.boxes if not box.relative]
            continue
        sizes.append((stored[1], stored[0]) if orientation > 4 else stored)
        if entry.boxes and (orientation > 4 or entry.size not in (None, stored)):
            resized += _fit_to_image(entry, stored, orientation)
    warn_once(resized)
    photos = as_photos(images, sizes, entries, from_files=True)
    return _as_crops(photos, {id(i): size for i, size in zip(images, sizes, strict=True)})


def expected_path(entry: Entry) -> Path:
    name = next(filter(is_image_name, entry.names), entry.names[0])
    path = entry.source.parent / name.replace("\\", "/")
    if os.path.isfile(path):  # It is there but is no image, or is the image of another entry.
        return path.with_name(f"{path.name} (as named in {entry.source.name})")
    return path


def as_photos(
    images: Sequence[Path | Array],
    sizes: Sequence[_Size],
    entries: Sequence[Entry],
    from_files: bool = False,
) -> list[Photo]:
    """Clip the boxes, skip those that cannot be used, and settle the labels' spelling.

    Entries from files are merged if they share an image, and may have boxes drawn backwards.
    """
    _spread_ignored_regions(entries)
    boxes = list(chain.from_iterable(entry.boxes for entry in entries))
    names, sides = [box.label for box in boxes], [box.xyxy for box in boxes]
    ignored, crowd, relative = (
        np.fromiter(map(attrgetter(flag), boxes), bool) for flag in ("ignored", "crowd", "relative")
    )
    owners = np.repeat(np.arange(len(entries)), [len(entry.boxes) for entry in entries])
    limits = np.tile(np.array(sizes, float).reshape(-1, 2), 2)[owners]
    xyxy = np.fromiter(chain.from_iterable(sides), float, 4 * len(boxes)).reshape(-1, 4)
    xyxy[relative] *= limits[relative]
    if from_files:
        _mend_swapped_corners(xyxy, boxes)
    usable = _clip(xyxy, limits, boxes, entries, owners)
    _report(entries, np.bincount(owners[usable], minlength=len(entries)).tolist(), from_files)

    if "" in names and any(names):
        warn_once([f"{b.where}: the box has no label of its own" for b in boxes if not b.label])
    labels, classes = _spelled_alike([name or DEFAULT_LABEL for name in names])
    places: dict[object, int] = {}
    keys = (str(i) if from_files and isinstance(i, Path) else n for n, i in enumerate(images))
    firsts = np.array([places.setdefault(key, n) for n, key in enumerate(keys)], int)
    kept = _without_repeats(np.flatnonzero(usable), firsts[owners], classes, xyxy)
    _warn_labelled_twice(entries, firsts, np.unique(owners[kept]))
    incomplete = {firsts[n] for n, entry in enumerate(entries) if not entry.is_complete}

    ends = np.bincount(firsts[owners[kept]], minlength=len(entries)).cumsum().tolist()
    xyxy, labels, ignored, crowd = xyxy[kept], labels[classes[kept]], ignored[kept], crowd[kept]
    photos = []
    for n in places.values():
        own = slice(ends[n - 1] if n else 0, ends[n])
        photos.append(
            Photo(
                images[n],
                xyxy[own],
                labels[own],
                ignored[own],
                crowd=crowd[own],
                is_complete=n not in incomplete,
            )
        )
    return photos


def _embedded_pixels(entry: Entry, content: Callable[[], bytes], bytes_so_far: int) -> Array:
    if bytes_so_far > MAX_EMBEDDED_BYTES:
        raise DatasetError(
            f"the images inside {entry.source} and its like are over the limit of "
            f"{MAX_EMBEDDED_BYTES >> 30} GB of pixels; say where their files are with --images"
        )
    try:
        return read_pixels(content())
    except ValueError:
        raise DatasetError(
            f"{entry.names[0]} is missing, and its copy in {entry.source} cannot be read"
        ) from None


def _fit_to_image(entry: Entry, stored: Size, orientation: int) -> list[str]:
    """Boxes are on the upright image at its present size, unless the label file shows otherwise.

    Returns a message if the label file gives another size.
    """
    upright = (stored[1], stored[0]) if orientation > 4 else stored
    xyxy = np.array([box.xyxy for box in entry.boxes], float)
    is_relative = entry.boxes[0].relative
    reach = xyxy.reshape(-1, 2).max(axis=0) - _SLACK
    fits_only_stored = not is_relative and (reach <= stored).all() and (reach > upright).any()
    messages = []
    if upright != stored and (entry.size == stored or (fits_only_stored and not entry.size)):
        xyxy = _turned(xyxy, (1, 1) if is_relative else stored, orientation)
    elif entry.size and not is_relative and np.abs(np.subtract(upright, entry.size)).max() > 1:
        factors = np.divide(upright, entry.size)
        is_resized = abs(factors[0] / factors[1] - 1) < 0.02 and (reach <= entry.size).all()
        xyxy *= np.tile(factors, 2) if is_resized else 1
        messages.append(
            f"{entry.source} gives {entry.image.name if entry.image else entry.names[0]} as "
            f"{entry.size[0]:g}x{entry.size[1]:g}, but it is {upright[0]}x{upright[1]}; "
            f"its boxes were {'scaled' if is_resized else 'left alone'}"
        )
    entry.boxes = [b._replace(xyxy=row) for b, row in zip(entry.boxes, xyxy.tolist(), strict=True)]
    return messages


def _turned(xyxy: Floats, stored: Size, orientation: int) -> Floats:
    """From stored to upright pixels, for the EXIF orientations 5 to 8, which swap the sides."""
    turned = xyxy[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = stored[1] - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = stored[0] - turned[:, [3, 1]]
    return turned


def _spread_ignored_regions(entries: Sequence[Entry]) -> None:
    """A region that is ignored whatever its label becomes an ignored box of each label."""
    labels = {box.label for entry in entries for box in entry.boxes}
    if EVERY_LABEL in labels:
        named = sorted(labels - {EVERY_LABEL}) or [DEFAULT_LABEL]
        for entry in entries:
            entry.boxes = [
                box._replace(label=label, ignored=True, crowd=True)
                if box.label == EVERY_LABEL
                else box
                for box in entry.boxes
                for label in (named if box.label == EVERY_LABEL else [box.label])
            ]


def _mend_swapped_corners(xyxy: Floats, boxes: Sequence[Box]) -> None:
    """A box may be drawn from any corner. If most are swapped, the columns are misnamed."""
    swapped = np.flatnonzero((xyxy[:, 2:] < xyxy[:, :2]).any(axis=1)).tolist()
    if len(swapped) > len(xyxy) / 2 and len(swapped) >= _SWAPS_TO_REFUSE:
        raise DatasetError(
            f"{boxes[swapped[0]].where}: this box and {len(swapped) - 1} more end before they "
            "begin; are widths and heights given in place of right and bottom sides?"
        )
    warn_once([f"{boxes[i].where}: the box's corners are swapped; put in order" for i in swapped])
    xyxy[swapped] = np.sort(xyxy[swapped].reshape(-1, 2, 2), axis=1).reshape(-1, 4)


def _clip(
    xyxy: Floats, limits: Floats, boxes: Sequence[Box], entries: Sequence[Entry], owners: Array
) -> Array:
    """Clip the boxes in place. Returns which have an area and lie in their image."""
    inside = xyxy.clip(0, limits)
    with np.errstate(invalid="ignore"):
        extent = xyxy[:, 2:] - xyxy[:, :2]
    visible = inside[:, 2:] - inside[:, :2]
    has_area = np.minimum(*extent.T) >= _MIN_SIDE
    usable = has_area & (np.minimum(*visible.T) >= _MIN_SIDE)
    usable &= visible[:, 0] * visible[:, 1] >= _MIN_SHARE_INSIDE * extent[:, 0] * extent[:, 1]
    for i in np.flatnonzero(~usable).tolist():
        (left, top), (width, height) = xyxy[i, :2].tolist(), extent[i].tolist()
        entries[owners[i]].skip(
            boxes[i].where,
            f"the {width:g}x{height:g} box at ({left:g}, {top:g}) "
            + ("lies outside its image" if has_area[i] else "has no area"),
            hides_object=bool(has_area[i]) or min(width, height) < 0,
        )
    xyxy[:] = inside
    return usable


def _report(entries: Sequence[Entry], n_usable: Sequence[int], from_files: bool) -> None:
    """The faults are weighed for each label file, or for each folder of sidecar files."""
    if not any(entry.faults for entry in entries):
        return
    faults: dict[Path, list[str]] = {}
    n_good: Counter[Path] = Counter()
    for entry, count in zip(entries, n_usable, strict=True):
        group = entry.source.parent if entry.is_sidecar else entry.source
        faults.setdefault(group, []).extend(entry.faults)
        n_good[group] += count
    for group, own in faults.items():
        report_faults(own, n_good[group] if from_files else len(own), group)


def _spelled_alike(names: Sequence[str]) -> tuple[Array, Array]:
    """The distinct labels, and the place of each name among them.

    Words that differ only in case are one label, in its commonest spelling. Single letters stay
    apart, since "a" and "A" may well be two classes.
    """
    labels: list[str] = []
    place_of_key: dict[str, int] = {}
    places = {}
    counts = Counter(names)
    for name in sorted(counts, key=lambda n: (-counts[n], not n.isascii(), not n.islower())):
        key = normalize("NFKC", name)
        places[name] = place_of_key.setdefault(key.casefold() if len(key) > 1 else key, len(labels))
        if places[name] == len(labels):
            labels.append(normalize("NFC", name))
        elif normalize("NFC", name) != labels[places[name]]:
            warn(f"the label {name!r} is read as {labels[places[name]]!r}")
    return np.array(labels, str), np.fromiter(map(places.__getitem__, names), int, len(names))


def _without_repeats(rows: Array, photos: Array, classes: Array, xyxy: Floats) -> Array:
    """The rows, less those that repeat an earlier one, sorted by photo."""
    keys = np.column_stack([photos, classes, xyxy])[rows]
    _, first = np.unique(keys.view(f"V{keys.itemsize * keys.shape[1]}"), return_index=True)
    rows = rows[np.sort(first)]
    return rows[np.argsort(photos[rows], kind="stable")]


def _warn_labelled_twice(entries: Sequence[Entry], firsts: Array, with_boxes: Array) -> None:
    """`with_boxes` are the entries that add a box which no earlier entry has."""
    pairs = [(entries[firsts[n]], entries[n]) for n in with_boxes[firsts[with_boxes] != with_boxes]]
    warn_once(
        [
            f"both {first.source} and {later.source} label {later.image or later.names[0]}; "
            "all their boxes are used"
            for first, later in pairs
            if first.boxes and first.source != later.source
        ]
    )


def _as_crops(photos: list[Photo], sizes: dict[int, _Size]) -> list[Photo]:
    """If every labelled image is filled by its one box, they are crops and not photos."""

    def is_filled(photo: Photo) -> bool:
        whole = (0, 0, *sizes[id(photo.image)])
        return len(photo.xyxy) == 1 and bool((abs(photo.xyxy - whole) <= _SLACK).all())

    if not all(is_filled(photo) for photo in photos if len(photo.xyxy)):
        return photos
    return [replace(photo, is_crop=bool(len(photo.xyxy))) for photo in photos]
