"""What a label file says about each image, and how its faults are reported."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from boostlocal.io.labels.text import is_yes
from boostlocal.io.photos import DatasetError, LabelWarning

EVERY_LABEL = "__ignore__"  # LabelMe's name for a region to ignore, whatever is looked for.

_CROWD_FLAGS = frozenset({"iscrowd", "is_crowd", "crowd", "isgroupof"})
_IGNORE_FLAGS = frozenset({"difficult", "ignore", "ignored", *_CROWD_FLAGS})
_FAULTS_TO_REFUSE = 3  # Fewer faults than this are slips, even in a very small file.


class Box(NamedTuple):
    """`where` names its file and line. A `relative` box is in shares of the image's sides."""

    label: str
    xyxy: Sequence[float]
    where: str
    ignored: bool = False
    crowd: bool = False
    relative: bool = False


@dataclass(slots=True, eq=False)
class Entry:
    """One image in the label file `source`.

    Attributes
    ----------
    names
        The paths or names by which the file knows the image, best first.
    size, split
        What the file declares of the image, if anything.
    is_sidecar
        The file describes this image alone, and is named after it.
    is_from_cwd
        The format's paths may be relative to the folder in which a command ran.
    where
        The file and line that name the image, if the format has lines.
    embedded
        Gives the bytes of the image, if the file holds a copy.
    image
        The image's file, once the locator has found it.
    faults
        A message for each box that had to be skipped.
    """

    source: Path
    names: Sequence[str]
    size: tuple[float, float] | None = None
    boxes: list[Box] = field(default_factory=list)
    split: str | None = None
    is_sidecar: bool = False
    is_from_cwd: bool = False
    where: str | None = None
    embedded: Callable[[], bytes] | None = None
    image: Path | None = None
    is_complete: bool = True
    faults: list[str] = field(default_factory=list)

    def skip(self, where: str, cause: object, *, hides_object: bool = True) -> None:
        """Note a box that cannot be used. If it may hide an object, the image is incomplete."""
        self.faults.append(f"{where}: {cause}")
        self.is_complete &= not hides_object

    @contextmanager
    def reading(self, where: str) -> Iterator[None]:
        """Skip a box that cannot be read, and go on."""
        try:
            yield
        except (ValueError, TypeError) as error:
            self.skip(where, error)


def label_from(name: object) -> str:
    """A box's label, which is empty if the file gives none."""
    return "" if name is None else str(name).strip()


def flags_in(attributes: Mapping[str, Any]) -> tuple[bool, bool]:
    """Whether a box with these attributes is ignored, and whether it is a crowd."""
    raised = {name.casefold() for name, value in attributes.items() if is_yes(value)}
    return bool(raised & _IGNORE_FLAGS), bool(raised & _CROWD_FLAGS)


def warn(message: str) -> None:
    warnings.warn(message, LabelWarning, stacklevel=2)


def warn_once(messages: Sequence[str]) -> None:
    """One warning for something that may be true of every image."""
    if messages:
        more = len(messages) - 1
        warn(messages[0] + (f" (and {more} more like it)" if more else ""))


def report_faults(faults: Sequence[str], n_good: int, where: object) -> None:
    """Name each fault. If most boxes have one, the format was mistaken, so refuse it once."""
    if len(faults) > n_good and len(faults) >= _FAULTS_TO_REFUSE:
        raise DatasetError(
            f"{where} is in no known label format, or is damaged: {len(faults)} of its "
            f"{len(faults) + n_good} boxes cannot be used. The first is {faults[0]}"
        )
    for fault in faults:
        warn(f"{fault}; skipped")
