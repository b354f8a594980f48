"""Asking SLURM about its jobs."""

import os
import subprocess


def squeue(*options: str) -> list[str] | None:
    """The lines that it prints, or None if it fails. Neither hidden partitions nor a user's defaults hide a job."""
    defaults = ("SQUEUE_", "SLURM_TIME_FORMAT")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(defaults)}
    command = ["squeue", "--noheader", "--all", "--states=all", *options]
    try:
        return subprocess.check_output(
            command, env=environment, text=True, errors="replace", stderr=subprocess.DEVNULL, timeout=60
        ).splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
