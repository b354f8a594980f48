"""The song models' own sections: learning, frequency distributions (the paper's Fig. 2) and ages (its Fig. 4)."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.inference.diagnostics import INTERVAL
from songabc.models.culture import traditions
from songabc.models.culture.defaults import SETTINGS
from songabc.models.culture.report.doubts import recurring_types, single_songs
from songabc.models.culture.report.learning import learning_section
from songabc.models.culture.tables.repertoires import Sample, read_repertoires
from songabc.models.protocol import Inputs
from songabc.report.drawing import (
    BLUE,
    LOOKS,
    MAX_PANELS,
    PALE_BLUE,
    label,
    legend_above,
    log_scale,
    panels,
)
from songabc.results import Results
from songabc.sections import Plot, Section, Table


def song_sections(
    rule: str,
    samples: Sequence[Sample],
    inputs: Inputs,
    settings: Mapping[str, float],
    results: Results,
    replays: Floats | None,
) -> Iterator[Section]:
    """`replays` are (simulations, 3, populations, types): each type's singers, its age and its number."""
    years = int(settings["years"])
    if years < (usual := SETTINGS["years"]):
        short = (
            f"Each simulation lasted {years} years, against the paper's {usual}. Where mutation is rare, a short run "
            "still shows its random start, so confirm the estimates with a longer one."
        )
        yield Section("Years simulated", [], [short])
    yield learning_section(rule, samples, settings, results)
    yield Section("Statistics", [], doubts=list(single_songs(samples)))
    if replays is not None:
        yield Section("Populations", [], doubts=list(recurring_types(samples, replays[:, 0], replays[:, 2])))
        yield _frequencies(samples, replays[:, 0])
        yield _ages(samples, replays[:, 0], replays[:, 1], years)
    yield from _geography(samples, inputs, results.seed)


def _distribution_panels(samples: Sequence[Sample]) -> tuple[Figure, dict[int, Axes]]:
    count = min(len(samples), MAX_PANELS)
    figure, grid = panels(count, columns=3, height=1.8 if count > 2 else 2.5)
    for axes, sample in zip(grid, samples, strict=False):
        axes.set(title=label(sample.population, 34), xlim=(0.9, len(sample.individuals)), ylim=(0.002, 1.3))
        log_scale(axes, "x", ticks=7)
        log_scale(axes, "y")
    figure.supxlabel("number of birds, k", fontsize="medium")
    figure.supylabel("share of types sung by k birds or more", fontsize="medium")
    return figure, dict(enumerate(grid))


def _observed_shares(sample: Sample, counts: Integers) -> Floats:
    return traditions.share_with_at_least(np.bincount(sample.repertoires[sample.repertoires >= 0]) * 1.0, counts)


def _frequencies(samples: Sequence[Sample], singers: Floats) -> Section:
    figure, grid = _distribution_panels(samples)
    rows = []
    for home, sample in enumerate(samples):
        counts = traditions.singer_counts(len(sample.individuals))
        observed = _observed_shares(sample, counts)
        median, lower, upper = np.quantile(traditions.share_with_at_least(singers[:, home], counts), INTERVAL, axis=0)
        numbers = np.column_stack([observed, median, lower, upper]).tolist()
        rows += [[sample.population, count, *row] for count, row in zip(counts.tolist(), numbers, strict=True)]
        if axes := grid.get(home):
            axes.fill_between(counts, lower, upper, color=PALE_BLUE, linewidth=0, label="95% of simulations")
            axes.plot(counts, median, color=BLUE, label="their median")
            axes.plot(counts[observed > 0], observed[observed > 0], "k.", label="observed")
    legend_above(figure)
    caption = f"How common the types are, in the data and in {len(singers)} of the particles' simulations."
    header = ["population", "birds at least", "observed", "median", "lower", "upper"]
    table = Table("frequencies", "The shares of types.", header, rows, folded=True)
    return Section("Frequency distributions", [Plot("frequencies", caption, figure), table])


