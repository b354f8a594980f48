"""Running the same command again is the whole recovery procedure."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil
import pytest
from faults import LOCAL, family, is_alive, kill_tree, wait_until
from support import DEFAULTS, ROOT, snakemake, snakemake_command

import songabc
from songabc.run.status import describe, status


def test_kill_9_loses_little_and_the_work_can_be_shared_out_anew(slow_study):
    study = slow_study()
    process = study.start(*LOCAL)
    study.await_simulations(200)
    assert status(study.output)["running"]
    with pytest.raises(songabc.SongabcError, match="Another run is working"):
        songabc.fit(study.config)
    kill_tree(process)

    state = status(study.output)
    assert not state["running"] and state["simulations"] > 150
    assert "fit_on_2 did not finish" in describe(state) and "same command again" in state["message"]
    study.finish(*LOCAL, batches=3, ranks=1)
    study.assert_as_if_unbroken()


def test_a_default_fit_is_the_same_after_kills_and_for_any_batches_and_ranks(slow_study):
    study = slow_study(**DEFAULTS | {"max_simulations": 900, "particles": 220})
    study.pace(0.005)
    for moment in ("generations/pilot.h5", "work/check/*/*.journal"):  # while it learns, and while it checks
        process = study.start(*LOCAL)
        wait_until(lambda moment=moment, process=process: any(study.output.glob(moment)) or process.poll() is not None)
        kill_tree(process)
        assert not status(study.output)["complete"], study.printed
    assert "posterior at threshold 0" in study.finish(*LOCAL, batches=2, ranks=1)
    study.assert_as_if_unbroken(repeats=150)


def test_a_killed_rank_ends_its_job_without_waiting_for_a_long_simulation(slow_study):
    study = slow_study()
    process = study.start(*LOCAL)
    study.await_simulations()
    study.pace(1000)
    time.sleep(0.5)
    os.kill(max(study.ranks), signal.SIGKILL)
    assert process.wait(120) != 0
    study.finish(*LOCAL)
    study.assert_as_if_unbroken()


def test_the_warning_hands_over_to_a_new_job_and_sigterm_stops_the_run(slow_study):
    study = slow_study()
    process = study.start(*LOCAL)
    for _ in range(3):
        study.await_simulations(40)
        warned = study.ranks
        for rank in warned:
            os.kill(rank, signal.SIGUSR1)
        wait_until(lambda warned=warned: len(set(study.ranks) - set(warned)) == 2 or process.poll() is not None)
    study.await_simulations(40)
    os.kill(min(study.ranks), signal.SIGTERM)
    assert process.wait(120) != 0
    assert "SIGTERM" in status(study.output)["failures"][0]["why"]
    study.finish(*LOCAL)
    study.assert_as_if_unbroken(repeats=120)


def test_two_jobs_may_write_one_batch(slow_study):
    study = slow_study(ranks=1, particles=400)
    first = study.start(*LOCAL)
    study.await_simulations(20)
    first.kill()  # its job lives on
    first.wait()
    second = study.start(*LOCAL)
    wait_until(lambda: len(study.ranks) == 2)
    study.pace(0.002)
    assert second.wait(180) == 0, study.printed
    wait_until(lambda: not study.ranks)
    study.assert_as_if_unbroken(repeats=2500)


def test_a_full_disk_is_named_and_costs_nothing(slow_study):
    study = slow_study(particles=600, ranks=1)
    study.pace(0)

    def run_with_room_for(size):
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: E731
        command = snakemake_command(study.folder, study.config, *LOCAL)
        assert subprocess.run(command, cwd=study.folder, capture_output=True, preexec_fn=limit).returncode != 0
        return status(study.output)["failures"][0]

    in_batch = run_with_room_for(150_000)
    assert not status(study.output)["generations"]
    assert "disk or the quota is full" in in_batch["why"]
    in_gather = run_with_room_for(270_000)
    assert "disk or the quota is full" in in_gather["why"]
    study.finish(*LOCAL)
    study.assert_as_if_unbroken(repeats=3000)
    assert not list(study.output.rglob("*tmp"))


def test_worlds_of_size_one_are_refused_with_the_remedy(tmp_path, toy):
    (launcher := tmp_path / "launch").write_text('#!/bin/sh\nshift 2\n"$@" & "$@"; status=$?; wait; exit $status\n')
    launcher.chmod(0o755)
    options = (*LOCAL, "--default-resources", f"launcher='{launcher}'")
    printed = snakemake(tmp_path, toy(ranks=2), *options, succeeds=False)
    assert "world of 1" in printed and "--mpi=pmi2" in printed


def test_touching_editing_moving_and_forcing_cost_nothing(slow_study):
    study = slow_study()
    study.pace(0)
    shutil.copytree(ROOT / "workflow", study.folder / "workflow")
    shutil.copy(ROOT / "Snakefile", study.folder)
    study.finish(*LOCAL, epsilon=[2])
    simulated, moved = study.simulated, study.output.rename(study.folder / "moved")
    written = {path: path.stat().st_mtime_ns for path in moved.rglob("*.h5")}

    os.utime(study.config["data"])
    rules = study.folder / "workflow" / "rules" / "jobs.smk"
    rules.write_text(rules.read_text().replace("2>&1", "2>&1 "))
    options = (*LOCAL, "--forceall", "--default-resources", "mem_mb=123")
    study.finish(*options, epsilon=[2], output=str(moved), batches=2, ranks=1)
    assert study.simulated == simulated
    assert {path: path.stat().st_mtime_ns for path in moved.rglob("*.h5")} == written


def survive_kills(slow_study, kills, seed):
    """Kill ranks, other jobs, Snakemake alone or everything, at random moments. The study grows to outlast them."""
    rng = np.random.default_rng(seed)
    study = slow_study(epsilon=[], particles=40, batches=2)
    study.pace(0.005)
    process, victims = None, []
    while len(victims) < kills:
        if process is None or process.poll() is not None:
            if process is None or process.returncode == 0:
                count = len(study.config["epsilon"]) + max(2, kills // 20)
                study.config["epsilon"] = [0.5 + 1 / number for number in range(1, count + 1)]
            study.config["batches"] = 1 + len(study.processes) % 2
            jobs = {"batch": 0.55, "advance": 0.3} if study.config["batches"] > 1 else {"fit": 0.85}
            # Some starts retry killed jobs themselves, so that more of the kills fit into the time.
            process = study.start(*LOCAL, "--retries", str(rng.choice([0, 20])))
        kind = rng.choice([*jobs, "Snakemake", "everything"], p=[*jobs.values(), 0.08, 0.07])
        found = wait_until(lambda kind=kind, process=process: _find(process, kind) or process.poll() is not None)
        time.sleep(rng.uniform(0, 1.2 if kind in ("batch", "fit") else 0.5))
        victim = found is not True and found[rng.integers(len(found))]
        if victim and is_alive(victim.pid):
            with suppress(psutil.NoSuchProcess):
                kill_tree(process) if kind == "everything" else victim.kill()
                victims.append(str(kind))
            wait_until(lambda found=found: not any(is_alive(member.pid) for member in found))
    process.wait(1800)
    study.finish(*LOCAL)
    study.assert_as_if_unbroken(repeats=np.inf)
    print(f"{len(study.processes)} starts, {len(study.config['epsilon'])} generations, killed {Counter(victims)}")


def _find(process, kind):
    members = family(process)
    if kind in ("Snakemake", "everything"):
        return members[:1] if len(members) > 1 else []
    with suppress(psutil.Error):
        return [member for member in members if member.cmdline()[:4] == [sys.executable, "-m", "songabc.run.job", kind]]


def test_a_few_kills_at_random_moments(slow_study):
    survive_kills(slow_study, kills=5, seed=1)


@pytest.mark.verify
def test_two_hundred_kills_at_random_moments(slow_study):
    survive_kills(slow_study, kills=200, seed=2)
