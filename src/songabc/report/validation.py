"""validation.html: can this design recover the parameters, and are its intervals honest?"""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.priors import Prior
from songabc.inference.validation import LEVELS, RANK_BINS, Validation, leave_one_out
from songabc.report.drawing import BLUE, MAX_PANELS, PALE_BLUE, label, legend_above, panels, prior_range, prior_scale
from songabc.report.summary import listed
from songabc.sections import Plot, Section, Table
from songabc.store.requests import read_projection
from songabc.study import Study

RECOVERED = ((0.5, "recovered"), (0.2, "partly recovered"), (-np.inf, "not recovered"))
POINTS = 2000
FEWEST = 50


def validation_sections(study: Study, quantiles: Floats, statistics: Floats) -> list[Section]:
    """For simulations from the prior: their parameters as its quantiles, and their statistics."""
    finite = np.isfinite(statistics).all(axis=(1, 2))
    if finite.sum() < FEWEST:
        raise SongabcError(
            f"Only {finite.sum()} simulations had finite statistics. Raise `validation` under `analyses`."
        )
    target, _ = read_projection(study.layout.projection)
    found = leave_one_out(quantiles[finite], target.offsets(statistics[finite]))
    priors = {parameter.column: study.priors[parameter.column] for parameter in study.free_parameters}
    verdicts = [next(word for least, word in RECOVERED if share >= least) for share in found.explained]
    numbers = np.column_stack([found.explained, *(100 * found.coverage(level) for level in LEVELS)]).tolist()
    rows = [[name, verdict, *row] for name, verdict, row in zip(priors, verdicts, numbers, strict=True)]
    header = ["parameter", "verdict", "variance explained", *(f"in {level:.0%} interval (%)" for level in LEVELS)]
    groups = {word: [row[0] for row in rows if row[1] == word] for _, word in RECOVERED}
    summary: list[str | Table] = [
        " ".join(f"{word.capitalize()}: {listed(names)}." for word, names in groups.items() if names),
        f"Each of {finite.sum():,} simulations from the prior was treated as the data, and estimated from the "
        f"{found.accepted} others that came nearest, by the fit's own distance. That is plain rejection, which is "
        "coarser than the fit: it shows what data of this design can tell, and understates the fit's precision.",
        Table(
            "recovery",
            "Variance explained is on the prior's scale: 1 for perfect estimates, and 0 for the prior's median. "
            "An honest 95% interval holds the truth 95% of the time.",
            header,
            rows,
        ),
    ]
    shown = dict(sorted(enumerate(priors), key=lambda item: "[" in item[1])[:MAX_PANELS])
    return [Section("Summary", summary), Section("Estimates and ranks", _details(found, priors, shown))]


def _details(found: Validation, priors: Mapping[str, Prior], shown: Mapping[int, str]) -> list[Plot | Table]:
    columns = [
        prior.value_at(values[:, at])
        for at, prior in enumerate(priors.values())
        for values in (found.truth, found.estimates)
    ]
    header = [f"{kind} {name}" for name in priors for kind in ("true", "estimated")]
    tenths = [f"tenth {number + 1}" for number in range(RANK_BINS)]
    shares = [[name, *row] for name, row in zip(priors, found.rank_shares().tolist(), strict=True)]
    scatter = (
        f"True against estimated values, for {min(POINTS, len(found.truth)):,} of the simulations. The estimate is "
        "the posterior median. A recovered parameter follows the diagonal."
    )
    ranks = (
        "The rank of the truth in its posterior. Flat bars mean calibrated posteriors, a U too narrow ones, and a "
        "hump too wide ones. Chance keeps about 95% of the bars between the dashed lines."
    )
    return [
        Plot("true_and_estimated", scatter, _true_and_estimated(found, priors, shown)),
        Table("true_and_estimated", "Every estimate.", header, np.column_stack(columns).tolist(), shown=0),
        Plot("ranks", ranks, _ranks(found, shown)),
        Table("ranks", "The share of ranks in each tenth.", ["parameter", *tenths], shares, folded=True),
    ]


def _true_and_estimated(found: Validation, priors: Mapping[str, Prior], shown: Mapping[int, str]) -> Figure:
    figure, grid = panels(len(shown), height=1.8 if len(shown) > 2 else 2.8)
    for axes, (at, name) in zip(grid, shown.items(), strict=True):
        prior = priors[name]
        truth, estimates = (prior.value_at(values[:POINTS, at]) for values in (found.truth, found.estimates))
        axes.plot(truth, estimates, ".", color=BLUE, alpha=0.35, markersize=3, markeredgewidth=0, rasterized=True)
        bounds = prior_range(prior)
        axes.plot(bounds, bounds, "k--", linewidth=0.8)
        axes.set(title=label(name), xlabel="true", ylabel="estimated", xlim=bounds, ylim=bounds)
        prior_scale(axes, "x", prior)
        prior_scale(axes, "y", prior)
    return figure


def _ranks(found: Validation, shown: Mapping[int, str]) -> Figure:
    figure, grid = panels(len(shown), height=1.4 if len(shown) > 2 else 2)
    even, shares = 1 / RANK_BINS, found.rank_shares()
    noise = 1.96 * np.sqrt(even * (1 - even) / len(found.ranks))
    for axes, (at, name) in zip(grid, shown.items(), strict=True):
        axes.stairs(shares[at], np.linspace(0, 1, RANK_BINS + 1), fill=True, color=PALE_BLUE, label="found")
        axes.hlines([even - noise, even + noise], 0, 1, "black", "--", linewidth=0.8, label="expected")
        axes.set(
            title=label(name), xlabel="rank of the truth", xlim=(0, 1), ylim=(0, 1.15 * max(shares.max(), even + noise))
        )
    figure.supylabel("share of simulations", fontsize="medium")
    legend_above(figure)
    return figure
