"""What the fitted learners do with common types."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from songabc.arrays import Floats
from songabc.inference.diagnostics import INTERVAL
from songabc.inference.keys import Purpose, generator
from songabc.models.culture.selection import COMMON_SHARE, Learning, one_generation
from songabc.models.culture.tables.repertoires import Sample
from songabc.report.drawing import BLUE, PALE_BLUE, legend_above, log_scale, panels
from songabc.results import Results
from songabc.sections import Plot, Section, Table
from songabc.tables.writing import probability

DRAWS = 200
SYLLABLES = 200_000  # learned for each draw
SURE = 0.95
CLASSES = 12  # of frequency
MEANING = (
    "Above 1, a learner weighs a type more than in proportion to the tutors that it hears sing it. That need not "
    "favour common types: a bird cannot learn a type twice, so at 1 they lose ground, unless each bird sings only one."
)


def learning_section(rule: str, samples: Sequence[Sample], settings: Mapping[str, float], results: Results) -> Section:
    rng = generator(results.seed, Purpose.ANALYSIS, generation=1)
    rows = results.values[results.posterior.draws(results.posterior.particles)[:DRAWS]].tolist()
    learners = round(SYLLABLES / sum(sample.sizes.mean() for sample in samples))
    learned = [
        [one_generation(rule, sample.repertoires, {**settings, **parameters}, learners, rng) for sample in samples]
        for parameters in (dict(zip(results.names, row, strict=True)) for row in rows)
    ]
    gains = 100 * np.mean([[each.gain(each.is_common) for each in draw] for draw in learned], axis=1)
    chance, (median, lower, upper) = (
        float(np.mean((gains > 0) + (gains == 0) / 2)),
        np.quantile(gains, INTERVAL).tolist(),
    )
    verdict = "The data do not show whether learning favours common types"
    if results.posterior.verdict and results.posterior.verdict.is_misfit:
        verdict = "A model that does not fit cannot show whether learning favours common types"
    elif max(chance, 1 - chance) >= SURE:
        verdict = f"Learning favours {'common' if chance > 0.5 else 'rare'} types"
    findings = [
        f"{verdict}. The probability that the common types gain is {probability(chance, _least(results))}: their share "
        f"changes by {median:+.1f}% in a generation (95% interval {lower:+.1f} to {upper:+.1f}%)."
    ]
    method = (
        f"At each of {len(gains)} draws from the posterior, a generation of birds learned from the sampled ones. The "
        f"common types are the commonest that make up {COMMON_SHARE:.0%} of a population's syllables. This is the "
        "effect of frequency alone, without mutation or attractiveness."
    )
    classes = _by_frequency(learned)
    caption = (
        "The chance of learning a type, against its frequency. A proportional copier would follow the dashed line."
    )
    header = ["share of tutors", "share of learners", "lower", "upper"]
    parts: list[str | Plot | Table] = [
        f"{findings[0]} {method}",
        Plot("learning", caption, _figure(classes)),
        Table("learning", "The shares that sing a type.", header, classes.tolist(), folded=True),
        Table(
            "common_types",
            "Their gain, in per cent.",
            ["probability", "median", "lower", "upper"],
            [[chance, median, lower, upper]],
            shown=0,
        ),
    ]
    if "conformity" in results.free_names:
        finding, table = _above_one(results)
        findings.append(finding)
        parts += [finding, table]
    return Section("Conformity", parts, findings)


def _least(results: Results) -> float:
    return min(max(1 / results.ess, 0.01), 0.5)


def _above_one(results: Results) -> tuple[str, Table]:
    posterior = float(results.weights @ (results.values[:, results.names.index("conformity")] > 1))
    prior = float(np.mean(results.priors["conformity"].value_at((np.arange(10_000) + 0.5) / 10_000) > 1))
    finding = (
        f"The probability that conformity exceeds 1 is {probability(posterior, _least(results))}, against {prior:.2f} "
        f"under the prior. {MEANING}"
    )
    return finding, Table(
        "conformity", "The probability that conformity exceeds 1.", ["prior", "posterior"], [[prior, posterior]]
    )


def _by_frequency(learned: Sequence[Sequence[Learning]]) -> Floats:
    """For each class of types: their mean share of the tutors, and the median and interval of that of the learners."""
    sung = np.concatenate([each.sung for each in learned[0]])
    limits = np.geomspace(sung.min(), sung.max(), CLASSES + 1)[1:-1]
    members = np.eye(CLASSES)[np.searchsorted(limits, sung)]
    means = members[:, members.any(axis=0)] / members.sum(axis=0)[members.any(axis=0)]
    draws = np.array([np.concatenate([each.learned for each in draw]) for draw in learned]) @ means
    return np.column_stack([sung @ means, *np.quantile(draws, INTERVAL, axis=0)])


def _figure(classes: Floats) -> Figure:
    figure, grid = panels(2, height=2.3)
    sung, *learned = classes.T
    views = (
        (learned, sung, "chance of learning it"),
        (np.divide(learned, sung), sung / sung, "that chance over its frequency"),
    )
    for axes, ((median, lower, upper), even, title) in zip(grid, views, strict=True):
        axes.fill_between(sung, lower, upper, color=PALE_BLUE, linewidth=0, label="95% interval")
        axes.plot(sung, median, "o-", color=BLUE, markersize=3, label="median")
        axes.plot(sung, even, "k--", linewidth=0.8, label="in proportion")
        axes.set(xlabel="share of birds that sing a type", ylabel=title)
    grid[1].set_xlim(sung[0] / 1.2, sung[-1] * 1.2)
    log_scale(grid[1], "x")
    legend_above(figure)
    return figure
