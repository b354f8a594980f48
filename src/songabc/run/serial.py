"""The workflow's steps, one after another in this process."""

import sys
import warnings
from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from songabc import cpu
from songabc.batches.ranks import Ranks
from songabc.config import parse_config, read_config
from songabc.errors import SongabcWarning
from songabc.results import Results, load
from songabc.run.start import Start
from songabc.run.steps import advance, open_run, usual_target

Written = Mapping[str, Any] | str | PathLike[str]


def fit(config: Written) -> Results:
    """Run or resume a study on one core. It writes the same files, with the same particles, as the workflow."""
    results = load(make(config).parent)
    for warning in results.warnings:
        warnings.warn(warning, SongabcWarning, stacklevel=2)
    return results


def validate(config: Written) -> Path:
    """The workflow's target `validate`, on one core. Returns the page."""
    return make(config, "validation")


def signatures(config: Written) -> Path:
    """The workflow's target `signatures`, on one core. Returns the page."""
    return make(config, "signatures")


def make(config: Written, target: str | None = None) -> Path:
    """The file of a step."""
    cpu.unbilled_seconds()  # what the caller did before is not this fit's
    run = open_run(parse_config(config) if isinstance(config, Mapping) else read_config(Path(config)))
    target = target or usual_target(run.config)
    with closing(run), closing(Start(run)) as start, closing(Ranks(None, run)) as ranks:
        start.take_folder(needs_study=target != "data")
        advance(run, ["data"], ranks)
        if target != "data":
            start.check_study()
            sys.stderr.writelines(f"{line}\n" for line in run.study.model.describe_data())
            advance(run, [target], ranks)
    return run.steps[target].path
