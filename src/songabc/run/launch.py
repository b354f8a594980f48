"""The shell words that start a batch's ranks."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# srun no longer inherits --cpus-per-task from its job, and Snakemake sets the others to the job's total.
THREAD_VARIABLES = ("SRUN_CPUS_PER_TASK", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def launch_command(ranks: int, resources: Mapping[str, Any]) -> str:
    """`resources` are the job's, which a profile sets."""
    cpus = max(1, int(resources.get("cpus_per_task") or 1))
    environment = " ".join(f"{name}={cpus}" for name in THREAD_VARIABLES)
    if ranks == 1:
        return environment
    return f"{environment} {resources.get('launcher') or _own_mpiexec()} -n {ranks}"


def _own_mpiexec() -> str:
    """The one beside this Python, so that the environment need not be activated."""
    beside = Path(sys.executable).with_name("mpiexec")
    return shlex.quote(str(beside)) if beside.exists() else "mpiexec"
