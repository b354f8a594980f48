"""Joining the MPI world that a launcher started."""

import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from songabc.errors import SongabcError


def mpi_world(ranks: int) -> tuple[Any, list[str]]:
    """The communicator, or None for one rank; and the node of each rank."""
    node = os.environ.get("SLURMD_NODENAME") or platform.node()
    if ranks == 1:
        return None, [node]
    if _uses_bundled_mpich():
        _prepare_bundled_mpich()
    import mpi4py

    mpi4py.rc.thread_level = "funneled"
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    if world.size != ranks:
        raise SongabcError(
            f"Expected one MPI world of {ranks} ranks, but this process is in a world of {world.size}. "
            f"The launcher does not match the MPI library, {MPI.get_vendor()[0]}: with srun, MPICH needs "
            "--mpi=pmi2 and Open MPI needs --mpi=pmix. Set `launcher` in the profile."
        )
    nodes = world.allgather(node)
    _unname_shared_memory()
    return world, nodes


def _uses_bundled_mpich() -> bool:
    return not os.environ.get("MPI4PY_LIBMPI") and any(metadata.distributions(name="mpich"))


def _prepare_bundled_mpich() -> None:
    # MPICH aborts on seeing this variable, even where it is left over from an outer launcher.
    if os.environ.pop("PMIX_NAMESPACE", None) and "PMI_SIZE" not in os.environ:
        raise SongabcError(
            "The launcher speaks only PMIx, which the MPICH that came with songabc does not. Set `launcher` in the "
            "profile to srun --mpi=pmi2, or set MPI4PY_LIBMPI to the path of your site's libmpi.so."
        )
    # Our few messages need only TCP. The default, UCX, tries every fast network, and pads its address with stray
    # memory to a length that can hang srun's PMI on two nodes.
    os.environ.setdefault("MPIR_CVAR_CH4_NETMOD", "ofi")
    os.environ.setdefault("FI_PROVIDER", "tcp")


def _unname_shared_memory() -> None:
    """Once every rank has mapped MPICH's segments, drop their names, so that they go when the ranks do.

    A killed job would leave them behind, named after its job number, and its own requeue would then fail to start.
    """
    with suppress(OSError):  # only Linux has this file
        for name in set(re.findall(r"/dev/shm/mpich_\w+", Path("/proc/self/maps").read_text(errors="replace"))):
            Path(name).unlink(missing_ok=True)
