"""Failures on a real SLURM. These tests only ever reach the throw-away cluster."""

import os
import shlex
import shutil
import signal
import subprocess

import pytest
from faults import SLURM, wait_until
from support import snakemake, snakemake_command

from songabc.run.status import describe, status

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]


@pytest.fixture(autouse=True)
def leave_no_jobs(tmp_path):
    yield
    for job in jobs(tmp_path, "PENDING,RUNNING"):
        slurm("scancel", job)


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()


def jobs(folder, state):
    listed = slurm("squeue", "--all", "--noheader", "--states", state, "--format", "%i,%Z")
    return [job for job, where in (line.split(",") for line in listed) if where == str(folder)]


def running_study(slow_study, *options, **changes):
    study = slow_study(**changes)
    process = study.start(*SLURM, *options)
    study.await_simulations()
    return study, process, jobs(study.folder, "RUNNING")[0]


def restart_requeued(study, job):
    wait_until(lambda: job in jobs(study.folder, "PENDING"))
    release = ["scontrol", "update", f"JobId={job}", "StartTime=now"]  # SLURM would hold it for two minutes
    wait_until(lambda: subprocess.run(release, capture_output=True) and job not in jobs(study.folder, "PENDING"))


def test_scancel_and_then_a_killed_rank(slow_study):
    study, process, job = running_study(slow_study)
    slurm("scancel", job)
    assert process.wait(120) != 0
    assert "batch_1_of_1_on_2 did not finish" in describe(status(study.output))

    process = study.start(*SLURM)
    study.await_simulations()
    os.kill(max(study.ranks), signal.SIGKILL)
    assert process.wait(120) != 0
    study.finish(*SLURM)
    study.assert_as_if_unbroken(repeats=100)


def test_a_batch_that_outlasts_its_time_limit_finishes_unaided(slow_study):
    study = slow_study()
    study.pace(0.5)
    process = study.start(*SLURM, "--set-resources", "batch:runtime=1")
    study.await_simulations(4)
    first = set(study.ranks)
    wait_until(lambda: set(study.ranks) - first or process.poll() is not None)
    study.pace(0)
    assert process.wait(300) == 0, study.printed
    assert any("time limit is near" in log.read_text() for log in study.output.rglob("batch*.log"))
    study.assert_as_if_unbroken()


def test_a_job_is_requeued_after_preemption_and_after_its_node_goes_down(slow_study):
    study, process, job = running_study(slow_study, "--set-resources", "batch:nodes=2")
    slurm("srun", "--partition=urgent", "--nodes=2", "--exclusive", "true")
    restart_requeued(study, job)
    study.await_simulations(20)
    slurm("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
    try:
        wait_until(lambda: not study.ranks)
    finally:
        subprocess.run(["scontrol", "update", "NodeName=n2", "State=RESUME"])  # it may be back already
    study.pace(0)
    restart_requeued(study, job)
    assert "Restarts=2" in slurm("scontrol", "show", "job", job)
    assert process.wait(300) == 0, study.printed
    assert study.printed.count("submitted with SLURM") == 1
    study.assert_as_if_unbroken(repeats=100)


def test_snakemake_inside_a_job_carries_on_after_a_preemption_without_requeue(slow_study, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "debug")  # a user's default, which hides the jobs
    study = slow_study(ranks=4)
    resources = ("--set-resources", "batch:slurm_partition=scavenge", "batch:nodes=2")
    command = shlex.join(map(str, snakemake_command(study.folder, study.config, *SLURM, *resources)))
    sbatch = ["sbatch", "--wait", "--partition=urgent", "--mem=1G", "--output=printed", "--wrap", command]
    study.processes.append(process := subprocess.Popen(sbatch, cwd=study.folder))
    monkeypatch.delenv("SQUEUE_PARTITION")
    study.await_simulations()
    wait_until(lambda: len(study.ranks) == 4)  # every rank simulates
    assert {note.name.split()[0] for note in study.notes.iterdir()} == {"n1", "n2"}
    slurm("srun", "--partition=urgent", "--nodelist=n2", "--exclusive", "true")
    study.pace(0)
    assert process.wait(300) == 0, study.printed
    assert study.printed.count("Another job carries on") == 1
    study.assert_as_if_unbroken(repeats=100)


def test_ranks_get_their_cpus_and_allocation_though_squeue_fails_and_forgets(slow_study, monkeypatch):
    study = slow_study()
    seen, outage = study.folder / "seen", study.folder / "outage"
    (programs := study.folder / "bin").mkdir()
    # As with a very short MinJobAge, a job is never listed once it has ended.
    stand_ins = {
        "squeue": f'test ! -e {outage} && exec {shutil.which("squeue")} "$@" --states=PENDING,RUNNING',
        "srun": f'env > {seen}; exec {shutil.which("srun")} "$@"',
    }
    for name, script in stand_ins.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    outage.touch()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(programs), prepend=os.pathsep)
        process = study.start(*SLURM, "--set-resources", "batch:cpus_per_task=2")
    study.await_simulations(4)
    wait_until(lambda: "squeue does not answer" in study.printed)
    outage.unlink()
    study.pace(0)
    assert process.wait(120) == 0, study.printed
    assert study.printed.count("submitted with SLURM") == 1
    # What srun reads in new and in old SLURM, and what Open MPI's mpirun reads.
    for variable in ("SLURM_CPUS_PER_TASK=2", "SRUN_CPUS_PER_TASK=2", "SLURM_NODELIST=n", "SLURM_TASKS_PER_NODE="):
        assert variable in seen.read_text()


def test_snakemake_is_killed_while_its_job_lives_on(slow_study):
    study, process, _ = running_study(slow_study, particles=400)
    process.kill()
    process.wait()
    process = study.start(*SLURM)
    wait_until(lambda: len(study.ranks) == 4)
    study.pace(0.002)
    assert process.wait(300) == 0, study.printed
    wait_until(lambda: not jobs(study.folder, "RUNNING"))
    study.assert_as_if_unbroken(repeats=2500)


def test_plain_srun_is_refused_with_the_remedy(tmp_path, toy):
    printed = snakemake(tmp_path, toy(ranks=2), *SLURM, "--set-resources", "batch:launcher=srun", succeeds=False)
    assert "world of 1" in printed and "--mpi=pmi2" in printed
