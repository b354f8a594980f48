"""Prior against posterior, and the parameters in pairs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from songabc.arrays import Floats
from songabc.inference.diagnostics import INTERVAL, correlations, narrowing
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import Prior
from songabc.inference.weights import systematic_resample, weighted_quantile
from songabc.report import drawing
from songabc.report.drawing import BLUE, MAX_PANELS, PALE_BLUE, RED, label, panels, prior_scale
from songabc.results import Results
from songabc.sections import Plot, Section, Table

MAX_PAIRED = 6
POINTS = 300
PRIOR_GRID = (np.arange(100_000) + 0.5) / 100_000
ZOOM_BELOW = 0.1  # of the prior


def parameters_section(results: Results) -> Section:
    names, weights = results.free_names, results.weights
    narrowed = narrowing(results.quantiles, weights)
    by_interest = sorted(range(len(names)), key=lambda at: ("[" in names[at], -narrowed[at]))
    shown = [names[at] for at in sorted(by_interest[:MAX_PANELS], key=lambda at: ("[" in names[at], at))]
    caption = "Prior against posterior. Where the two are alike, the data say little about that parameter."
    if len(shown) < len(names):
        caption += f" These are {len(shown)} of the {len(names)} parameters."
    particles = np.column_stack([results.values, weights]).tolist()
    parts: list[Plot | Table] = [
        Plot("prior_and_posterior", caption, _marginals(results, shown)),
        Table("particles", "The weighted particles.", [*results.names, "weight"], particles, shown=0),
    ]
    if len(names) > 1:
        paired, r = sorted(by_interest[:MAX_PAIRED]), correlations(results.quantiles, weights)
        caption = (
            "The parameters in pairs. Points are equally weighted draws, and r is the weighted correlation on the "
            "priors' scales. A strong one means that the data fix a combination of the two better than either."
        )
        if len(paired) < len(names):
            caption += f" These are {len(paired)} of the {len(names)} parameters."
        figure = _pairs(results, [names[at] for at in paired], r[np.ix_(paired, paired)])
        rows = [[name, *row] for name, row in zip(names, r.tolist(), strict=True)]
        parts.append(Plot("pairs", caption, figure))
        parts.append(Table("correlations", "All correlations.", ["parameter", *names], rows, folded=True))
    return Section("Parameters", parts)


def _marginals(results: Results, names: Sequence[str]) -> Figure:
    figure, grid = panels(len(names), height=1.6 if len(names) > 1 else 2.2)
    for axes, name in zip(grid, names, strict=True):
        _marginal(axes, results, name)
    figure.supylabel("probability per bin", fontsize="medium")
    drawing.legend_above(figure)
    return figure


def _marginal(axes: Axes, results: Results, name: str) -> None:
    prior, values = results.priors[name], results.values[:, results.names.index(name)]
    edges = _bin_edges(prior, values, results.quantiles[:, results.free_names.index(name)], results.ess)
    prior_shares = np.histogram(prior.value_at(PRIOR_GRID), edges)[0] / len(PRIOR_GRID)
    shares = np.histogram(values, edges, weights=results.weights)[0]
    axes.stairs(shares, edges, fill=True, color=PALE_BLUE, label="posterior")
    axes.stairs(prior_shares, edges, baseline=None, color="black", linestyle="--", label="prior")
    median, lower, upper = weighted_quantile(values, results.weights, INTERVAL)
    height = 1.1 * max(shares.max(), prior_shares.max())
    axes.plot([lower, median, upper], [height] * 3, "o-", markevery=[1], color=BLUE, label="median and 95% interval")
    if (truth := results.truth(name)) is not None:
        axes.axvline(truth, color=RED, linestyle=":", linewidth=1.5, label="truth")
    axes.set(xlabel=label(name), xlim=(edges[0], edges[-1]), ylim=(0, 1.08 * height))
    prior_scale(axes, "x", prior)


def _bin_edges(prior: Prior, values: Floats, quantiles: Floats, ess: float) -> Floats:
    low, high = drawing.prior_range(prior)
    if np.ptp(quantiles) < ZOOM_BELOW and np.ptp(values) > 0:
        margin = np.ptp(quantiles) / 2
        around = np.clip([quantiles.min() - margin, quantiles.max() + margin], PRIOR_GRID[0], PRIOR_GRID[-1])
        low, high = prior.value_at(around)
    low, high = min(low, values.min()), max(high, values.max())
    bins = int(np.clip(np.sqrt(ess) / max(float(np.ptp(quantiles)), 0.25), 10, 40))
    if prior.is_discrete:
        step = np.ceil((high - low + 1) / bins)
        return np.arange(low - 0.5, high + step, step)
    return (np.geomspace if drawing.is_logarithmic(prior) else np.linspace)(low, high, bins + 1)


def _pairs(results: Results, names: Sequence[str], r: Floats) -> Figure:
    rng = generator(results.seed, Purpose.DRAWS)
    draws = results.values[systematic_resample(results.weights, POINTS, rng)]
    columns, priors = dict(zip(results.names, draws.T, strict=True)), results.priors
    side = len(names) - 1
    width = min(drawing.WIDTH, 1.8 + 1.6 * side)
    figure = Figure((width, 0.95 * width), layout="constrained")
    grid = figure.add_gridspec(side, side)
    for across, up in combinations(range(len(names)), 2):
        axes = figure.add_subplot(grid[up - 1, across])
        axes.plot(columns[names[across]], columns[names[up]], ".", color=BLUE, alpha=0.5, markeredgewidth=0)
        axes.set_title("" if np.isnan(r[up, across]) else f"r = {r[up, across]:.2f}", fontsize=7, pad=2)
        prior_scale(axes, "x", priors[names[across]], ticks=3)
        prior_scale(axes, "y", priors[names[up]], ticks=4)
        axes.tick_params(labelbottom=up == side, labelleft=across == 0, labelsize=7)
        axes.set(xlabel=label(names[across], 18) if up == side else "", ylabel="" if across else label(names[up], 18))
    return figure
