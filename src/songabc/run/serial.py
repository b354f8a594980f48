"""The workflow's steps, one after another in this process."""

import sys
from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from songabc import cpu
from songabc.batches.isolation import Isolation
from songabc.config import parse_config, read_config
from songabc.inference.rounds import Finish, Order
from songabc.results import Results, load
from songabc.run.batch import run_batch
from songabc.run.gathering import conclude, gather
from songabc.run.pages import PageDue, publish, step_towards
from songabc.run.planning import plan, project
from songabc.run.series import run_series_batch
from songabc.run.start import start
from songabc.store.layout import Layout
from songabc.study import open_study

Written = Mapping[str, Any] | str | PathLike[str]


def fit(config: Written) -> Results:
    """Run or resume a study on one core. It writes the same files, with the same particles, as the workflow."""
    return load(_run(config, "report").root)


def validate(config: Written) -> Path:
    """The workflow's target `validate`, on one core. Returns the page."""
    return _run(config, "validation").page("validation")


def signatures(config: Written) -> Path:
    """The workflow's target `signatures`, on one core. Returns the page."""
    return _run(config, "signatures").page("signatures")


def _run(config: Written, page: str) -> Layout:
    cpu.unbilled_seconds()  # what the caller did before is not this fit's
    parsed = parse_config(config) if isinstance(config, Mapping) else read_config(Path(config))
    if parsed.contours:
        from songabc.syllables.steps import make_types

        make_types(parsed)
    study = open_study(parsed)
    for line in study.model.describe_data():
        print(line, file=sys.stderr)
    with closing(Isolation(study)) as isolation, start(isolation):
        while due := step_towards(study, [page]):
            if isinstance(due, Order):
                plan(study)
                run_batch(isolation, due.generation, due.round, batch=1, batches=1)
                gather(study.layout, due.generation, due.round)
            elif isinstance(due, PageDue):
                if due.series:
                    run_series_batch(isolation, due.series, batch=1, batches=1)
                publish(study, due.page)
            elif isinstance(due, Finish):
                conclude(isolation)
            else:
                project(study)
    return study.layout
