"""The intervals against the threshold, which shows how much blur it leaves."""

import numpy as np
from matplotlib.figure import Figure

from songabc.arrays import Floats
from songabc.inference.diagnostics import INTERVAL
from songabc.inference.weights import effective_sample_size, weighted_quantile
from songabc.report.drawing import BLUE, MAX_PANELS, RED, label, legend_above, panels, prior_scale
from songabc.results import Results
from songabc.sections import Plot, Section, Table
from songabc.store.simulations import Particles

KEPT = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # shares of the accepted particles
SMALLEST_SAMPLE = 40


def threshold_section(results: Results) -> Section:
    found = _by_threshold(results.posterior.accepted or results.posterior.particles)
    caption = (
        "Medians and 95% intervals of the accepted particles, against the threshold. Where they still narrow or move "
        "towards the left, the threshold blurs them."
    )
    if results.is_learned:
        caption += " The result is the one at 0, from the learned likelihood."
    learned = [(0.0, results.intervals())] if results.is_learned else []
    rows = [
        [name, threshold, *intervals[:, results.names.index(name)].tolist()]
        for name in results.free_names
        for threshold, intervals in (*learned, *found)
    ]
    table = Table(
        "thresholds", "The intervals.", ["parameter", "threshold", "median", "lower", "upper"], rows, folded=True
    )
    return Section("Intervals against the threshold", [Plot("thresholds", caption, _figure(results, found)), table])


def _by_threshold(particles: Particles) -> list[tuple[float, Floats]]:
    distances, found = particles.records["distance"], []
    for threshold in np.unique(weighted_quantile(distances, particles.weights, KEPT)):
        kept = distances <= threshold
        weights = particles.weights[kept] / particles.weights[kept].sum()
        if kept.all() or effective_sample_size(weights) >= SMALLEST_SAMPLE:
            found.append(
                (float(threshold), weighted_quantile(particles.records["parameters"][kept], weights, INTERVAL))
            )
    return found


def _figure(results: Results, found: list[tuple[float, Floats]]) -> Figure:
    names = sorted(results.free_names, key=lambda name: "[" in name)[:MAX_PANELS]
    series = [(found, "o", BLUE, "accepted particles")]
    if results.is_learned:
        series.append(([(0.0, results.intervals())], "D", RED, "learned likelihood"))
    figure, grid = panels(len(names))
    for axes, name in zip(grid, names, strict=True):
        for points, marker, colour, kind in series:
            thresholds = [threshold for threshold, _ in points]
            median, lower, upper = np.transpose([intervals[:, results.names.index(name)] for _, intervals in points])
            axes.errorbar(thresholds, median, [median - lower, upper - median], fmt=marker, color=colour, label=kind)
        axes.update_datalim([(0, median[0])])
        axes.margins(x=0.08)
        axes.set(ylabel=label(name, 20))
        prior_scale(axes, "y", results.priors[name])
    figure.supxlabel("threshold", fontsize="medium")
    legend_above(figure)
    return figure
