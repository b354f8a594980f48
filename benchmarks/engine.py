"""The engine's own costs: per simulation beside pyABC, over ranks, and at 10 million attempts."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import sbibm_tasks

import songabc
from songabc.batches.attempts import Attempts
from songabc.config import parse_config
from songabc.run.simulating import Simulating
from songabc.run.start import Start
from songabc.run.steps import advance, open_run
from songabc.store.journal import Journals, JournalWriter
from songabc.store.requests import read_request, write_request

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def cpu_time():
    return sum(os.times()[:4])


def toy_study(folder, model=f"{sbibm_tasks.__file__}:two_moons", **changes):
    (folder / "observed.csv").write_text("x,y\n0,0\n")
    study = {"data": str(folder / "observed.csv"), "model": model, "output": str(folder / "output")}
    return study | {"priors": sbibm_tasks.priors("two_moons"), "report": False, "check_simulator": False} | changes


def overhead(folder):
    """CPU per simulation of a trivial model in a guided fit, planning included."""
    from peers import run_pyabc

    began = cpu_time()
    simulations = run_pyabc(sbibm_tasks.two_moons, sbibm_tasks.priors("two_moons"), [0, 0], 20_000).simulations
    theirs = (cpu_time() - began) / simulations
    print(f"pyABC: {1e6 * theirs:.0f} us per simulation")
    for budget in (25_000, 100_000):
        began = cpu_time()
        results = songabc.fit(
            toy_study(folder, sampler="guided", max_simulations=budget, output=str(folder / str(budget)))
        )
        ours = (cpu_time() - began) / results.generations.simulations.sum()
        print(f"songabc, {budget} simulations: {1e6 * ours:.0f} us per simulation, {theirs / ours:.1f} times less")


def many_statistics(parameters, rng, count):
    slopes = np.sin(np.arange(count)[:, None] * [1.0, 2.3])
    return slopes @ [parameters["theta0"], parameters["theta1"]] + rng.normal(0, np.sqrt(count) / 10, count)


def learning(folder):
    """CPU for learning in a default fit, against the number of statistics. The exact posterior's sd is 0.14."""
    for count in (20, 200, 2000):
        study = toy_study(folder, f"{__file__}:many_statistics", settings={"count": count}, max_simulations=25_000)
        observed = many_statistics({"theta0": 0, "theta1": 0}, np.random.default_rng(1), count)
        np.savetxt(
            study["data"], [observed], delimiter=",", header=",".join(f"s{at}" for at in range(count)), comments=""
        )
        results = songabc.fit(study | {"output": str(folder / str(count))})
        seconds, simulations = results.posterior.verdict.cpu_seconds, results.posterior.simulations
        print(f"{count} statistics: {seconds:.0f} s for {simulations} simulations; sd {results.values.std(axis=0)}")


def uneven(parameters, rng, log):
    """Run times that vary a hundredfold."""
    began = time.time()
    time.sleep(0.005 * 100 ** rng.random())
    with open(log, "a") as file:
        print(began, time.time(), file=file)
    return sbibm_tasks.two_moons(parameters, rng)


def planned(config):
    """A run whose first generation waits for its batches."""
    run = open_run(parse_config(config))
    with closing(Start(run)) as start:
        start.take_folder(needs_study=True)
        advance(run, ["posterior"], None)
    return run


def time_batch(config, ranks):
    """Wall seconds of the first batch, as the workflow launches it."""
    root = planned(config).layout.root
    job = [sys.executable, "-m", "songabc.run.job", "batch", root, root / "marker", "generation_01"]
    launcher = [BIN / "mpiexec", "-n", str(ranks)] if ranks > 1 else []
    began = time.monotonic()
    subprocess.run([*launcher, *job, "--ranks", str(ranks)], check=True, capture_output=True)
    return time.monotonic() - began


def generation(folder):
    """The fixed CPU cost of a generation through Snakemake: the difference that ten more of them make."""
    for shape in ({"ranks": 1}, {"ranks": 2}, {"ranks": 1, "batches": 2}):
        seconds = []
        for count in (2, 12):
            study = {"epsilon": [10 - number / 10 for number in range(count)], "particles": 20, "projection": "none"}
            output = tempfile.mkdtemp(dir=folder)
            (folder / "study.json").write_text(
                json.dumps(toy_study(folder, sampler="paper", output=output, **study | shape))
            )
            command = [BIN / "snakemake", "-s", ROOT / "Snakefile", "--cores", "2", "--configfile", "study.json"]
            began = cpu_time()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            seconds.append(cpu_time() - began)
        print(
            f"{shape}: {(seconds[1] - seconds[0]) / 10:.2f} CPU s per generation, {seconds[0]:.1f} s for a run of two"
        )


def scaling(folder):
    song = {"data": str(ROOT / "examples/simulated_repertoires.csv"), "projection": "published", "epsilon": [10]}
    song |= {"particles": 500, "settings": {"years": 1000}, "sampler": "paper"}
    one, two = (time_batch(song | {"output": str(folder / f"song{ranks}")}, ranks) for ranks in (1, 2))
    print(f"song model: {one:.1f} s on one rank, {two:.1f} s on two, {one / two:.2f} times, start-up included")


def balance(folder):
    for ranks in (2, 8):
        log = folder / f"times{ranks}"
        study = toy_study(folder, f"{__file__}:uneven", projection="none", epsilon=[0.5], settings={"log": str(log)})
        time_batch(study | {"particles": 20 * ranks, "output": str(folder / f"uneven{ranks}")}, ranks)
        began, ended = np.loadtxt(log).T
        busy = (ended - began).sum() / ranks / (ended.max() - began.min())
        print(f"{ranks} ranks, run times from 5 to 500 ms: {busy:.0%} busy")


def large(folder):
    """Gather and plan after a generation of 100,000 particles and 10 million made-up attempts."""
    run = planned(toy_study(folder, projection="none", epsilon=[0.5, 0.2], particles=100_000))
    rng, tries, path = np.random.default_rng(1), 100, run.layout.request("generation_01")
    request = read_request(path)
    write_request(path, request := replace(request, order=replace(request.order, attempt_limit=tries)))
    with closing(JournalWriter(Journals(run.layout, request))) as journal:
        for first in range(0, 100_000, 2000):
            records = np.zeros(2000 * tries, Attempts(run.study, request).record_type)
            records["slot"], records["attempt"] = np.divmod(np.arange(len(records)) + first * tries, tries)
            records["quantiles"] = rng.random((len(records), 2))
            records["statistics"][:, 0] = records["quantiles"] - 0.5 + rng.normal(0, 0.1, (len(records), 2))
            records["distance"] = np.where(records["attempt"] == tries - 1, 0.1, 1)
            records["screen_chance"] = records["gate_chance"] = records["finished"] = 1
            journal.append(records, 0)
    for name, step in (("gather", Simulating(run, request).gather), ("plan", run.steps["posterior"].make)):
        began = cpu_time()
        step()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{name}: {cpu_time() - began:.0f} CPU s, peak memory so far {peak:.2f} GB")
    assert run.layout.request("generation_02").exists()


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (overhead, learning, generation, scaling, balance, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks[parser.parse_args().benchmark](Path(scratch))
