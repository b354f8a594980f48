"""How the fit went: its generations, and its projection."""

from collections.abc import Sequence
from dataclasses import astuple, fields

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from songabc.inference.projection import Projection
from songabc.inference.rounds import PILOT
from songabc.report.drawing import BLUE, GREY, RED, WIDTH, label, largest, legend_above, log_scale, panels
from songabc.results import Results
from songabc.sections import Plot, Section, Table
from songabc.store.simulations import Summary


def sampler_section(results: Results, projection: Projection | None, kind: str) -> Section:
    summaries, statistics = results.posterior.generations, results.posterior.header.statistics
    if projection and not projection.sums(results.posterior.observed):
        statistics = [f"{name}[{home}]" for home in results.posterior.header.populations for name in statistics]
    caption = (
        "The fit, by generation. The threshold is how near a simulation must come to the data. "
        "Costs are running totals, and include any pilot."
    )
    header = [field.name for field in fields(Summary)]
    parts: list[str | Plot | Table] = [
        Plot("generations", caption, _generations(summaries)),
        Table("generations", "The generations. The pilot is 0.", header, list(map(astuple, summaries)), folded=True),
    ]
    if (verdict := results.posterior.verdict) and verdict.bias is not None:
        parts.append(
            f"On fresh simulations at draws from the learned posterior, the worst bias was {verdict.bias:.2f} sd, and "
            f"the worst width {verdict.width:.2f} times the right one. Both include the check's own noise."
        )
    if projection is None:
        parts.append(
            "Summaries were learned again after each generation, so each threshold has a scale of its own. Many "
            "statistics are reduced to a few by regression, and no check can tell how much information that loses."
        )
    elif kind == "none":
        parts.append("Distances were measured on the statistics as they are, without a projection.")
    elif projection.network:
        parts.append("Distances were measured on the outputs of a small neural network, which has no loadings to show.")
    else:
        parts += _loadings(projection, statistics)
    if projection and len(projection.validation_error):
        parts += _cross_validation(projection)
    return Section("Sampler and projection", parts)


def _generations(summaries: Sequence[Summary]) -> Figure:
    measures = {
        "threshold": [summary.epsilon for summary in summaries],
        "acceptance rate (%)": [100 * summary.particles / max(summary.attempts, 1) for summary in summaries],
        "effective sample size": [summary.ess for summary in summaries],
        "simulations so far": np.cumsum([summary.simulations for summary in summaries]),
        "CPU seconds so far": np.cumsum([summary.cpu_seconds for summary in summaries]),
    }
    numbers, scouting = np.array([(summary.generation, summary.scouting) for summary in summaries]).T
    figure, grid = panels(len(measures), columns=3)
    for axes, (name, measure) in zip(grid, measures.items(), strict=True):
        values = np.array(measure, float)
        shown = (numbers != PILOT) & np.isfinite(values)
        axes.plot(numbers[shown], values[shown], color=GREY, linewidth=0.8)
        for scouts, face, kind in ((1, "white", "scouts, which only guide the search"), (0, BLUE, "particles")):
            if (rows := shown & (scouting == scouts)).any():
                axes.plot(numbers[rows], values[rows], "o", color=BLUE, markerfacecolor=face, label=kind)
        if shown.any() and 0 < 20 * values[shown].min() < values[shown].max():
            log_scale(axes, "y")
        else:
            axes.set_ylim(0, 1.08 * values[shown].max(initial=0) or 1)
        axes.set(xlabel="generation", ylabel=name, xlim=(0.5, numbers.max() + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if scouting[numbers != PILOT].any():
        legend_above(figure)
    return figure


def _loadings(projection: Projection, statistics: Sequence[str]) -> list[Plot | Table]:
    heaviest = largest(np.abs(projection.loadings).max(axis=1))
    loadings = projection.loadings[heaviest, :13]
    rows, components = loadings.shape
    figure = Figure((min(WIDTH, 2.6 + 0.5 * components), 0.9 + 0.23 * rows), layout="constrained")
    axes, extent = figure.subplots(), np.abs(loadings).max()
    axes.pcolormesh(loadings, cmap="PuOr", vmin=-1.8 * extent, vmax=1.8 * extent)  # pale enough for black numbers
    for (row, column), value in np.ndenumerate(loadings):
        text = f"{value:.2f}" if 0.1 < extent < 10 else f"{value:.1g}"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7, in_layout=False)
    axes.set_xticks(np.arange(components) + 0.5, [str(number + 1) for number in range(components)])
    axes.set_yticks(np.arange(rows) + 0.5, [label(statistics[at], 40) for at in heaviest])
    axes.set(xlabel="component", ylabel="statistic", ylim=(rows, 0))
    header = ["statistic", "mean", "sd", *(f"component {at + 1}" for at in range(projection.loadings.shape[1]))]
    numbers = np.column_stack([projection.mean, projection.sd, projection.loadings]).tolist()
    table = [[name, *row] for name, row in zip(statistics, numbers, strict=True)]
    caption = "Loadings: how much each standardised statistic counts in each component of the distance."
    return [Plot("loadings", caption, figure), Table("loadings", "The projection.", header, table, folded=True)]


def _cross_validation(projection: Projection) -> list[Plot | Table]:
    errors, chosen = projection.validation_error, projection.loadings.shape[1]
    figure, (axes,) = panels(1)
    axes.plot(np.arange(len(errors)) + 1, errors, "o-", color=BLUE, label="held-out error")
    axes.axvline(chosen, color=RED, linestyle=":", label="components used")
    axes.set(xlabel="number of components", ylabel="mean squared error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend_above(figure)
    caption = "Cross-validation of the projection. An error of 1 means that it predicts nothing of the parameters."
    rows = list(enumerate(errors.tolist(), start=1))
    return [
        Plot("cross_validation", caption, figure),
        Table("cross_validation", "The errors.", ["components", "error"], rows, folded=True),
    ]
