"""What the name of a file or folder says about its content."""

import os
import re
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from boostlocal.io.folders import SUFFIXES

SPLIT_SPELLINGS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
IMAGE_FOLDERS = frozenset(
    {"images", "image", "imgs", "img", "jpegimages", "pngimages"}
    | {"photos", "pictures", "pics", "frames"}
)

_LABEL_WORDS = frozenset(
    {"label", "labels", "annotation", "annotations", "ann", "anns", "anno", "annos", "annot"}
    | {"annots", "gt", "gts", "groundtruth", "truth", "boxes", "bbox", "bboxes", "lists"}
    | {"xml", "xmls", "json", "jsons", "txt", "txts", "csv", "yolo", "voc", "coco"}
)
_MASK_WORDS = frozenset({"mask", "masks", "panoptic", "segmentation", "segmentations"})
_NEGATIVE_WORDS = frozenset(
    {"neg", "negs", "negative", "negatives", "bg", "background", "backgrounds"}
)
_SPLIT_OF_WORD = {word: split for split, words in SPLIT_SPELLINGS.items() for word in words}
_FILLER_WORDS = frozenset(
    {"set", "data", "obj", "split", "autosplit", "list", "files", "format", "samples"}
    | {"ground", "pascal", "v"}
)


@lru_cache(maxsize=1024)
def words_of(name: str) -> frozenset[str]:
    """The words of "TrainImages_2017" are train and images."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return frozenset(re.findall(r"[^\W\d_]+", spaced.casefold()))


def is_image_folder(name: str) -> bool:
    return _says_only(name, IMAGE_FOLDERS)


def is_label_folder(name: str) -> bool:
    return _says_only(name, _LABEL_WORDS)


def is_mask_folder(name: str) -> bool:
    words = words_of(name)
    return "panoptic" in words or _says_only(name, _MASK_WORDS, also={"class", "object", "gt"})


def is_negative_name(name: str) -> bool:
    return _says_only(name, _NEGATIVE_WORDS, also=IMAGE_FOLDERS)


def is_generic(name: str) -> bool:
    """Whether a folder is named as a part of any data set, as "train" and "labels" are."""
    return _says_only(name, {*IMAGE_FOLDERS, *_LABEL_WORDS, *_SPLIT_OF_WORD})


def is_readme(name: str) -> bool:
    return name.casefold().startswith(("readme", "read_me", "read me", "read-me"))


def split_named(name: str) -> str | None:
    """The split that a name stands for alone: "train_images" does, "train_station" does not."""
    return split_mentioned(name) if is_generic(name) else None


def split_mentioned(name: str) -> str | None:
    """The one split among a name's words, as in "instances_val2017"."""
    splits = {_SPLIT_OF_WORD[word] for word in words_of(name) if word in _SPLIT_OF_WORD}
    return splits.pop() if len(splits) == 1 else None


def has_suffix(file: Path, *suffixes: str) -> bool:
    return file.suffix.lower() in suffixes


def is_image_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def name_key(name: str) -> str:
    """What stays of a name when it is copied between file systems."""
    return normalize("NFC", name).casefold()


def stem_key(name: str) -> str:
    """The same, less an image's ending."""
    return name_key(name[: name.rfind(".")] if is_image_name(name) else name)


def parts_of(path: str | os.PathLike[str]) -> list[str]:
    """The folders and the name in a path from any system, less "." and ".."."""
    parts = os.fspath(path).strip().replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")] or [""]


def _says_only(
    name: str, wanted: frozenset[str] | set[str], also: frozenset[str] | set[str] = _FILLER_WORDS
) -> bool:
    """Whether a name has a wanted word, and else only words that any data set might use."""
    words = words_of(name)
    return bool(words & wanted) and not words.difference(
        wanted, also, _FILLER_WORDS, _SPLIT_OF_WORD
    )
