"""The one rule by which every command protects users' files.

An output replaces a file only if that is an earlier output of its kind. Anything else needs
--overwrite, and an input is never replaced.
"""

import csv
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from boostlocal.io.atomic import PathLike, check_writable
from boostlocal.io.container import kind_of

_BYTES_SEARCHED = 1 << 16


class OutputKind(NamedTuple):
    """What an output is called in messages, and how to tell that a file is one."""

    name: str
    recognises: Callable[[Path], bool]


MODEL = OutputKind("a boostlocal model", lambda path: kind_of(path) == "detector")
CHECKPOINT = OutputKind("a boostlocal checkpoint", lambda path: kind_of(path) == "checkpoint")


class Outputs:
    """Checks each file that a command will write, before the work starts.

    Parameters
    ----------
    inputs
        The files that the command is given. "-" is standard input.
    is_data
        Whether a file is among those that the inputs lead to, such as a data set's images.
    """

    def __init__(
        self,
        inputs: Iterable[PathLike],
        overwrite: bool,
        is_data: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self._inputs, self._overwrite, self._is_data = list(inputs), overwrite, is_data
        self._claimed: set[object] = set()

    def claim(self, path: Path | None, kind: OutputKind, new_folders: bool = False) -> None:
        """Raise unless `path` may be written. With `new_folders`, its folder need not exist."""
        if path is None:
            return
        first_missing = path
        while new_folders and not os.path.lexists(first_missing.parent):
            first_missing = first_missing.parent
        check_writable(first_missing)
        if path.exists() and not path.is_file():  # A pipe or a device holds nothing to lose.
            return
        identity = _identity(path) or os.path.realpath(path)
        if identity in self._claimed:
            raise ValueError(f"two outputs would both go to {path}; give them different files")
        self._claimed.add(identity)
        if not path.exists():
            return
        is_earlier = kind.recognises(path)
        if identity in self._input_identities or (not is_earlier and self._is_data(path)):
            raise ValueError(f"{path} is also an input; write to another place")
        if not (is_earlier or self._overwrite or path.stat().st_size == 0):
            raise ValueError(
                f"{path} exists and is not {kind.name}; "
                "write to another place, or add --overwrite to replace it"
            )

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self._inputs))


def is_among(path: Path, files: Iterable[PathLike]) -> bool:
    """Whether an existing file is one of these, by whatever name or link."""
    return _identity(path) in map(_identity, files)


def drawing_mark(command: str) -> str:
    """The text in a picture's or a video's metadata by which a later run knows it."""
    return f"Drawn by boostlocal {command}"


def drawing_kind(command: str) -> OutputKind:
    return OutputKind(
        f"an earlier drawing by `{command}`", partial(has_text, drawing_mark(command))
    )


def starts_with(path: Path, *starts: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(max(map(len, starts))).startswith(starts)


def table_kind(command: str, columns: Sequence[str], optional: Sequence[str] = ()) -> OutputKind:
    """Results that someone has edited are labels, so every row must be as the command wrote it."""

    def recognises(path: Path) -> bool:
        if not starts_with(path, ",".join(columns).encode()):
            return False
        with path.open(encoding="utf-8", errors="replace", newline="") as file, suppress(csv.Error):
            header = file.readline().removesuffix("\n").split(",")
            if header[: len(columns)] != [*columns] or set(header) - {*columns, *optional}:
                return False
            numbers = [header.index(name) for name in ("x", "y", "width", "height", "score")]
            return all(
                len(row) == len(header) and all(_is_python_float(row[at]) for at in numbers)
                for row in csv.reader(file)
            )
        return False

    return OutputKind(f"an earlier, unedited table from `{command}`", recognises)


def _is_python_float(cell: str) -> bool:
    """People and spreadsheets write 60 where Python writes 60.0."""
    try:
        return repr(float(cell)) == cell
    except ValueError:
        return False


def has_text(mark: str, path: Path) -> bool:
    """Only the file's start and end are searched, where formats keep their metadata."""
    with path.open("rb") as file:
        head = file.read(_BYTES_SEARCHED)
        file.seek(max(path.stat().st_size - _BYTES_SEARCHED, 0))
        return mark.encode() in head or mark.encode() in file.read()


def _identity(file: PathLike) -> tuple[int, int] | None:
    try:
        status = os.stat(0 if file == "-" else file)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
