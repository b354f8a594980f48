"""The whole fit in this process: the workflow's steps, one after another."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from songabc import cpu
from songabc.config import parse_config, read_config
from songabc.inference.rounds import Finish, Order
from songabc.results import Results, load
from songabc.run.batch import run_batch
from songabc.run.gathering import conclude, gather
from songabc.run.planning import plan, project
from songabc.run.start import start
from songabc.run.state import due_next, posterior_is_current
from songabc.study import open_study


def fit(config: Mapping[str, Any] | str | PathLike[str]) -> Results:
    """Run or resume a study on one core. It writes the same files, with the same particles, as the workflow."""
    cpu.unbilled_seconds()  # what the caller did before is not this fit's
    study = open_study(parse_config(config) if isinstance(config, Mapping) else read_config(Path(config)))
    with start(study):
        while not isinstance(due := due_next(study), Finish):
            if isinstance(due, Order):
                plan(study)
                run_batch(study, due.generation, due.round, batch=1, batches=1)
                gather(study.layout, due.generation, due.round)
            else:
                project(study)
        if not posterior_is_current(study, due):
            conclude(study)
    return load(study.layout.root)
