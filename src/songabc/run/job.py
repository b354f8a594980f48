"""What the workflow's rules call: `python -m songabc.run.job STEP OUTPUT MARKER NAME ...`."""

import argparse
import atexit
import errno
import logging
import os
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from songabc.batches import interruptions
from songabc.batches.child import Child
from songabc.batches.mpi import mpi_world
from songabc.batches.ranks import Ranks, abort, serve
from songabc.config import parse_config
from songabc.config_file import read_config_file
from songabc.errors import SongabcError
from songabc.run import logs
from songabc.run.protocol import Run
from songabc.run.simulating import Simulating, stored_request
from songabc.run.steps import advance, open_run
from songabc.store.layout import Layout

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def lead(job: argparse.Namespace, run: Run, ranks: Ranks) -> None:
    if job.step != "batch":
        return advance(run, [job.name], ranks if job.step == "fit" else None)
    # By name, since finding what is due would have every batch read every generation.
    request = stored_request(run.layout, job.name)
    if work := Simulating(run, request) if request else run.data.work():
        work.do(ranks, job.batch, job.batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["fit", "advance", "batch"], help="everything, one core's part, or a batch's")
    parser.add_argument("output", type=Path)
    parser.add_argument("marker", type=Path, help="made if the workflow may go on")
    parser.add_argument("name", help="of the target, or of the batch's work")
    for option in ("batch", "batches", "ranks"):
        parser.add_argument(f"--{option}", type=int, default=1)
    job = parser.parse_args()
    logging.getLogger("songabc").setLevel(logging.ERROR)  # Snakemake has shown the notices once
    spare, world = Child(fork=True), None
    try:
        world, nodes = mpi_world(job.ranks)
        leads = world is None or world.rank == 0
        if leads:
            logs.note_start(nodes)
        if job.step != "advance":
            interruptions.listen(leads)
        root = job.output.resolve()
        run = open_run(parse_config(read_config_file(Layout(root).config) | {"output": str(root)}))
        run.spare = spare
        atexit.register(run.close)  # not on a failure, since the simulator's death would then pass for the cause
        if not leads:
            return serve(world, run)
        lead(job, run, ranks := Ranks(world, run))
        ranks.close()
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
