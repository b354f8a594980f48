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
from songabc.comparison import Comparison, load
from songabc.config import Config, parse_config, read_config
from songabc.errors import SongabcWarning, in_model
from songabc.results import Results
from songabc.run.protocol import Run
from songabc.run.start import Start
from songabc.run.steps import MEMBERS_TARGETS, advance, open_power_run, open_run, usual_target

Written = Mapping[str, Any] | str | PathLike[str]


def fit(config: Written) -> Results | Comparison:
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


def power(config: Written) -> Path:
    """The workflow's target `power`, on one core. Returns the page."""
    return _make(open_power_run(_parsed(config)), "power")


def make(config: Written, target: str | None = None) -> Path:
    """The file of a step; or the output folder, if each of its `models` has such a file."""
    cpu.unbilled_seconds()  # what the caller did before is not this fit's
    run = open_run(_parsed(config))
    return _make(run, target or usual_target(run.config))


def _parsed(config: Written) -> Config:
    return parse_config(config) if isinstance(config, Mapping) else read_config(Path(config))


def _make(run: Run, target: str) -> Path:
    with closing(run), closing(Start(run)) as start, closing(Ranks(None, run)) as ranks:
        start.take_folder(needs_study=target != "data")
        advance(run, ["data"], ranks)
        if target != "data":
            start.check_study()
            for name, member in run.members.items():
                with in_model(name):
                    _make(member, MEMBERS_TARGETS.get(target, target))
            if target not in run.steps:
                return run.layout.root
            sys.stderr.writelines(f"{line}\n" for line in ([] if run.members else run.study.model.describe_data()))
            advance(run, [target], ranks)
    return run.steps[target].path
