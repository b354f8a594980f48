"""How kernels are compiled, and where their machine code is kept.

numba's own cache misses edits in other files, and two kinds of CPU that fill it at once can be handed each
other's code. So each entry point gets a directory named after everything its machine code depends on.
"""

import contextlib
import fcntl
import hashlib
import inspect
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.registry import cpu_target

# No fastmath: a key must give the same birds on every CPU.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED: Any = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_config: Any = numba.config  # its attributes are made at import


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a step that only other kernels call. It cannot allocate, and so counts no references."""
    return numba.njit(**INLINED)(function)


def loop(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that is not forced into its caller, so that a tight loop has the registers to itself."""
    return numba.njit(**INLINED | {"forceinline": False})(function)


class EntryPoint:
    """A kernel that Python calls, always with the same types. It is compiled once and kept on disk."""

    def __init__(self, function: Callable[..., Any], *, variant: type | None = None):
        """`variant` is a class that the function is specialised for; its source file counts as well."""
        self._compiled = numba.njit(**_OPTIONS)(function)
        self._name = function.__name__ + (f"-{variant.__name__}" if variant else "")
        self._sources = _digest(Path(inspect.getfile(part)) for part in (function, variant) if part)
        self._is_ready = False

    def __call__(self, *arguments: Any) -> Any:
        with _PREPARING:
            if not self._is_ready:
                self._prepare(tuple(numba.typeof(argument) for argument in arguments))
        return self._compiled(*arguments)

    def _prepare(self, signature: tuple[Any, ...]) -> None:
        machine = cpu_target.target_context.codegen().magic_tuple()
        everything = repr((machine, numba.__version__, sys.version, _KERNEL_SOURCES, self._sources))
        directory = _writable_directory(f"{self._name}-{hashlib.sha256(everything.encode()).hexdigest()[:20]}")
        with contextlib.ExitStack() as stack:
            if directory:
                stack.enter_context(_one_at_a_time(directory))
                usual, _config.CACHE_DIR = _config.CACHE_DIR, str(directory)
                stack.callback(setattr, _config, "CACHE_DIR", usual)
                self._compiled.enable_caching()
            self._compiled.compile(signature)
        self._compiled.disable_compile()
        self._is_ready = True


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


# Read at import, like the kernels themselves: a later edit must not name code compiled from the old text.
_HERE = Path(__file__)
_KERNEL_SOURCES = _digest([_HERE, _HERE.with_name("limits.py"), *sorted(_HERE.with_name("kernels").glob("*.py"))])
_PREPARING = threading.Lock()


def _writable_directory(name: str) -> Path | None:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    roots = [_config.CACHE_DIR, _HERE.with_name("__pycache__"), Path(user_cache, "songabc")]
    for root in filter(None, roots):
        directory = Path(root, name)
        with contextlib.suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
            return directory
    return None


@contextlib.contextmanager
def _one_at_a_time(directory: Path) -> Iterator[None]:
    """Let one of many cold ranks compile. Where locks fail all do, which is safe: they write the same."""
    with contextlib.ExitStack() as stack:
        if not any(directory.glob("*/*.nbc")):
            with contextlib.suppress(OSError):
                fcntl.lockf(stack.enter_context((directory / "lock").open("w")), fcntl.LOCK_EX)
        yield
