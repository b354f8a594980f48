"""Snakemake's SLURM executor, changed so that jobs keep their environment and every job's end is noticed.

The plugin still submits and cancels. This leans on its insides, so pyproject.toml holds it to one minor version.
"""

import os
import re
import shlex
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from songabc.batches.squeue import squeue

CLUSTER_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
ENDED_BADLY = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "TIMEOUT")
EVICTED = ("PREEMPTED", "NODE_FAIL")  # a job that SLURM requeues shows as pending instead
EVICTED_IN_LOG = re.compile(r"\*\*\* JOB .* DUE TO (PREEMPTION|NODE FAILURE)")
WAITING_IS_NO_CURE = re.compile(r"held|^Partition|PerJob|Invalid|BadConstraints", re.IGNORECASE)
LONGEST_PAUSE_SECONDS = 60


class Listing(NamedTuple):
    state: str
    preempt_time: str
    reason: str

    @property
    def evicted(self) -> bool:
        """A job that stops within the grace time of a preemption is listed as failed."""
        return self.state in EVICTED or (self.state == "FAILED" and self.preempt_time[0].isdigit())


def replace_slurm_executor() -> None:
    """From here on, `executor: slurm` in any profile means the class below."""
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor


def forget_enclosing_job() -> None:
    """Our jobs must not inherit the shape of a job that Snakemake runs in. The plugin would forget the cluster too."""
    if "SLURM_JOB_ID" in os.environ:
        for name in list(os.environ):
            if name.startswith(("SLURM_", "SRUN_", "PMI_", "PMIX_")) and name not in CLUSTER_VARIABLES:
                del os.environ[name]


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        forget_enclosing_job()
        workflow.executor_settings.status_command = None  # unused, so the plugin need not advise on it
        super().__init__(workflow, logger)
        self.array_jobs: set[str] = set()  # arrays need the jobstep plugin
        self._receipts = Path(self.tmpdir)
        self._missing_since: dict[str, float] = {}
        self._warnings: set[str] = set()

    def additional_general_args(self) -> str:
        """Do without the jobstep plugin, which strips the variables that tell a launcher its cluster and allocation."""
        return ""

    def get_job_exec_suffix(self, job: Any) -> str:
        return f"touch {shlex.quote(str(self._receipt(job)))}"

    def _receipt(self, job: Any) -> Path:
        """Proof of success that outlasts SLURM's memory. Outputs are none, since a killed job may leave them."""
        return self._receipts / f"{job.jobid}.{job.attempt}.succeeded"

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        queue = self._queue() if active_jobs else None
        remaining = [submitted for submitted in active_jobs if not self._settle(submitted, queue)]
        pause = self.workflow.executor_settings.init_seconds_before_status_checks
        if remaining and len(remaining) == len(active_jobs):
            pause = max(pause, min(1.2 * self.next_seconds_between_status_checks, LONGEST_PAUSE_SECONDS))
        self.next_seconds_between_status_checks: float = pause
        for submitted in remaining:
            yield submitted

    def _queue(self) -> dict[str, Listing] | None:
        clusters = [f"--clusters={','.join(self._submitted_job_clusters)}"] if self._submitted_job_clusters else []
        lines = squeue(f"--user={os.getuid()}", "--Format=JobID:30,State:30,PreemptTime:30,Reason:80", *clusters)
        if lines is None:
            self._warn_once("squeue does not answer. The jobs count as running until it does.")
            return None
        rows = (line.strip().split(maxsplit=3) for line in lines)
        return {row[0]: Listing(*row[1:]) for row in rows if len(row) == 4}

    def _settle(self, submitted: Any, queue: dict[str, Listing] | None) -> bool:
        """Report a job that has ended, or submit its successor. False if it has not ended, for all we know."""
        number, log = submitted.external_jobid, submitted.aux["slurm_logfile"]
        listing = queue.get(number) if queue else None
        if self._receipt(submitted.job).exists() or (listing and listing.state == "COMPLETED"):
            self.report_job_success(submitted)
            if not self.workflow.executor_settings.keep_successful_logs:
                with suppress(OSError):
                    log.unlink()
        elif queue is None:
            return False
        elif listing.evicted if listing else _logged_eviction(log):
            self.logger.warning(f"SLURM job {number} was preempted or lost its node. Another job carries on.")
            if self.wait:  # unless Snakemake is shutting down
                self.run_job(submitted.job)
        elif listing is None:
            # A receipt may be slow to show on a shared file system, and a site's squeue may answer from a cache.
            since = self._missing_since.setdefault(number, time.monotonic())
            if time.monotonic() - since < self.workflow.execution_settings.latency_wait:
                return False
            self.report_job_error(submitted, f"SLURM job {number} left the queue unfinished. ", aux_logs=[str(log)])
        elif listing.state in ENDED_BADLY:
            self.report_job_error(submitted, f"SLURM job {number} ended as {listing.state}. ", aux_logs=[str(log)])
        else:
            self._missing_since.pop(number, None)
            if WAITING_IS_NO_CURE.search(listing.reason):
                self._warn_once(f"SLURM job {number} cannot start as things stand: {listing.reason}.")
            return False
        return True

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            self.logger.warning(message)


def _logged_eviction(log: Path) -> bool:
    """From SLURM's own line in the log of a job that it has forgotten."""
    with suppress(OSError):
        return bool(EVICTED_IN_LOG.search(log.read_text(errors="replace")))
    return False
