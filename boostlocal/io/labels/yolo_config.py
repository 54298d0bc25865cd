"""The files that describe a YOLO data set: Ultralytics' data.yaml and Darknet's obj.data."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from boostlocal.io.labels import naming
from boostlocal.io.labels.text import filled_lines, read_text
from boostlocal.io.photos import DatasetError

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")


@dataclass(frozen=True)
class Config:
    """What such a file declares.

    Attributes
    ----------
    names
        The name of each class, or the path of a file that lists them.
    splits
        For each split, the paths of its folders or lists of images, as they are written.
    n_key_point_values
        How many numbers follow each box, if the data set has key points.
    """

    path: Path
    root: str
    names: dict[int, str] | str
    splits: dict[str, list[str]]
    n_key_point_values: int | None

    def resolve(self, written: str) -> Path | None:
        """Exports often hold paths of which only the last parts are right."""
        folder = Path(os.path.abspath(self.path.parent))
        written = written.replace("\\", "/")
        parts = naming.parts_of(written)
        # Roboflow writes ../train/images for the train/images beside this file.
        tries = [folder.joinpath(*parts)] if written.startswith("../") and not self.root else []
        tries += [folder / self.root / written, folder / written]
        for start, part in enumerate(parts):
            tries += [base.joinpath(*parts[start:]) for base in (folder / self.root, folder)]
            if naming.split_named(part):  # What is left without it may be another split.
                break
        return next((Path(os.path.abspath(one)) for one in tries if os.path.exists(one)), None)


def read_config(path: Path) -> Config:
    content = _darknet(path) if naming.has_suffix(path, ".data") else _yaml(path)
    content = {str(key).strip().casefold(): value for key, value in content.items()}
    splits = {
        split: [str(place) for place in (places if isinstance(places, list) else [places])]
        for split, keys in naming.SPLIT_SPELLINGS.items()
        for key in keys
        if (places := content.get(key)) not in (None, "", "null", "~", [])
        and not isinstance(places, dict)
    }
    root = str(content.get("path") or "").replace("\\", "/")
    return Config(path, root, _names(content.get("names")), splits, _n_values(content, path))


def _yaml(path: Path) -> dict[Any, Any]:
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # Keeps a class called "no" as text.
    except (yaml.YAMLError, RecursionError) as error:
        raise DatasetError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return content if isinstance(content, dict) else {}


def _darknet(path: Path) -> dict[Any, Any]:
    pairs = (line.partition("=") for _, line in filled_lines(path))
    return {key: value.strip() for key, _, value in pairs}


def _names(names: object) -> dict[int, str] | str:
    if isinstance(names, str):
        is_file = names.lower().endswith((".names", ".txt", ".labels", ".list"))
        return names if is_file else _names(names.split(","))
    pairs = enumerate(names) if isinstance(names, list) else ()
    return {
        int(key): name.strip()
        for key, name in (names.items() if isinstance(names, dict) else pairs)
        if str(key).isdecimal() and isinstance(name, str) and name.strip()
    }


def _n_values(content: dict[str, Any], path: Path) -> int | None:
    shape = content.get("kpt_shape")
    if not shape:
        return None
    if not (isinstance(shape, list) and len(shape) == 2 and all(str(n).isdecimal() for n in shape)):
        raise DatasetError(f"{path}: kpt_shape is [points, 2 or 3], got {shape}")
    return int(shape[0]) * int(shape[1])
