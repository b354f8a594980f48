"""The shell words that start a batch's ranks."""

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Snakemake sets these to the job's total.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def launch_command(ranks: int, resources: Mapping[str, Any]) -> str:
    """`resources` are the job's, which a profile sets."""
    cpus = max(1, int(resources.get("cpus_per_task") or 1))
    environment = " ".join(f"{name}={cpus}" for name in THREAD_VARIABLES)
    if ranks == 1:
        return environment
    launcher = resources.get("launcher") or _own_mpiexec()
    # srun reads the job's SLURM_CPUS_PER_TASK, except from 22.05 to 23.02. mpirun's own srun must not be confined.
    if re.search(r"\bsrun(\s|$)", launcher):
        environment += f" SRUN_CPUS_PER_TASK={cpus}"
    return f"{environment} {launcher} -n {ranks}"


def _own_mpiexec() -> str:
    """The one beside this Python, so that the environment need not be activated."""
    beside = Path(sys.executable).with_name("mpiexec")
    return shlex.quote(str(beside)) if beside.exists() else "mpiexec"
