"""The table of steps, and the one loop that takes them. Snakemake, its jobs and `songabc.fit` all go by it."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from songabc.batches.ranks import Ranks
from songabc.config import Config, members
from songabc.run.analyses import Report, Series, Signatures, Validation
from songabc.run.comparing import ComparisonPage, Weighing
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
# Those of a study that names `models`, each with the target that all its fits must reach first.
COMPARING_STEPS: dict[str, Callable[[Run, str], Step]] = {"evidence": Weighing, "comparison": ComparisonPage}
MEMBERS_TARGETS = {"evidence": "posterior", "comparison": "report"}
# The config keys that stand in place of `data`, with the step that makes a table from each.
DATA_FROM = {"contours": "songabc.syllables.steps:Typing"}
POWER = "songabc.models.culture.power"


def open_run(config: Config) -> Run:
    run = Run(config)
    if config.power is not None and Path(config.data) == run.layout.planned_birds:
        steps = resolve_name(f"{POWER}.steps:steps")(run)
        run.data, run.steps, run.members = steps["data"], steps, {}
        return run
    makers = [resolve_name(step) for key, step in DATA_FROM.items() if getattr(config, key)]
    run.data = (makers[0] if makers else Data)(run, "data")
    run.members = {name: open_run(member) for name, member in members(config).items()}
    steps = COMPARING_STEPS if run.members else STEPS
    run.steps = {"data": run.data, **{name: step(run, name) for name, step in steps.items()}}
    return run


def open_power_run(config: Config) -> Run:
    """A study of its own within the output folder, whose table is made up."""
    return open_run(resolve_name(f"{POWER}.plan:planned_study")(config))


def usual_target(config: Config) -> str:
    if config.models:
        return "comparison" if config.report else "evidence"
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
