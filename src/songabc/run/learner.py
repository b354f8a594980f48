"""The process that learns. JAX stays out of the ranks and of the user's own process, and keeps what it has compiled."""

import atexit
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

from songabc.batches.child import Child, ChildDiedError
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator

# One thread, since more would change the rounding.
VARIABLES = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NPROC", "PJRT_NPROC"), "1")
VARIABLES |= {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_X64": "0", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}


def call(seed: int, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The function also gets a generator that belongs to `name`."""
    try:
        return _learner().call(function, *arguments, generator(seed, Purpose.LEARNING, slot=zlib.crc32(name.encode())))
    except BaseException as error:
        _learner().close()
        _learner.cache_clear()
        if isinstance(error, ChildDiedError):
            raise SongabcError(f"Learning the likelihood ended with {error}. Is there enough memory?") from None
        raise


@cache
def _learner() -> Child:
    atexit.register((child := Child(variables=VARIABLES)).close)
    return child
