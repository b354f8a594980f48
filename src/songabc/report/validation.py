"""validation.html: can this design recover the parameters, and are its intervals honest?"""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from songabc.inference.priors import Prior
from songabc.inference.validation import FEWEST, LEVELS, RANK_BINS, Agreement, Validation
from songabc.report.drawing import BLUE, MAX_PANELS, PALE_BLUE, label, legend_above, panels, prior_range, prior_scale
from songabc.sections import Alert, Plot, Section, Table
from songabc.study import Study
from songabc.tables.writing import listed

RECOVERED = ((0.5, "recovered"), (0.2, "partly recovered"), (-np.inf, "not recovered"))
POINTS = 2000
USELESS = 0.02  # of the variance explained
COVERAGE = [f"in {level:.0%} interval (%)" for level in LEVELS]
RANKS = (
    "The rank of the truth in its posterior. Flat bars mean calibrated posteriors, a U too narrow ones, and a "
    "hump too wide ones. Chance keeps about 95% of the bars between the dashed lines."
)


def validation_sections(study: Study, design: Validation, test: Validation | Agreement | None) -> list[Section]:
    priors = {parameter.column: study.priors[parameter.column] for parameter in study.free_parameters}
    shown = dict(sorted(enumerate(priors), key=lambda item: "[" in item[1])[:MAX_PANELS])
    return [
        Section("Summary", list(_recovery(design, list(priors)))),
        Section("Test of the fit", list(_test(test, list(priors), shown))),
        Section("Estimates and ranks", _details(design, priors, shown)),
    ]


def _recovery(found: Validation, names: list[str]) -> Iterator[str | Alert | Table]:
    verdicts = [next(word for least, word in RECOVERED if share >= least) for share in found.explained]
    if (found.explained < USELESS).all():
        yield Alert("Validation failed", "The statistics say nothing about any parameter, over most of the prior.")
    groups = {word: [name for name, own in zip(names, verdicts, strict=True) if own == word] for _, word in RECOVERED}
    yield " ".join(f"{word.capitalize()}: {listed(group)}." for word, group in groups.items() if group)
    yield (
        f"Each of {len(found.truth):,} simulations from the prior was treated as the data, and estimated from the "
        f"{found.accepted} others that came nearest. That is plain rejection, which is coarser than the fit: it shows "
        "what data of this design can tell, and understates the fit's precision."
    )
    intervals = [
        "only the prior's" if share < USELESS else fault or "honest"
        for share, fault in zip(found.explained, found.faults, strict=True)
    ]
    columns = zip(names, verdicts, found.explained.tolist(), intervals, *_coverage(found), strict=True)
    caption = (
        "Variance explained is on the prior's scale: 1 for perfect estimates, and 0 for the prior's median. An honest "
        "95% interval holds the truth 95% of the time. So does the prior's, so that alone shows nothing."
    )
    yield Table(
        "recovery", caption, ["parameter", "verdict", "variance explained", "intervals", *COVERAGE], list(columns)
    )


def _test(
    test: Validation | Agreement | None, names: list[str], shown: Mapping[int, str]
) -> Iterator[str | Alert | Table | Plot]:
    if test is None:
        yield (
            "The fit has not been tested. That needs a finished fit with a learned likelihood, or one whose threshold "
            f"accepts {FEWEST} of these simulations."
        )
        return
    if isinstance(test, Agreement):
        method = f"The particles were compared with the {test.accepted} of these simulations that pass their threshold."
        faults = ["differs" if gap > test.limit else "" for gap in test.gaps]
        header, columns = ["largest gap", "limit"], [test.gaps.tolist(), [test.limit] * len(names)]
    else:
        method = (
            f"The fit's own likelihood and sampler analysed {len(test.truth)} new data sets, simulated around the "
            "posterior. The proposal that they came from stood in for the prior."
        )
        faults, header, columns = test.faults, COVERAGE, _coverage(test)
    failed = [f"{name} ({fault})" for name, fault in zip(names, faults, strict=True) if fault]
    yield (
        Alert("The fit failed its test", f"{method} It failed for {listed(failed)}.")
        if failed
        else f"{method} It passed."
    )
    rows = list(zip(names, (fault or "passed" for fault in faults), *columns, strict=True))
    yield Table("test", "The test, by parameter.", ["parameter", "verdict", *header], rows)
    if isinstance(test, Validation):
        yield Plot("test_ranks", RANKS, _ranks(test, shown))


def _coverage(found: Validation) -> list[list[float]]:
    return [(100 * found.coverage(level)).tolist() for level in LEVELS]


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
    return [
        Plot("true_and_estimated", scatter, _true_and_estimated(found, priors, shown)),
        Table("true_and_estimated", "Every estimate.", header, np.column_stack(columns).tolist(), shown=0),
        Plot("ranks", RANKS, _ranks(found, shown)),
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
