"""What the workflow's rules call: `python -m songabc.run.job STEP OUTPUT ...`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from songabc.batches.ranks import mpi_world
from songabc.config import read_config
from songabc.errors import SongabcError
from songabc.run.batch import run_batch
from songabc.run.gathering import conclude, gather
from songabc.run.planning import plan, project
from songabc.store.layout import Layout
from songabc.study import open_study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["projection", "plan", "batch", "gather", "posterior"])
    parser.add_argument("output", type=Path)
    for option in ("generation", "round", "batch", "batches", "ranks"):
        parser.add_argument(f"--{option}", type=int, default=1)
    job = parser.parse_args()
    layout = Layout(job.output.resolve())
    if job.step == "gather":
        return gather(layout, job.generation, job.round)
    with mpi_world(job.ranks) as world:
        study = open_study(replace(read_config(layout.config), output=str(layout.root)))
        if job.step == "batch":
            run_batch(study, job.generation, job.round, job.batch, job.batches, world)
        else:
            {"projection": project, "plan": plan, "posterior": conclude}[job.step](study)


if __name__ == "__main__":
    try:
        main()
    except SongabcError as error:
        sys.exit(str(error))