def signatures_section(samples: Sequence[Sample], conditions: Sequence[str], singers: Floats) -> Section:
    """`singers` are (conditions, simulations, populations, types)."""
    figure, grid = _distribution_panels(samples)
    rows = []
    for home, sample in enumerate(samples):
        counts = traditions.singer_counts(len(sample.individuals))
        observed = _observed_shares(sample, counts)
        means = traditions.share_with_at_least(singers[:, :, home], counts).mean(axis=1)
        numbers = np.column_stack([observed, *means]).tolist()
        rows += [[sample.population, count, *row] for count, row in zip(counts.tolist(), numbers, strict=True)]
        if axes := grid.get(home):
            for name, shares, (colour, dashes, _) in zip(conditions, means, LOOKS, strict=False):
                axes.plot(counts, shares, color=colour, linestyle=dashes, label=name)
            axes.plot(counts[observed > 0], observed[observed > 0], ".", color="0.55", zorder=1, label="observed")
    legend_above(figure, columns=3)
    caption = (
        f"How each bias changes the frequencies of types. Lines are means of {singers.shape[1]} simulations of the "
        "sampled birds. The control has a mutation rate of 0.01 and no bias, and each other line changes one thing."
    )
    table = Table(
        "signatures", "The shares of types.", ["population", "birds at least", "observed", *conditions], rows, True
    )
    return Section("Signatures", [Plot("signatures", caption, figure), table])


def _ages(samples: Sequence[Sample], singers: Floats, ages: Floats, years: int) -> Section:
    summaries = traditions.age_summaries(singers, ages, years)

    def row(name: str, population: str, values: Floats) -> list[str | float]:
        return [name, population, float(values.mean()), *np.quantile(values, INTERVAL[1:]).tolist()]

    overall = [row(name, "", values.mean(axis=1)) for name, values in summaries.items()]
    each = [
        row(name, sample.population, values[:, home])
        for name, values in summaries.items()
        for home, sample in enumerate(samples)
    ]
    oldest, *old = (values.mean() for values in summaries.values())
    finding = f"In the fitted model, the oldest type of a population is {oldest:.0f} years old on average"
    if old:
        finding += f", and {old[0]:.1f}% of types and {old[1]:.1f}% of syllables are older than {traditions.OLD}"
    finding += f". Nothing can be older than the {years} years simulated"
    finding += ", so these ages are lower limits." if np.mean(np.nanmax(ages, axis=-1) > 0.95 * years) > 0.25 else "."
    header = ["measure", "population", "mean", "95% from", "95% to"]
    classes = traditions.age_by_commonness(singers, ages)
    columns = ["fewest singers", "most singers", "types", "mean singers", "median age", "lower", "upper"]
    caption = f"Age against frequency, over the types of {len(ages)} of the particles' simulations."
    parts: list[str | Plot | Table] = [
        f"{finding} A type's age is the time since its lineages arose by mutation, averaged over its sampled singers.",
        Table("ages", "Averages over the populations.", [header[0], *header[2:]], [[r[0], *r[2:]] for r in overall]),
        Plot("age_and_frequency", caption, _age_figure(np.array(classes), years)),
        Table("age_and_frequency", "Ages in years, by how many birds sing a type.", columns, classes, folded=True),
        Table("ages_by_population", "Each population.", header, each, folded=True),
    ]
    return Section("Ages of traditions", parts, [finding])


def _age_figure(classes: Floats, years: int) -> Figure:
    figure, (axes,) = panels(1, height=2.4)
    singers, median, lower, upper = classes[:, 3:].T
    axes.vlines(singers, lower, upper, PALE_BLUE, linewidth=6, label="95% of types")
    axes.plot(singers, median, "o-", color=BLUE, label="median")
    if upper.max() > years / 2:
        axes.axhline(years, color="black", linestyle=":", linewidth=0.8, label="years simulated")
    axes.set(xlabel="sampled birds that sing a type", ylabel="age of the type (years)", ylim=(0, None))
    axes.set_xlim(0.8, 1.3 * singers.max())
    log_scale(axes, "x", ticks=7)
    legend_above(figure, columns=3)
    return figure


def _geography(samples: Sequence[Sample], inputs: Inputs, seed: int) -> Iterator[Section]:
    """The fit does not use coordinates, so bad ones cost only this section."""
    try:
        located = read_repertoires(inputs.data, coordinates=True, columns=inputs.columns)
        chosen = [located[sample.population] for sample in samples]
        if chosen[0].coordinates:
            from songabc.models.culture.geography import locate  # these load the compiler
            from songabc.models.culture.report.geography import geography_section

            yield geography_section(locate(chosen), seed)
    except SongabcError as error:
        yield Section("Geography", [f"This section was left out. {error}"])
