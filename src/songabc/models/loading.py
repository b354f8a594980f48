"""From the `model` of a config to a Model."""

import ast
import importlib.util
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from songabc import checks
from songabc.errors import SongabcError
from songabc.models.command import CommandModel
from songabc.models.function import FunctionModel
from songabc.models.protocol import Inputs, Model

# By name, so that a family is loaded only for a study that uses it.
BUILT_IN = {
    "conformity": "songabc.models.culture.model:Conformity",
    "attrition": "songabc.models.culture.model:Attrition",
    "song_development": "songabc.models.development.model:SongDevelopment",
}
_searched: list[Path] = []  # what was added to sys.path


def source_file(name: str) -> Path | None:
    """The file of a model named `FILE.py:NAME`."""
    path = name.rpartition(":")[0]
    return Path(path) if path.endswith(".py") else None


def imported_neighbours(path: Path) -> list[Path]:
    """A model's file, then the files beside it that it imports, directly or not."""
    found = [path]
    for source in found:
        for node in ast.walk(ast.parse(source.read_bytes())):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or "."]
            for name in filter(None, (module.partition(".")[0] for module in modules)):
                files = [*path.parent.glob(f"{name}.py"), *sorted(path.parent.glob(f"{name}/**/*.py"))]
                found.extend(file for file in files if file not in found)
    return found


def load_model(name: str, inputs: Inputs, command: Sequence[str] | None = None) -> Model:
    if not inputs.data.is_file():
        raise SongabcError(f"There is no data file {inputs.data}.")
    if inputs.design and not inputs.design.is_file():
        raise SongabcError(f"There is no design file {inputs.design}.")
    model = _build(name, inputs, command)
    if inputs.design and not model.reads_design:
        raise SongabcError(f"The model {name} reads no design table. Remove `design`, or name another model.")
    if inputs.columns and not model.reads_columns:
        raise SongabcError(f"The model {name} has no columns to name. Remove `columns`.")
    return model


def _build(name: str, inputs: Inputs, command: Sequence[str] | None) -> Model:
    if command:
        return CommandModel(inputs, command)
    path = source_file(name)
    if path is None:
        return resolve_name(BUILT_IN[checks.known(name, (*BUILT_IN, "FILE.py:NAME"), "model")])(inputs)
    found = _import_from(path, name.rpartition(":")[2])
    if isinstance(found, type) and not issubclass(found, Model):
        raise SongabcError(f"The class {found.__name__} in {path.name} must be a subclass of songabc.Model.")
    return found(inputs) if isinstance(found, type) else FunctionModel(inputs, found)


def _search_beside(path: Path) -> None:
    """Let a model import its neighbours: as they are now, and not those of a model that was loaded earlier."""
    while _searched:
        folder = _searched.pop()
        sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
        for neighbour in folder.glob("*.py"):
            if getattr(sys.modules.get(neighbour.stem), "__file__", None) == str(neighbour):
                del sys.modules[neighbour.stem]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
        _searched.append(path.parent)


def _import_from(path: Path, attribute: str) -> Any:
    if not path.is_file():
        raise SongabcError(f"There is no model file {path}.")
    _search_beside(path)
    # Under its own name where that is free, so that the processes of a pool can import it too.
    spec = None if path.stem in sys.stdlib_module_names else PathFinder.find_spec(path.stem)
    if spec is None or spec.origin != str(path):
        spec = importlib.util.spec_from_file_location(f"songabc_model_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        # From source: Python's bytecode cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception:
        raise SongabcError(f"The model file {path} failed to load:\n{traceback.format_exc()}") from None
    callables = [name for name, value in vars(module).items() if callable(value)]
    return getattr(module, checks.known(attribute, callables, f"function or class in {path.name}:"))
