"""The top of the report: the estimates, and whatever should stop a reader from trusting them."""

from collections.abc import Iterator, Sequence

import numpy as np

from songabc.inference.diagnostics import EDGE, PredictiveCheck, narrowing, weight_at_bounds
from songabc.results import Results
from songabc.sections import Alert, Section, Table
from songabc.tables.writing import rounded

SMALL_SAMPLE = 100
PILED = 0.25  # five times what the prior puts at a bound
LEARNED = ((50, "much"), (20, "something"), (0, "little"))  # by the per cent that a prior is narrowed
MAX_LISTED = 8


def summary_section(results: Results, check: PredictiveCheck, findings: Sequence[str]) -> Section:
    percents = np.round(100 * narrowing(results.quantiles, results.weights)).astype(int).tolist()
    narrowed = dict(sorted(zip(results.free_names, percents, strict=True), key=lambda item: "[" in item[0]))
    intervals = dict(zip(results.names, results.intervals().T.tolist(), strict=True))
    learned = {name: next(word for least, word in LEARNED if share >= least) for name, share in narrowed.items()}
    priors = results.priors
    header = ["parameter", "median", "95% from", "95% to", "prior", "narrowed by (%)", "the data say"]
    rows = [[name, *intervals[name], str(priors[name]), narrowed[name], learned[name]] for name in learned]
    if results.posterior.header.config["truth"]:
        header.append("truth")
        for name, row in zip(learned, rows, strict=True):
            row.append("" if (truth := results.truth(name)) is None else truth)
    caption = (
        "Each parameter lies in its interval with 95% probability, if the model and the priors hold. "
        "Narrowing compares that interval with the prior's, on the prior's own scale."
    )
    parts: list[str | Alert | Table] = list(_alerts(results, check)) or [
        "No check raised a doubt: the model reproduces every observed statistic, the run reached its goal, "
        f"the effective sample size is {results.ess:.0f}, and no posterior is piled on a bound of its prior."
    ]
    parts.append(Table("estimates", caption, header, rows))
    if vague := [name for name, word in learned.items() if word == "little"]:
        parts.append(f"The data say little about {listed(vague)}: such an interval is mostly the prior's.")
    return Section("Summary", [*parts, *findings])


def listed(items: Sequence[str]) -> str:
    if len(items) > MAX_LISTED:
        items = [*items[: MAX_LISTED - 1], f"{len(items) - MAX_LISTED + 1} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _alerts(results: Results, check: PredictiveCheck) -> Iterator[Alert]:
    if misfits := _misfits(results, check):
        yield Alert(
            "The model does not reproduce the data",
            f"The data lie outside what the fitted model produces, in {listed(misfits)}. The estimates "
            "describe the nearest that the model can come, and their intervals do not allow for the misfit.",
        )
    if not (finish := results.posterior.finish).reached:
        yield Alert("The threshold was not reached", f"{finish.message} A larger threshold gives wider intervals.")
    if results.ess < SMALL_SAMPLE * (1 - 1e-9):
        yield Alert(
            "The effective sample is small",
            f"The {len(results.weights)} weighted particles are worth {int(results.ess + 1e-6)} independent draws, so "
            "the ends of the intervals will move with the seed. Run again with more particles.",
        )
    if piles := list(_piles(results)):
        yield Alert(
            "A posterior is piled on a bound of its prior",
            f"Much of the weight lies in the outermost {EDGE:.0%} of the prior for {listed(piles)}. The best value "
            "may lie beyond it. Widen that prior if such values make sense, and otherwise report a limit.",
        )
    if count := results.posterior.result.timed_out:
        yield Alert(
            "Slow simulations were rejected",
            f"{count} in the last generation ran past their time limit, which biases the posterior against them.",
        )


def _misfits(results: Results, check: PredictiveCheck) -> list[str]:
    header = results.posterior.header
    cells = sorted(map(tuple, np.argwhere(check.misfit)), key=lambda cell: -abs(check.score[cell]))
    places = [f" of {name}" for name in header.populations] if len(header.populations) > 1 else [""]
    named = [
        f"{header.statistics[at]}{places[home]} (too {'high' if check.score[home, at] > 0 else 'low'})"
        for home, at in cells
    ]
    return named + [
        f"the combination of all statistics{places[home]}"
        for home in np.flatnonzero(check.joint_misfit & ~check.misfit.any(axis=1))
    ]


def _piles(results: Results) -> Iterator[str]:
    priors = results.priors
    for name, shares in zip(results.free_names, weight_at_bounds(results.quantiles, results.weights).T, strict=True):
        for side, bound, share in zip(("lower", "upper"), priors[name].support, shares, strict=True):
            if share > PILED:
                place = f"{side} bound of {rounded(bound)}" if np.isfinite(bound) else f"{side} tail"
                yield f"{name} ({share:.0%} at its {place})"
