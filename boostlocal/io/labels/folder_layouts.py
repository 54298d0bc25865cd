"""Reads all the labels in a folder, or takes its images for crops if it can have no labels."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from boostlocal.io.folders import files_under, images_under, is_image_file, is_video_file
from boostlocal.io.labels import naming, splits, yolo
from boostlocal.io.labels.class_lists import ClassLists, is_class_list
from boostlocal.io.labels.crops import crop_entries, mask_among, negatives_among, possible_labels
from boostlocal.io.labels.entries import Entry, warn, warn_once
from boostlocal.io.labels.image_lists import read_list
from boostlocal.io.labels.json_formats import read_json
from boostlocal.io.labels.locator import Locator
from boostlocal.io.labels.naming import has_suffix, stem_key
from boostlocal.io.labels.spreadsheets import is_detector_output, read_table
from boostlocal.io.labels.text import filled_lines, read_text
from boostlocal.io.labels.xml_formats import read_xml
from boostlocal.io.photos import DatasetError

_FORMATS = (
    "Pascal VOC, COCO, YOLO, CVAT, Label Studio, LabelMe, Create ML, Edge Impulse, dlib's XML, "
    "Keras YOLO's lists, OpenCV's info.dat and .vec, makesense's CSV, and any CSV whose header "
    "names an image and a box (such as image,xmin,ymin,xmax,ymax or image,x,y,width,height)"
)
_SIDECAR_SUFFIXES = (".xml", ".json", ".txt")
_MAX_BLANK_BYTES = 64
_MAX_PROBED_BYTES = 1 << 29
_NAMES_TO_PROBE = 20

_Reader = Callable[[Path], list[Entry] | None]


@dataclass
class Found:
    """Located entries, and the split that they were narrowed to."""

    entries: list[Entry]
    split: str | None = None


def read_folder(folder: Path, locator: Locator, wanted: str | None) -> Found:
    files = files_under(folder)
    images = [Path(os.path.abspath(file)) for file in files if is_image_file(file)]
    others = [file for file in files if not is_image_file(file)]
    reading = _Reading(folder, others, images, locator)
    entries, root = reading.entries(), folder
    if not entries and images:
        entries, root = _labels_beside(folder, images, locator, reading)
    if not any(entry.boxes or entry.faults for entry in entries):
        _refuse_unread(folder, reading, [] if entries else images)
    if entries:
        labelled = {entry.image for entry in entries}
        left_out = [image for image in images if image not in labelled]
        if any(has_suffix(entry.source, ".txt", ".dat", ".lst", ".info") for entry in entries):
            negatives = negatives_among(left_out, folder, images)
            entries += [
                Entry(image, [image.name], is_sidecar=True, image=image) for image in negatives
            ]
            left_out = [image for image in left_out if image not in negatives]
        if not locator.images:
            _warn_left_out(left_out, folder, reading)
    elif crops := images_under(Path(os.path.abspath(folder))):
        entries = crop_entries(crops, folder)
    else:
        raise DatasetError(f"{folder} holds neither labels nor images")
    if wanted is not None:
        splits.assign(entries, root, folder, others)
    return Found(*splits.pick(entries, wanted, folder))


def read_each(
    files: Iterable[Path], reader: _Reader, errors: list[DatasetError] | None = None
) -> list[Entry]:
    """The entries of many files. A broken one among sidecar files is named and passed over.

    If none can be read they may not be labels at all, and their errors go to `errors`.
    """
    entries: list[Entry] = []
    broken = []
    for file in files:
        try:
            if not _is_blank(file):
                entries += reader(file) or []
            elif errors is None:
                entries.append(Entry(file, [file.stem], is_sidecar=True))
        except DatasetError as error:
            broken.append(error)
    if not entries and errors is not None:
        errors += broken
    elif broken and not (entries and all(entry.is_sidecar for entry in entries)):
        raise broken[0]
    else:
        warn_once([f"{error}; skipped" for error in broken])
    return entries


def unknown_format(path: Path, advice: str = "") -> DatasetError:
    return DatasetError(
        f"{path} is in no known format of labels. {advice}The known ones are {_FORMATS}"
    )


def warn_unlabelled(count: int, where: Path, detail: str = "") -> None:
    if count:
        warn(
            f"{where}: {count} images have no label file or row{detail}, and are left out; "
            "an empty label file means an image with no object"
        )


class _Reading:
    """Tries the formats in their order of preference, until every image has its labels."""

    def __init__(
        self, folder: Path, files: Sequence[Path], images: Sequence[Path], locator: Locator
    ) -> None:
        self.files = [file for file in files if not naming.is_readme(file.name)]
        self.folder, self.images, self.locator = folder, images, locator
        self.errors: list[DatasetError] = []
        self.sources: set[Path] = set()

    def entries(self) -> list[Entry]:
        entries: list[Entry] = []
        labelled: set[Path | None] = {None}
        for read in (self._xml, self._json, self._yolo, self._tables, self._lists, self._blanks):
            try:
                found = self.locator.locate(read())
            except DatasetError as error:
                if not entries:
                    raise
                self.errors.append(error)
                continue
            self.sources.update(entry.source for entry in found)
            # Tools save a second copy of the labels in another format. Only new images count.
            is_first = not entries and read != self._blanks
            used = {entry.source for entry in found if is_first or entry.image not in labelled}
            entries += [
                e for e in found if e.source in used and (not e.image or e.image not in labelled)
            ]
            labelled.update(entry.image for entry in found)
            if self.images and labelled.issuperset(self.images):
                break
        order = {file: position for position, file in enumerate(self.files)}
        return sorted(entries, key=lambda entry: order[entry.source])

    def unread(self) -> Iterator[Path]:
        """The files that gave no entry, though they could be labels."""
        return possible_labels([f for f in self.files if f not in self.sources], self.images)

    def _with_suffix(self, *suffixes: str) -> list[Path]:
        return [f for f in self.files if has_suffix(f, *suffixes) and f not in self.sources]

    def _xml(self) -> list[Entry]:
        return read_each(self._with_suffix(".xml"), read_xml, self.errors)

    def _json(self) -> list[Entry]:
        files = [f for f in self._with_suffix(".json", ".labels") if not is_class_list(f.name)]
        return read_each(files, read_json, self.errors)

    def _yolo(self) -> list[Entry]:
        """Once one file is YOLO's, so is every text file that is named after an image."""
        texts = self._with_suffix(".txt")
        sure = set(filter(yolo.is_label_file, texts))
        if not sure:
            return []
        others = [Entry(file, [file.stem], is_sidecar=True) for file in texts if file not in sure]
        stems = {stem_key(image.name) for image in self.images}
        beside = {file.parent for file in sure}
        others = [e for e in others if e.source.parent in beside or stem_key(e.names[0]) in stems]
        sure.update(entry.source for entry in self.locator.locate(others) if entry.image)
        return yolo.read_yolo((file for file in texts if file in sure), self.folder)

    def _tables(self) -> list[Entry]:
        tables = [f for f in self._with_suffix(".csv", ".tsv") if not is_detector_output(f)]
        return read_each(tables, read_table, self.errors)

    def _lists(self) -> list[Entry]:
        """A list without boxes counts only beside one with boxes, and if it is of negatives."""
        classes = ClassLists(self.folder)

        def read(file: Path) -> list[Entry] | None:
            entries = read_table(file) or read_list(file, classes) or []
            has_boxes = any(entry.boxes for entry in entries)
            return entries if has_boxes or naming.is_negative_name(file.stem) else None

        entries = read_each(self._with_suffix(".txt", ".dat", ".lst", ".info"), read, self.errors)
        return entries if any(entry.boxes for entry in entries) else []

    def _blanks(self) -> list[Entry]:
        files = filter(_is_blank, self._with_suffix(*_SIDECAR_SUFFIXES))
        return [Entry(file, [file.stem], is_sidecar=True) for file in files]


