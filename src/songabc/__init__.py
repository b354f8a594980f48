"""Approximate Bayesian computation for models of bird-song learning."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "fit": "run.serial",
    "validate": "run.serial",
    "signatures": "run.serial",
    "power": "run.serial",
    "load": "comparison",
    "Comparison": "comparison",
    "read_config_file": "config_file",
    "Results": "results",
    "Model": "models.protocol",
    "Inputs": "models.protocol",
    "Parameter": "models.protocol",
    "Probe": "models.protocol",
    "Prior": "inference.priors",
    "SongabcError": "errors",
    "SongabcWarning": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'songabc' has no attribute {name!r}")
    return getattr(import_module(f"songabc.{_HOMES[name]}"), name)
