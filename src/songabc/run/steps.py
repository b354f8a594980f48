"""The table of steps, and the one loop that takes them. Snakemake, its jobs and `songabc.fit` all go by it."""

from collections.abc import Callable, Iterable
from functools import partial
from pkgutil import resolve_name

from songabc.batches.ranks import Ranks
from songabc.config import Config
from songabc.run.analyses import Report, Series, Signatures, Validation
from songabc.run.fitting import Fitting, Projecting
from songabc.run.protocol import Data, Run, Step

STEPS: dict[str, Callable[[Run, str], Step]] = {
    "projection": Projecting,
    "posterior": Fitting,
    "replays": partial(Series, needs=("posterior",)),
    "predictive": partial(Series, needs=("posterior",)),
    "report": Report,
    "validation_series": Series,
    "trials": Series,
    "validation": Validation,
    "signatures_series": Series,
    "signatures": Signatures,
}
# The config keys that stand in place of `data`, with the step that makes a table from each.
DATA_FROM = {"contours": "songabc.syllables.steps:Typing"}


def open_run(config: Config) -> Run:
    run = Run(config)
    makers = [resolve_name(step) for key, step in DATA_FROM.items() if getattr(config, key)]
    run.data = (makers[0] if makers else Data)(run, "data")
    run.steps = {"data": run.data, **{name: step(run, name) for name, step in STEPS.items()}}
    return run


def usual_target(config: Config) -> str:
    return "report" if config.report else "posterior"


def step_due(run: Run, targets: Iterable[str]) -> Step | None:
    """The first that is not current, of the targets and what they lack."""
    for step in map(run.steps.__getitem__, targets):
        if needed := step_due(run, step.needs):
            return needed
        if not step.is_current():
            return step_due(run, step.uses) or step
    return None


def advance(run: Run, targets: list[str], ranks: Ranks | None) -> None:
    """Until the targets are current. Without `ranks`, only until work waits for batches."""
    overtaken_at = None
    while step := step_due(run, targets):
        try:
            if (work := step.work()) is None:
                step.make()
            elif not work.gather():
                if ranks is None:
                    return
                work.do(ranks, batch=1, batches=1)
        except FileNotFoundError:  # a job that outlived its Snakemake may have gathered the same journals first
            if overtaken_at == (overtaken_at := step.describe_next()):
                raise
