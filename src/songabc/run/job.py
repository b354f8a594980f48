"""What the workflow's rules call: `python -m songabc.run.job STEP OUTPUT MARKER ...`."""

import argparse
import errno
import logging
import os
import sys
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from songabc.batches import interruptions
from songabc.batches.isolation import Isolation
from songabc.batches.mpi import mpi_world
from songabc.batches.ranks import abort
from songabc.config import read_config
from songabc.errors import SongabcError
from songabc.run import logs
from songabc.run.batch import run_batch
from songabc.run.gathering import conclude, gather
from songabc.run.pages import publish
from songabc.run.planning import plan, project
from songabc.run.series import run_series_batch
from songabc.store.layout import Layout
from songabc.study import open_study

TYPING_STEPS = ("compare", "cluster")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_step(job: argparse.Namespace, world: Any) -> None:
    layout = Layout(job.output.resolve())
    if job.step == "gather":
        return gather(layout, job.generation, job.round)
    if job.step in TYPING_STEPS:
        from songabc.syllables.steps import run_job

        return run_job(layout, job.step, job.batch, job.batches, job.threads)
    study = open_study(replace(read_config(layout.config), output=str(layout.root)))
    if job.step == "page":
        publish(study, job.page)
    elif job.step in ("projection", "plan"):
        {"projection": project, "plan": plan}[job.step](study)
    else:
        with closing(Isolation(study)) as isolation:
            if job.step == "posterior":
                conclude(isolation)
            elif job.series:
                run_series_batch(isolation, job.series, job.batch, job.batches, world)
            else:
                run_batch(isolation, job.generation, job.round, job.batch, job.batches, world)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["projection", "plan", "batch", "gather", "posterior", "page", *TYPING_STEPS])
    parser.add_argument("output", type=Path)
    parser.add_argument("marker", type=Path, help="made if the workflow may go on")
    for option in ("generation", "round", "batch", "batches", "ranks", "threads"):
        parser.add_argument(f"--{option}", type=int, default=1)
    parser.add_argument("--page")
    parser.add_argument("--series", help="the batch is of this series, not of a generation")
    job = parser.parse_args()
    logging.getLogger("songabc.tables").setLevel(logging.ERROR)  # Snakemake has shown these notices once
    world = None
    try:
        world, nodes = mpi_world(job.ranks)
        leads = world is None or world.rank == 0
        if leads:
            logs.note_start(nodes)
        if job.step == "batch":
            interruptions.listen(leads)
        run_step(job, world)
        if leads:
            logs.note_good_end()
            job.marker.touch()
    except interruptions.OutOfTime:
        logs.note_good_end()
        job.marker.touch()
        _stop(world, "The time limit is near. The work is saved, and another job will carry on.")
    except interruptions.Terminated:
        _stop(world, "SIGTERM came: the job was cancelled, preempted or out of time. The work is saved.")
    except SongabcError as error:
        _stop(world, str(error))
    except BaseException as error:
        no_room = isinstance(error, OSError) and error.errno in NO_ROOM
        _stop(world, f"The disk or the quota is full: {error}. Make room." if no_room else traceback.format_exc())


def _stop(world: Any, message: str) -> NoReturn:
    """At once, and on every rank: the others would hang, and a simulation in flight may take long."""
    try:
        print(logs.FAILED, message, file=sys.stderr, flush=True)
    finally:  # on a full disk even that fails
        abort(world)
        os._exit(1)


if __name__ == "__main__":
    main()
