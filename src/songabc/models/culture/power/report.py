"""power.html: what samples of several sizes would show."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from songabc.arrays import Flags, Floats
from songabc.models.culture.power.plan import Plan
from songabc.report.drawing import LOOKS, label, legend_above, log_scale, panels
from songabc.sections import Alert, Plot, Section, Table
from songabc.study import Study
from songabc.tables.writing import listed

WANTED = 0.8  # chance of detection
FALSE_POSITIVES, POOR_COVERAGE = 0.05, 0.8


def power_sections(study: Study, plan: Plan, truths: Sequence[Mapping[str, float]], quantiles: Floats) -> list[Section]:
    """`quantiles` are as `analysis.intervals` gives them."""
    names = list(truths[0])
    values = {name: study.priors[name].value_at(quantiles[..., at]) for at, name in enumerate(names)}
    sections = [Section("Intervals", list(_widths(study, plan, truths[0], values)))]
    if "conformity" in values:
        sections.insert(
            0, Section("Detecting conformity", list(_detection(plan, truths[0]["conformity"], values["conformity"])))
        )
    return [*sections, Section("Assumptions", list(_assumptions(study, plan, truths[0])))]


def _share(happened: Flags, studies: Floats) -> tuple[Floats, Floats]:
    """Over the studies that there are, with its standard error. That is never 0, so it adds a case on either side."""
    count, cases = np.isfinite(studies).sum(axis=-1), happened.sum(axis=-1)
    inner = (cases + 1) / (count + 2)
    return cases / count, np.sqrt(inner * (1 - inner) / count)


def _detection(plan: Plan, conformity: float, intervals: Floats) -> Iterator[str | Alert | Plot | Table]:
    lower, upper = intervals[..., 1], intervals[..., 2]
    side, is_clear = ("below", upper < 1) if conformity < 1 else ("above", lower > 1)
    (detected, false), (errors, false_errors) = _share(is_clear, lower)
    needs = []
    for populations, chances in zip(plan.populations, detected.T, strict=True):
        enough = [size for size, chance in zip(plan.birds, chances, strict=True) if chance >= WANTED]
        birds = (
            f"{enough[0]} birds{' or fewer' * (enough[0] == plan.birds[0])}"
            if enough
            else f"over {plan.birds[-1]} birds"
        )
        needs.append(f"{birds} in {_populations(populations, 'each of ')}")
    yield (
        f"A study detects a conformity of {conformity:g} if its whole 95% interval lies {side} 1. For a chance of "
        f"{WANTED:.0%}, that takes {'; '.join(needs)}. A false positive is such an interval when conformity is 1."
    )
    if (false > FALSE_POSITIVES + 2 * false_errors).any():
        yield Alert(
            "False positives are common",
            f"In up to {false.max():.0%} of the studies without conformity, the interval lay {side} 1. Such data then "
            "leave too much to the priors. Larger samples, or priors that you know better, would help.",
        )
    figure, grid = panels(2, height=2.3)
    for axes, shares, spread, title in zip(
        grid, (detected, false), (errors, false_errors), ("detected", "false positives"), strict=True
    ):
        top = 100 if shares is detected else max(10, 100 * (shares + spread).max())
        axes.set(ylabel=f"{title} (% of studies)", ylim=(-0.03 * top, 1.03 * top))
        _by_birds(axes, plan, 100 * shares, 100 * spread)
    grid[0].axhline(100 * WANTED, color="0.6", linewidth=0.8, zorder=0)
    legend_above(figure)
    yield Plot(
        "detection",
        "The chance of detection and of a false positive. Bars are one standard error, from the studies alone. "
        "Another seed learns another likelihood, and may move a middling chance several times as far.",
        figure,
    )
    percents = (100 * np.stack([detected, errors, false, false_errors], axis=-1)).round(1)
    rows = [
        [plan.birds[size], plan.populations[many], count, *percents[size, many].tolist()]
        for (size, many), count in np.ndenumerate(np.isfinite(lower[0]).sum(axis=-1))
    ]
    header = ["birds in each", "populations", "studies", "detected (%)", "error", "false positives (%)", "error"]
    yield Table("detection", "The numbers, with their standard errors.", header, rows)
    yield (
        "A conformity above 1 need not mean that common types gain, since no bird learns a type twice. The report of "
        "a fit answers both questions."
    )


def _widths(
    study: Study, plan: Plan, truth: Mapping[str, float], values: Mapping[str, Floats]
) -> Iterator[str | Alert | Plot | Table]:
    figure, grid = panels(len(values), columns=3, height=1.8 if len(values) > 2 else 2.3)
    rows, missed = [], []
    for axes, (name, intervals) in zip(grid, values.items(), strict=True):
        lower, upper = intervals[0, ..., 1], intervals[0, ..., 2]
        widths, (held, errors) = (
            np.nanmean(upper - lower, axis=-1),
            _share((lower <= truth[name]) & (truth[name] <= upper), lower),
        )
        prior = float(np.ptp(study.priors[name].value_at(np.array([0.025, 0.975]))))
        axes.axhline(prior, color="0.6", linewidth=0.8, label="the prior")
        _by_birds(axes, plan, widths)
        axes.set(title=label(name), ylim=(0, 1.1 * max(prior, widths.max())))
        numbers = np.stack([widths, *np.nanmedian([lower, upper], axis=-1), (100 * held).round()], axis=-1)
        rows += [
            [name, plan.birds[size], plan.populations[many], *numbers[size, many].tolist()]
            for size, many in np.ndindex(widths.shape)
        ]
        missed += [name] * bool((held < POOR_COVERAGE - 2 * errors).any())
    figure.supylabel("mean width of the 95% interval", fontsize="medium")
    legend_above(figure)
    if missed:
        yield Alert(
            "Some intervals often missed the truth",
            f"For {listed(missed)}, under {POOR_COVERAGE:.0%} held it at some sample size. The truth may lie near the "
            "edge of a prior, or these simulations were too few. Take those widths as too hopeful.",
        )
    yield Plot(
        "widths", "How wide each interval would be. One that stays near the prior's will not be learned.", figure
    )
    header = ["parameter", "birds in each", "populations", "mean width", "usual from", "usual to", "held the truth (%)"]
    yield Table("widths", "The 95% intervals.", header, rows, folded=True)


def _by_birds(axes: Axes, plan: Plan, values: Floats, errors: Floats | None = None) -> None:
    for many, (populations, (colour, dashes, marker)) in enumerate(zip(plan.populations, cycle(LOOKS))):
        spread = None if errors is None else errors[:, many]
        axes.errorbar(
            plan.birds,
            values[:, many],
            spread,
            color=colour,
            linestyle=dashes,
            marker=marker,
            label=_populations(populations),
        )
    axes.set(xlabel="birds in each population", xlim=(plan.birds[0] / 1.2, plan.birds[-1] * 1.2))
    log_scale(axes, "x")
    axes.set_xticks(plan.birds[:: -(-len(plan.birds) // 5)])


def _populations(count: int, several: str = "") -> str:
    return "one population" if count == 1 else f"{several}{count} populations"


def _assumptions(study: Study, plan: Plan, truth: Mapping[str, float]) -> Iterator[str | Table]:
    settings = ", ".join(f"{name} = {value}" for name, value in study.model.settings.items())
    yield (
        f"All the data are simulated, by {study.model.description} ({settings}). Repertoires have "
        f"{plan.repertoires[0]} to {plan.repertoires[-1]} types (mean {np.mean(plan.repertoires):.1f}), and are "
        "recorded whole and without error. Real birds will differ, so this is the best case."
    )
    priors = {each.name: study.priors[each.column] for each in study.parameters}
    rows = [
        [name, f"{truth[name]:g}" if name in truth else "as the prior", str(prior)] for name, prior in priors.items()
    ]
    yield Table("assumptions", "Change these under `truth` and `priors`.", ["parameter", "truth", "prior"], rows)
    yield (
        "One likelihood was learned for all the sample sizes, and tempered as a default fit's usually is. It analysed "
        "every simulated study. A fit learns one for its own data alone, so its intervals may differ a little."
    )
