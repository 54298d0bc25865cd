"""The text of a label file, and the numbers in it."""

import math
from pathlib import Path
from unicodedata import normalize

import charset_normalizer

from boostlocal.io.photos import DatasetError

MAX_BYTES = 1 << 30

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first one that fits a file is used.
_YES = frozenset({"1", "1.0", "true", "yes", "y", "x"})


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise DatasetError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a label file")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    # The order decides, not how natural the text looks, so one character is sample enough.
    matches = charset_normalizer.from_bytes(
        read_bytes(path), steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise DatasetError(f"{path} is not text; save it as UTF-8")
    return str(match)


def filled_lines(path: Path) -> list[tuple[int, str]]:
    """The lines with their numbers, less empty ones and comments."""
    lines = enumerate((line.strip() for line in read_text(path).splitlines()), 1)
    return [(count, line) for count, line in lines if line and not line.startswith("#")]


def line_of(path: Path | str, count: int) -> str:
    return f"{path}, line {count}"


def number(value: object) -> float:
    """A finite number, which text may spell with a decimal point or a decimal comma."""
    if (type(value) is float or type(value) is int) and -1e30 < value < 1e30:
        return value
    if type(value) is str:
        try:
            if -1e30 < (parsed := float(value)) < 1e30:
                return parsed
        except ValueError:
            pass  # Few numbers need the slower reading below.
    spelled = normalize("NFKC", str("" if value is None else value)).strip()
    try:
        parsed = float(spelled.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        parsed = math.nan
    if not -1e30 < parsed < 1e30:
        raise ValueError(f"{spelled[:40]!r} is not a number" if spelled else "a number is missing")
    return parsed


def is_number(value: object) -> bool:
    try:
        number(value)
    except ValueError:
        return False
    return True


def size_of(width: object, height: object) -> tuple[float, float] | None:
    """An image's size, or None where a tool left it out or wrote zeros."""
    try:
        across, down = number(width), number(height)
    except ValueError:
        return None
    return (across, down) if across > 0 and down > 0 else None


def is_yes(value: object) -> bool:
    return bool(value) and str(value).strip().casefold() in _YES
