"""What a label file says, before its images are found and its boxes checked."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import charset_normalizer

from boostlocal.io.photos import DatasetError, LabelWarning

MOST_BYTES = 1 << 30

_YES = frozenset({"1", "1.0", "true", "yes", "y", "x"})


class Box(NamedTuple):
    """`where` names its file and line. A `relative` box is in shares of the image's sides."""

    label: str
    xyxy: Sequence[float]
    where: str
    ignored: bool = False
    relative: bool = False
    crowd: bool = False


@dataclass
class Entry:
    """One image in the file `source`: its names, best first, and the size that the file gives."""

    source: Path
    names: Sequence[str]
    size: tuple[float, float] | None = None
    boxes: list[Box] = field(default_factory=list)
    is_complete: bool = True

    @contextmanager
    def reading(self, where: str) -> Iterator[None]:
        """Name a box that cannot be read, and go on."""
        try:
            yield
        except (ValueError, TypeError) as error:
            self.is_complete = False
            warn(f"{where}: {error}; skipped")


def warn(message: str) -> None:
    warnings.warn(message, LabelWarning, stacklevel=2)


def line_of(path: Path, number: int) -> str:
    return f"{path}, line {number}"


def read_text(path: Path) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    if path.stat().st_size > MOST_BYTES:
        raise DatasetError(f"{path} is over the limit of {MOST_BYTES >> 20} MB for a label file")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, threshold=10, cp_isolation=encodings).best()
    if text is None:
        raise DatasetError(f"{path} is not text; save it as UTF-8")
    return str(text)


def filled_lines(path: Path) -> list[tuple[int, str]]:
    """The lines with their numbers, less empty ones and comments."""
    lines = enumerate((line.strip() for line in read_text(path).splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def number(text: object) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    spelled = (
        normalize("NFKC", str("" if text is None else text)).strip().replace("\N{MINUS SIGN}", "-")
    )
    try:
        value = float(spelled.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{spelled!r} is not a number" if spelled else "a number is missing")
    return value


def size_of(width: object, height: object) -> tuple[float, float] | None:
    """An image's size, or None where a tool left it out or wrote zeros."""
    try:
        size = number(width), number(height)
    except ValueError:
        return None
    return size if min(size) > 0 else None


def is_yes(text: object) -> bool:
    return str(text).strip().casefold() in _YES


def corners(x: float, y: float, width: float, height: float) -> tuple[float, ...]:
    return x, y, x + width, y + height


def around(points: Sequence[float]) -> tuple[float, ...]:
    """The box around x, y, x, y, ..."""
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())
