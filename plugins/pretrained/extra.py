"""Imports the libraries of the extra `pretrained`, which nothing else needs."""

import os
from importlib import import_module
from typing import Any


def library(name: str) -> Any:
    # Unless this is set before its import, ONNX Runtime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            "pretrained features need the extra `pretrained`: "
            f"run `pip install onnxruntime onnx huggingface-hub` ({error})"
        ) from error