def _is_blank(file: Path) -> bool:
    return file.stat().st_size <= _MAX_BLANK_BYTES and not filled_lines(file)


def _labels_beside(
    folder: Path, images: Sequence[Path], locator: Locator, reading: _Reading
) -> tuple[list[Entry], Path]:
    """For a folder of only images, their entries in a label file or folder next to it.

    Files there that cannot be read are added to `reading`, so the images do not pass for crops.
    """
    own = set(images)
    for root, files in _files_beside(Path(os.path.abspath(folder)), images, locator):
        nearby = _Reading(Path(os.path.commonpath([root, images[0]])), files, images, locator)
        if kept := [entry for entry in nearby.entries() if entry.image in own]:
            return kept, root
        if unread := list(nearby.unread()):
            reading.files += unread
            reading.errors += nearby.errors
    return [], folder


def _files_beside(
    folder: Path, images: Sequence[Path], locator: Locator
) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder near a folder of images, with its files that may be about them."""
    stems = {stem_key(image.name) for image in images}
    samples = [image.name for image in images[:: len(images) // _NAMES_TO_PROBE + 1]]

    def is_about_them(file: Path) -> bool:
        if is_image_file(file) or is_video_file(file) or not file.is_file():
            return False
        if stem_key(file.stem) in stems:
            return has_suffix(file, *_SIDECAR_SUFFIXES)
        try:
            text = read_text(file) if file.stat().st_size <= _MAX_PROBED_BYTES else ""
        except (DatasetError, OSError):
            return False
        return any(name in text for name in samples)

    for ancestor in (folder, folder.parent):
        above, is_for_images = ancestor.parent, naming.is_image_folder(ancestor.name)
        listing = locator.places.listing(above)
        for name in listing.folders:
            if naming.is_label_folder(name) and name != ancestor.name:
                twin = above / name / folder.relative_to(ancestor)
                root = twin if twin.is_dir() else above / name
                files = [file for file in files_under(root) if not is_image_file(file)]
                yield root, files if is_for_images else list(filter(is_about_them, files))
        if naming.is_generic(ancestor.name):
            files = [above / name for name in sorted(listing.files) if not name.startswith(".")]
            named = {
                file
                for file in (files if is_for_images else ())
                if naming.is_label_folder(file.stem)
                and naming.split_mentioned(file.stem) in (None, naming.split_mentioned(folder.name))
            }
            yield above, [file for file in files if file in named or is_about_them(file)]


def _refuse_unread(folder: Path, reading: _Reading, crops: Sequence[Path]) -> None:
    """Photos whose labels cannot be read must pass neither for crops nor for backgrounds."""
    if reading.errors:
        raise reading.errors[0]
    advice = "If the images are crops of the object, move it out of their way. " if crops else ""
    unread = sorted(reading.unread(), key=lambda file: is_class_list(file.name))
    if unread and has_suffix(unread[0], ".csv") and is_detector_output(unread[0]):
        raise DatasetError(f"{unread[0]} holds detections; to use them as labels, name that file")
    if unread:
        raise unknown_format(unread[0], advice)
    if mask := mask_among(crops, folder):
        raise unknown_format(mask, "It seems to be a mask, and masks are not read. ")


def _warn_left_out(images: Sequence[Path], folder: Path, reading: _Reading) -> None:
    photos = [image for image in images if not naming.is_mask_folder(image.parent.name)]
    if not photos:
        return
    remarks = [f"such as {photos[0].name}", *map(str, reading.errors[:1])]
    if unread := next((file for file in reading.unread() if not is_class_list(file.name)), None):
        remarks.append(f"{unread} was not read")
    warn_unlabelled(len(photos), folder, f" ({'; '.join(remarks[:2])})")
