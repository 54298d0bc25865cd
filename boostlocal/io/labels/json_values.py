"""Values from a JSON file, checked for the type that a format expects."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from boostlocal.io.labels.text import number, read_text
from boostlocal.io.photos import DatasetError


def load_json(path: Path) -> Any:
    text = read_text(path)
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text)
    # The slower parser accepts the NaN that Python programs write, and names the line of an error.
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DatasetError(f"{path} is not valid JSON: {error}") from None


def objects_in(content: dict[str, Any], key: str, path: Path) -> list[dict[str, Any]]:
    items = content.get(key) or []
    if not isinstance(items, list) or not set(map(type, items)) <= {dict}:
        raise DatasetError(f"{path}: {key!r} should be a list of objects")
    return items


def object_in(content: dict[str, Any], key: str) -> dict[str, Any]:
    """An optional object, or an empty one."""
    value = content.get(key)
    return value if isinstance(value, dict) else {}


def numbers_in(content: object, *keys: str) -> list[float]:
    if not isinstance(content, dict) or not content.keys() >= set(keys):
        raise ValueError(f"it needs the numbers {', '.join(keys)}")
    return [number(content[key]) for key in keys]
