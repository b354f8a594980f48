"""The process that learns. JAX stays out of the ranks and of the user's own process, and keeps what it has compiled."""

import atexit
import os
import threading
import zlib
from collections.abc import Callable
from typing import Any

from songabc.batches.child import Child, ChildDiedError
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator

# One thread, since more would change the rounding.
VARIABLES = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NPROC", "PJRT_NPROC"), "1")
VARIABLES |= {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_X64": "0", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}
# Without these, glibc hands each large temporary array back to the kernel, which takes a third of the time.
VARIABLES |= {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
_learners: dict[tuple[int, int], Child] = {}  # by process and thread, since two callers cannot share a pipe


def call(seed: int, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The function also gets a generator that belongs to `name`."""
    if (caller := (os.getpid(), threading.get_ident())) not in _learners:
        _learners[caller] = Child(variables=VARIABLES)
    rng = generator(seed, Purpose.LEARNING, slot=zlib.crc32(name.encode()))
    try:
        return _learners[caller].call(function, *arguments, rng)
    except BaseException as error:
        _learners.pop(caller).close()
        if isinstance(error, ChildDiedError):
            raise SongabcError(f"Learning the likelihood ended with {error}. Is there enough memory?") from None
        raise


@atexit.register
def _close() -> None:
    """Waiting for them lets `time` and SLURM count their CPU."""
    for (owner, _), child in _learners.items():
        if owner == os.getpid():
            child.close()
