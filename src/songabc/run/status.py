"""The state of a run, finished or not, as data and as text."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from songabc.comparison import compared_models, current_comparison
from songabc.errors import SongabcError
from songabc.inference.rounds import PILOT
from songabc.results import Results, load, posterior_path
from songabc.run.logs import unended_jobs
from songabc.run.progress import RoundProgress, request_in_progress
from songabc.run.start import is_running
from songabc.store import requests, simulations
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import read_header
from songabc.store.layout import Layout
from songabc.store.simulations import Summary
from songabc.tables.writing import rounded


def status(output: Path) -> dict[str, Any]:
    """The JSON of `songabc inspect`."""
    path = posterior_path(output)
    if models := compared_models(Layout(output)):
        return _compared(Layout(output), models)
    if path != output and not is_intact(path):
        return _unfinished(Layout(output))
    report = Layout(output).page("report")
    return _finished(load(output)) | {"report": str(report) if report.exists() else None}


def _compared(layout: Layout, models: list[str]) -> dict[str, Any]:
    fits = {name: status(root) for name in models if Layout(root := layout.member(name).root).is_begun}
    if not (comparison := current_comparison(layout)):
        return {**_standstill(layout), "model_probabilities": None, "models": fits}
    page, factors = layout.page("comparison"), comparison.log_bayes_factors
    return {
        "complete": True,
        "model_probabilities": comparison.probabilities,
        "errors": comparison.errors,
        "best": comparison.best,
        "log_bayes_factors": {name: {"value": value, "error": error} for name, (value, error) in factors.items()},
        "warnings": comparison.warnings,
        "simulations": sum(fit["simulations"] for fit in fits.values()),
        "cpu_seconds": comparison.choice.cpu_seconds + sum(fit["cpu_seconds"] for fit in fits.values()),
        "report": str(page) if page.exists() else None,
        "models": fits,
    }


def _finished(results: Results) -> dict[str, Any]:
    posterior = results.posterior
    estimates = {
        name: dict(zip(("median", "lower", "upper"), interval, strict=True))
        | {"errors": errors, "prior": str(results.priors[name]), "truth": results.truth(name)}
        for name, interval, errors in zip(
            results.names, results.intervals().T.tolist(), results.interval_errors().T.tolist(), strict=True
        )
    }
    return {
        "complete": True,
        "reached": posterior.finish.reached,
        "message": posterior.finish.message,
        "epsilon": results.epsilon,
        "result": "learned" if results.is_learned else "accepted",
        "kind": results.kind,
        "warnings": results.warnings,
        "ess": results.ess,
        "pareto_k": results.pareto_k,
        "adjusted": results.adjusted if posterior.header.config["adjustment"] == "local_linear" else None,
        **_totals(posterior.generations),
        "simulations": posterior.simulations,
        "cpu_seconds": posterior.cpu_seconds,
        "priors": posterior.header.priors_used,
        "posterior": estimates,
    }


def _standstill(layout: Layout) -> dict[str, Any]:
    running = is_running(layout)
    advice = "Put right any cause shown above, then run the same command again; finished work is kept."
    return {
        "complete": False,
        "running": running,
        "message": "Running." if running else f"Not finished, and the workflow is not running. {advice}",
        "failures": [asdict(failure) for failure in unended_jobs(layout) if failure.reported or not running],
    }


def _unfinished(layout: Layout) -> dict[str, Any]:
    if not layout.is_begun:
        raise SongabcError(f"{layout.root} holds no songabc run.")
    intact = list(filter(is_intact, layout.hdf5_files()))
    state = {
        **_standstill(layout),
        "damaged": [str(path) for path in layout.hdf5_files() if path not in intact],
        **_totals(simulations.read_summaries(layout)),
        "priors": read_header(intact[0]).priors_used if intact else [],
    }
    if layout.projection in intact:
        state["cpu_seconds"] += requests.read_projection(layout.projection)[1]
    if due := request_in_progress(layout):
        progress = RoundProgress(layout, due)
        state["in_progress"] = str(progress)
        state["simulations"] += progress.simulations
        state["cpu_seconds"] += due.cpu_seconds + progress.journals.cpu_seconds
    return state


def _totals(summaries: Sequence[Summary]) -> dict[str, Any]:
    pilot = [summary for summary in summaries if summary.generation == PILOT]
    return {
        "simulations": sum(summary.simulations for summary in summaries),
        "not_finite": sum(summary.not_finite for summary in summaries),
        "timed_out": sum(summary.timed_out for summary in summaries),
        "cpu_seconds": sum(summary.cpu_seconds for summary in summaries),
        "pilot": {"simulations": pilot[0].simulations, "cpu_seconds": pilot[0].cpu_seconds} if pilot else None,
        "generations": [asdict(summary) for summary in summaries if summary.generation != PILOT],
    }


def describe(state: dict[str, Any]) -> str:
    if "models" in state:
        return _describe_comparison(state)
    sections = [_generations_table(state), state.get("in_progress")]
    totals = f"{state['simulations']} simulations, {state['cpu_seconds']:.0f} CPU seconds."
    if state["not_finite"]:
        totals += f" {state['not_finite']} gave NaN or infinity, and count as rejected."
    if state["timed_out"]:
        totals += f" {state['timed_out']} were rejected for taking too long, which biases the posterior against them."
    if state["complete"]:
        sections.append(_posterior_table(state["posterior"]))
        totals += f" Effective sample size {state['ess']:.0f}, Pareto k {state['pareto_k']:.2f}."
        if state["adjusted"] is not None:
            totals += f" Adjusted by regression: {', '.join(state['adjusted']) or 'no parameter'}."
    else:
        sections.insert(0, "\n  ".join(["Priors", *state["priors"]]))
        sections += [f"{path} is damaged, and will be made again." for path in state["damaged"]]
        sections += _failures(state)
    report = state.get("report") and f"Report: {state['report']}"
    outcome = "\n".join(dict.fromkeys([totals, state["message"], state.get("kind", totals)]))
    warnings = (f"Warning: {warning}" for warning in state.get("warnings", ()))
    return "\n\n".join(filter(None, [*sections, outcome, *warnings, report]))


def _failures(state: dict[str, Any]) -> list[str]:
    return [f"{job['job']} did not finish. Its log is {job['log']}\n{job['why']}" for job in state["failures"]]


def _describe_comparison(state: dict[str, Any]) -> str:
    if not state["complete"]:
        fits = (f"Model {name}\n\n{describe(fit)}" for name, fit in state["models"].items())
        return "\n\n".join([*fits, *_failures(state), f"The comparison: {state['message']}"])
    rows = [["model", "probability", "error", "warnings of its fit"]]
    for name, chance in state["model_probabilities"].items():
        titles = "; ".join(warning.partition(". ")[0] for warning in state["models"][name]["warnings"])
        rows.append([name, f"{chance:.3f}", f"{state['errors'][name]:.3f}", titles])
    totals = f"{state['simulations']} simulations, {state['cpu_seconds']:.0f} CPU seconds."
    warnings = (f"Warning: {warning}" for warning in state["warnings"])
    return "\n\n".join([_aligned(rows), totals, *warnings, *[f"Comparison: {state['report']}"] * bool(state["report"])])


def _generations_table(state: dict[str, Any]) -> str:
    rows = [["generation", "threshold", "particles", "simulations", "acceptance", "ess", "cpu s"]]
    if pilot := state["pilot"]:
        rows.append(["pilot", "", "", str(pilot["simulations"]), "", "", f"{pilot['cpu_seconds']:.0f}"])
    for row in state["generations"]:
        counts = str(row["particles"]), str(row["simulations"]), f"{row['particles'] / row['attempts']:.2%}"
        costs = f"{row['ess']:.0f}", f"{row['cpu_seconds']:.0f}"
        kind = (" scouts" if 2 * row["finished"] > row["attempts"] else " short") if row["scouting"] else ""
        rows.append([f"{row['generation']}{kind}", f"{row['epsilon']:.4g}", *counts, *costs])
    return _aligned(rows) if len(rows) > 1 else ""


def _posterior_table(estimates: dict[str, dict[str, Any]]) -> str:
    rows = [["parameter", "truth", "median", "95% interval", "prior"]]
    for name, row in estimates.items():
        truth = "" if row["truth"] is None else rounded(row["truth"])
        interval = f"{rounded(row['lower'])} to {rounded(row['upper'])}"
        rows.append([name, truth, rounded(row["median"]), interval, row["prior"]])
    if not any(row[1] for row in rows[1:]):
        rows = [[row[0], *row[2:]] for row in rows]
    return _aligned(rows)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
