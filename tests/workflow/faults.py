"""A slow toy study that tests can interrupt, and the unbroken run to hold it against."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
from support import assert_same_results, snakemake, snakemake_command, toy_config

import songabc

LOCAL = ("--cores", "2")
SLURM = ("--profile", "slurm")


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class SlowStudy:
    def __init__(self, folder, **changes):
        self.folder, self.notes, self.output = folder, folder / "notes", folder / "output"
        self.notes.mkdir()
        study = {"epsilon": [1], "particles": 200, "ranks": 2, "settings": {"notes": str(self.notes)}}
        self.config = toy_config(folder, "notes_where_it_runs", **study | changes)
        self.pace(0.05)
        self.processes = []

    def pace(self, seconds):
        (self.folder / "pause").write_text(str(seconds))

    @property
    def simulated(self):
        return sum(note.stat().st_size for note in self.notes.iterdir())

    @property
    def ranks(self):
        """The process ids of the ranks that are simulating."""
        return [pid for pid in (int(note.name.split()[1]) for note in self.notes.iterdir()) if is_alive(pid)]

    def start(self, *options):
        with (self.folder / "printed").open("a") as printed:
            command = snakemake_command(self.folder, self.config, *options)
            process = subprocess.Popen(command, cwd=self.folder, stdout=printed, stderr=printed, start_new_session=True)
        self.processes.append(process)
        return process

    def await_simulations(self, more=100):
        wanted = self.simulated + more
        wait_until(lambda: self.simulated >= wanted or self.processes[-1].poll() is not None)
        assert self.processes[-1].poll() is None, self.printed

    @property
    def printed(self):
        return (self.folder / "printed").read_text()

    def finish(self, *options, **changes):
        self.pace(0)
        return snakemake(self.folder, self.config | changes, *options)

    def assert_as_if_unbroken(self, repeats=60):
        """The same results, with at most `repeats` simulations made twice."""
        simulated = self.simulated
        self.pace(0)
        unbroken = self.config | {"output": str(self.folder / "unbroken")}
        needed = songabc.fit(unbroken).posterior.simulations
        assert_same_results(unbroken, self.config)
        assert simulated - needed <= repeats

    def stop_everything(self):
        for process in self.processes:
            kill_tree(process)


def is_alive(pid):
    with suppress(psutil.Error):
        return pid != os.getpid() and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def family(process):
    """A process that a test started, and its descendants."""
    with suppress(psutil.Error):
        if process.poll() is None:
            return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return []


def kill_tree(process):
    for member in family(process):
        with suppress(psutil.Error):
            member.send_signal(signal.SIGKILL)
    process.wait()
