"""The kinds of file, and the libraries that read and write them."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

from .._errors import ArgumentError, Error

_SUFFIXES = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".arrows": "arrows",
    ".root": "root",
    ".npz": "npz",
    ".npy": "npy",
}
_EXTRAS = {"pyarrow": "parquet", "uproot": "root", "awkward": "root"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise ArgumentError(
            f"{path} does not end in .parquet, .arrow, .arrows, .feather, .root, .npz or .npy",
            "for CSV, use gpurtc-track run",
        )
    return _SUFFIXES[path.suffix.lower()]


def need(module: str) -> Any:
    """Imports an optional library."""
    package = module.split(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as problem:
        raise Error(
            f"this kind of file needs {package}", f"pip install 'gpurtc[{_EXTRAS[package]}]'"
        ) from problem
