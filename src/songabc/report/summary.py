"""The top of the report: the estimates, and whatever should stop a reader from trusting them."""

from collections.abc import Sequence

import numpy as np

from songabc.alerts import alerts
from songabc.inference.diagnostics import PredictiveCheck, narrowing
from songabc.results import Results
from songabc.sections import Alert, Section, Table
from songabc.tables.writing import listed

LEARNED = ((50, "much"), (20, "something"), (0, "little"))  # by the per cent that a prior is narrowed
UNKNOWN = "not shown"


def summary_section(results: Results, check: PredictiveCheck, own: Sequence[Section]) -> Section:
    """The `own` sections are those of the model and the data."""
    posterior = results.posterior
    is_sharp = posterior.is_learned and posterior.finish.reached
    percents = (
        np.round(100 * narrowing(results.quantiles, results.weights, posterior.prior_widths)).astype(int).tolist()
    )
    narrowed = dict(sorted(zip(results.free_names, percents, strict=True), key=lambda item: "[" in item[0]))
    intervals = dict(zip(results.names, results.intervals().T.tolist(), strict=True))
    learned = {name: next(word for least, word in LEARNED if share >= least) for name, share in narrowed.items()}
    vague = [name for name, word in learned.items() if word == "little"]
    learned |= {} if is_sharp else dict.fromkeys(vague, UNKNOWN)
    header = ["parameter", "median", "95% from", "95% to", "prior", "narrowed by (%)", "the data say"]
    rows = [[name, *intervals[name], str(results.priors[name]), narrowed[name], learned[name]] for name in learned]
    if posterior.header.config["truth"]:
        header.append("truth")
        for name, row in zip(learned, rows, strict=True):
            row.append("" if (truth := results.truth(name)) is None else truth)
    caption = (
        "Each parameter lies in its interval with 95% probability, if the model and the priors hold. "
        "Narrowing compares that interval with the prior's, on the prior's own scale"
        + ("." if posterior.prior_widths is None else ", among the values that give finite statistics.")
    )
    doubts = [doubt for section in own for doubt in section.doubts]
    parts: list[str | Alert | Table] = [*alerts(posterior, check), *doubts] or [
        "No check raised a doubt: the model reproduces every observed statistic, the run reached its goal, "
        f"the effective sample size is {results.ess:.0f}, and no posterior is piled on a bound of its prior."
    ]
    if posterior.is_learned or not posterior.verdict:
        parts.append(results.kind)
    parts.append(Table("estimates", caption, header, rows))
    if vague and is_sharp:
        parts.append(f"These statistics say little about {listed(vague)}: such an interval is mostly the prior's.")
    elif vague:
        parts.append(f"For {listed(vague)}, the interval is mostly the prior's. A sharper fit may yet narrow it.")
    errors = [
        [name, *row]
        for name, row in zip(results.names, results.interval_errors().T.tolist(), strict=True)
        if name in learned
    ]
    caption = (
        f"Monte Carlo errors: how far each figure would move with other particles. Pareto k is {results.pareto_k:.2f}."
    )
    parts.append(Table("monte_carlo_errors", caption, header[:4], errors, folded=True))
    return Section("Summary", [*parts, *(finding for section in own for finding in section.findings)])
