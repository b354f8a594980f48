"""Posterior predictive checks of each statistic, in each population."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.inference.diagnostics import PredictiveCheck, predictive_check
from songabc.report.drawing import MAX_PANELS, PALE_BLUE, RED, label, largest, legend_above, panels
from songabc.results import Results
from songabc.sections import Plot, Section, Table
from songabc.store.hdf5 import Header
from songabc.tables.writing import listed

COLUMNS = ("population", "statistic", "observed", "median", "lower", "upper", "share below", "z", "misfit")


def checked(results: Results, predicted: Floats | None) -> tuple[PredictiveCheck, str]:
    """Against fresh simulations, or else the particles' own; and words for which."""
    if predicted is None:
        simulated, weights = results.posterior.particles.simulated
    else:
        simulated = predicted[np.isfinite(predicted).all(axis=(1, 2))]
        if not len(simulated):
            raise SongabcError("No predictive simulation had finite statistics. Raise `predictive` under `analyses`.")
        weights = np.full(len(simulated), 1 / len(simulated))
    source = f"{len(weights)} new simulations at parameters drawn from the posterior"
    if predicted is None and not results.is_learned:
        source = (
            f"the {len(weights)} accepted simulations. Those were chosen for coming near the data, so this check "
            "is lenient: a misfit is telling, and agreement less so"
        )
    return predictive_check(simulated, weights, results.posterior.observed), source


def predictive_section(check: PredictiveCheck, header: Header, source: str) -> Section:
    """`source` says which simulations the data are compared with."""
    outside = int(((check.observed < check.lower) | (check.observed > check.upper)).sum())
    text = (
        f"Each observed statistic is compared with {source}. Populations are checked one by one. "
        f"Outside their 95% intervals: {outside} of {check.observed.size}, where "
        f"chance alone gives about 1 in 20. Misfits, which lie too far out for chance: {int(check.misfit.sum())}."
    )
    if odd := [header.populations[home] for home in np.flatnonzero(check.joint_misfit)]:
        text += f" Taken together, the statistics of {listed(odd)} are unlike the model's."
    populations, statistics = (largest(np.abs(check.score).max(axis=axis)) for axis in (1, 0))
    caption = "Observed statistics against the fitted model's."
    if len(populations) * len(statistics) < check.observed.size:
        caption += f" Only the {MAX_PANELS} worst statistics and populations are drawn."
    numbers = np.stack([check.observed, check.median, check.lower, check.upper, check.below, check.score], axis=-1)
    rows = [
        [header.populations[home], header.statistics[at], *numbers[home, at].tolist(), "yes" if misfit else "no"]
        for (home, at), misfit in np.ndenumerate(check.misfit)
    ]
    figure = _intervals(check, header, populations, statistics)
    table = Table("predictive_checks", "The numbers.", COLUMNS, rows, folded=True)
    return Section("Does the model fit?", [text, Plot("predictive_checks", caption, figure), table])


def _intervals(check: PredictiveCheck, header: Header, populations: Integers, statistics: Integers) -> Figure:
    names = [label(header.populations[home]) for home in populations]
    lines = max(name.count("\n") for name in names) + 1
    columns = 5 if len(statistics) > 12 and len(names) > 4 else 4
    figure, grid = panels(len(statistics), columns, height=0.65 + 0.125 * lines * len(names))
    rows = np.arange(len(populations))
    for position, (axes, statistic) in enumerate(zip(grid, statistics, strict=True)):
        cells = populations, statistic
        observed, misfit = check.observed[cells], check.misfit[cells]
        axes.hlines(rows, check.lower[cells], check.upper[cells], PALE_BLUE, linewidth=6, label="95% of simulations")
        axes.plot(check.median[cells], rows, "|", color="#004A75", markersize=7, label="their median")
        axes.plot(observed[~misfit], rows[~misfit], "o", color="black", markersize=3, label="observed")
        if misfit.any():
            axes.plot(observed[misfit], rows[misfit], "X", color=RED, markersize=6, label="observed, a misfit")
        axes.set(xlabel=label(header.statistics[statistic], 20), ylim=(len(rows) - 0.4, -0.6))
        if position % columns or names == ["all"]:
            axes.set_yticks([])
        else:
            axes.set_yticks(rows, names)
        axes.margins(x=0.08)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    legend_above(figure)
    return figure
