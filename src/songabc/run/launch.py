"""The shell words that start a batch's ranks."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from songabc.errors import SongabcError

# Snakemake sets these to the job's total.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def allocation() -> tuple[int, int]:
    """The ranks that fill the SLURM job that we are in, and the CPUs of each: a rank per task, or else per CPU."""
    if not (by_node := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
        raise SongabcError("--profile allocation runs inside a SLURM job. Start Snakemake with sbatch or salloc.")
    if (tasks := int(os.environ.get("SLURM_NTASKS", 1))) > 1:
        return tasks, int(os.environ.get("SLURM_CPUS_PER_TASK", 1))
    return sum(int(cpus) * int(nodes or 1) for cpus, nodes in re.findall(r"(\d+)(?:\(x(\d+)\))?", by_node)), 1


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
