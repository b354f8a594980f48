"""What the executor makes of each answer from squeue. These need no cluster."""

import asyncio
import os
import subprocess
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from songabc.run import slurm
from songabc.run.launch import launch_command

PREEMPTION = "slurmstepd-n1: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO PREEMPTION ***"


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """Job 7, and an executor whose plugin is a stand-in."""
    workflow = Mock()
    workflow.executor_settings.init_seconds_before_status_checks = 2
    workflow.execution_settings.latency_wait = 0

    def start(self, workflow, logger):
        self.workflow, self.logger, self.wait, self._tmpdir = workflow, logger, True, tmp_path
        self._submitted_job_clusters, self.next_seconds_between_status_checks = set(), 2
        self.report_job_success, self.report_job_error, self.run_job = Mock(), Mock(), Mock()

    monkeypatch.setattr(slurm.plugin.Executor, "__init__", start)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    executor, log = slurm.Executor(workflow, Mock()), tmp_path / "7.log"
    job = SimpleNamespace(job=SimpleNamespace(jobid=1, attempt=1), external_jobid="7", aux={"slurm_logfile": log})

    async def still_active():
        return [active async for active in executor.check_active_jobs([job])]

    def verdict(lines):
        monkeypatch.setattr(slurm, "squeue", lambda *options: lines)
        outcomes = {
            "waits": asyncio.run(still_active()),
            "succeeded": executor.report_job_success.called,
            "failed": executor.report_job_error.called,
            "resubmitted": executor.run_job.called,
        }
        (outcome,) = filter(outcomes.get, outcomes)
        return outcome

    return SimpleNamespace(executor=executor, job=job.job, log=log, verdict=verdict)


@pytest.mark.parametrize(
    ("lines", "outcome"),
    [
        (None, "waits"),
        (["7 PENDING N/A ReqNodeNotAvail, Reserved for maintenance"], "waits"),
        (["7 COMPLETING N/A None"], "waits"),
        (["7 SUSPENDED 2026-01-02T03:04:05 None"], "waits"),
        (["7 COMPLETED N/A None"], "succeeded"),
        (["7 FAILED N/A NonZeroExitCode"], "failed"),
        (["7 CANCELLED N/A None"], "failed"),
        ([], "failed"),
        (["70 RUNNING N/A None"], "failed"),
        (["7 PREEMPTED 2026-01-02T03:04:05 None"], "resubmitted"),
        (["7 FAILED 2026-01-02T03:04:05 NonZeroExitCode"], "resubmitted"),
        (["7 NODE_FAIL N/A NodeDown"], "resubmitted"),
    ],
)
def test_each_answer_has_one_outcome(watched, lines, outcome):
    assert watched.verdict(lines) == outcome


def test_a_forgotten_job_has_time_to_show_that_it_succeeded(watched):
    watched.executor.workflow.execution_settings.latency_wait = 60
    assert watched.verdict([]) == "waits"
    subprocess.run(watched.executor.get_job_exec_suffix(watched.job), shell=True, check=True)
    assert watched.verdict([]) == "succeeded"


def test_a_forgotten_job_that_was_preempted_is_resubmitted(watched):
    watched.log.write_text(PREEMPTION)
    assert watched.verdict(None) == "waits"
    assert watched.verdict([]) == "resubmitted"


def test_a_job_that_cannot_start_is_named_once(watched):
    for reason in ("Priority", "PartitionTimeLimit", "PartitionTimeLimit"):
        assert watched.verdict([f"7 PENDING N/A {reason}"]) == "waits"
    (warning,) = watched.executor.logger.warning.call_args_list
    assert "PartitionTimeLimit" in warning.args[0]


def test_an_enclosing_job_is_forgotten_but_not_its_cluster(monkeypatch):
    kept = {"SLURM_CONF": "/site/slurm.conf", "PATH": "/bin"}
    monkeypatch.setattr(os, "environ", kept | {"SLURM_JOB_ID": "3", "SLURM_MEM_PER_NODE": "4000", "PMI_FD": "9"})
    slurm.forget_enclosing_job()
    assert os.environ == kept


def test_only_srun_is_told_the_cpus_of_a_rank():
    assert "SRUN_CPUS_PER_TASK=3" in launch_command(2, {"launcher": "/usr/bin/srun --mpi=pmi2", "cpus_per_task": 3})
    assert "SRUN_" not in launch_command(2, {"launcher": "mpirun", "cpus_per_task": 3})
