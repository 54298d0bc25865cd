"""Finds the published weights, in a folder or on the Hugging Face hub, and checks them."""

import hashlib
import os
import sys
from pathlib import Path

import safetensors.numpy
from boostlocal_plugins.pretrained.extra import library

from boostlocal.plugin import Array

REPOSITORY, FILE = "timm/mobilenetv4_conv_small.e2400_r224_in1k", "model.safetensors"
SIZE = 15_223_016
SHA256 = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4"
FOLDER_VARIABLE = "BOOSTLOCAL_WEIGHTS"

_HOW_TO_SUPPLY = (
    f"Save https://huggingface.co/{REPOSITORY}/resolve/main/{FILE} in a folder, "
    f"and set the environment variable {FOLDER_VARIABLE} to that folder"
)


def locate() -> Path:
    """The file in the user's folder, if one is named. Otherwise that in the hub's cache."""
    if named := os.environ.get(FOLDER_VARIABLE):
        path = Path(named).expanduser()
        if not path.is_file():
            path /= FILE
        if not path.is_file():
            raise FileNotFoundError(
                f"{FOLDER_VARIABLE} is set, but there is no file {path}. {_HOW_TO_SUPPLY}"
            )
        return path
    hub = library("huggingface_hub")
    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached).resolve()
    print(
        f"Downloading {REPOSITORY} ({SIZE / 1e6:.0f} MB, Apache-2.0) from huggingface.co",
        file=sys.stderr,
    )
    try:
        # The weights are public, so the user's token is not sent.
        return Path(hub.hf_hub_download(REPOSITORY, FILE, token=False)).resolve()
    except Exception as error:  # The client's errors differ with its version and its transport.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise OSError(
            f"cannot download the weights {REPOSITORY} ({cause}). {_HOW_TO_SUPPLY}"
        ) from error


def read(path: Path) -> dict[str, Array]:
    """The tensors by name. Raises ValueError unless the file is the published one."""
    with path.open("rb") as file:
        content = file.read(SIZE + 1)
    if hashlib.sha256(content).hexdigest() != SHA256:
        cause = (
            "its checksum is wrong"
            if len(content) == SIZE
            else f"it has {path.stat().st_size:,} bytes in place of {SIZE:,}"
        )
        raise ValueError(
            f"{path} is damaged, or is not the weights {REPOSITORY}: {cause}. "
            + (_HOW_TO_SUPPLY if os.environ.get(FOLDER_VARIABLE) else "Delete it, and try again")
        )
    return safetensors.numpy.load(content)
