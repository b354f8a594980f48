"""comparison.html: which model is the most probable, how far to trust that, and what each one misses."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from songabc.arrays import Floats
from songabc.comparison import Comparison
from songabc.inference.choice.reliability import Reliability, confusion, halving_gains, reliability
from songabc.report import drawing
from songabc.report.drawing import BLUE, LOOKS, MAX_PANELS, label, legend_above, panels, prior_scale
from songabc.report.predictive import checked
from songabc.results import Results
from songabc.sections import Alert, Plot, Section, Table
from songabc.tables.writing import listed, probability

STRENGTHS = ((100, "very strong"), (10, "strong"), (3, "moderate"), (1 / 3, "too weak to choose"), (0, "none"))
LARGEST_FACTOR = 1000  # beyond it, the simulations cannot tell how large one is
METHOD = (
    "Each model was fitted on its own, as its report describes. Neural networks then learned summaries that tell the "
    "models apart, from the fits' last simulations (Prangle et al. 2014), since summaries that suit each model can "
    "mislead between them (Robert et al. 2011). Multinomial regression on those summaries gave the odds of the models "
    "near their fitted parameters, and each posterior gave the Occam factor that turns those into Bayes factors.",
    "Prangle D, Fearnhead P, Cox MP, Biggs PJ, French NP (2014) Semi-automatic selection of summary statistics for ABC "
    "model choice. Statistical Applications in Genetics and Molecular Biology 13: 67-82.",
    "Robert CP, Cornuet J-M, Marin J-M, Pillai NS (2011) Lack of confidence in approximate Bayesian computation model "
    "choice. PNAS 108: 15112-15117.",
)


def comparison_sections(comparison: Comparison, predicted: Mapping[str, Floats | None]) -> list[Section]:
    """`predicted` has each fit's fresh simulations, if it made any beside its particles'."""
    dependence, *tables = _priors(comparison)
    return [
        Section("Summary", [*comparison.alerts, *_summary(comparison), dependence]),
        Section("What each model misses", list(_misses(comparison.fits, predicted))),
        Section("How often is the true model chosen?", list(_test(comparison))),
        Section("How much do the priors matter?", tables),
        Section("Posteriors", list(_posteriors(comparison.fits))),
        Section("Methods", METHOD),
    ]


def _summary(comparison: Comparison) -> Iterator[str | Table]:
    choice, best, factors = comparison.choice, comparison.best, comparison.log_bayes_factors
    rivals = {}
    for name, (log_factor, error) in factors.items():
        factor, low, high = (_factor(log_factor + side * 2 * error) for side in (0, -1, 1))
        strength = next(word for least, word in STRENGTHS if np.exp(min(log_factor, 100)) >= least)
        rivals[name] = ["", "", ""] if name == best else [factor, low if low == high else f"{low} to {high}", strength]
    nearest = min((name for name in factors if name != best), key=lambda name: factors[name][0])
    yield (
        f"The most probable of these models is {best}, with a probability of "
        f"{probability(comparison.probabilities[best])}. Against its nearest rival, {nearest}, its Bayes factor is "
        f"{rivals[nearest][0]}, and the evidence is {rivals[nearest][2]}. A model that is not listed may be better."
    )
    numbers = np.column_stack([choice.prior, choice.probabilities, choice.errors]).round(3).tolist()
    rows = [[name, *row, *rivals[name]] for name, row in zip(choice.models, numbers, strict=True)]
    header = ["model", "prior", "probability", "error", "Bayes factor", "within two errors", "evidence against it"]
    caption = (
        f"A Bayes factor is how many times as likely the data are under {best} as under that model. The errors are "
        "Monte Carlo standard errors: how far other simulations would move the answer."
    )
    yield Table("probabilities", caption, header, rows)


def _factor(logarithm: float) -> str:
    if abs(logarithm) > np.log(LARGEST_FACTOR):
        return f"over {LARGEST_FACTOR}" if logarithm > 0 else f"under 1/{LARGEST_FACTOR}"
    return f"{float(f'{np.exp(logarithm):.2g}'):g}"


def _misses(
    fits: Mapping[str, Results], predicted: Mapping[str, Floats | None]
) -> Iterator[str | Alert | Plot | Table]:
    checks = {name: checked(fit, predicted[name])[0] for name, fit in fits.items()}
    by_alert: dict[str, list[str]] = {}
    for name, fit in fits.items():
        misfits = [str(alert) for alert in fit.alerts if alert.is_misfit]
        others = [alert.title.lower() for alert in fit.alerts if not alert.is_misfit]
        said = [
            *(misfits or ["No check found a misfit."]),
            *([f"Other warnings: {'; '.join(others)}."] if others else []),
        ]
        for text in said:
            by_alert.setdefault(text, []).append(name)
    yield from (f"{listed(names)}: {text}" for text, names in by_alert.items())
    header = next(iter(fits.values())).posterior.header
    scores = np.array([check.score for check in checks.values()])
    shown = drawing.largest(np.abs(scores).max(axis=(0, 1)))
    figure, (axes,) = panels(1, height=0.6 + 0.08 * (len(fits) + 1) * len(shown))
    figure.set_figwidth(drawing.WIDTH)
    axes.axvspan(-2, 2, color="0.92", label="usual")
    for number, (name, (colour, _, marker)) in enumerate(zip(fits, cycle(LOOKS))):
        rows = np.arange(len(shown)) + 0.7 * ((number + 0.5) / len(fits) - 0.5)
        at = np.broadcast_to(rows, (len(header.populations), len(shown)))
        axes.plot(scores[number][:, shown].ravel(), at.ravel(), marker, color=colour, markersize=3, label=label(name))
    axes.hlines(np.arange(1, len(shown)) - 0.5, 0, 1, "0.75", linewidth=0.4, transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(shown)), [label(header.statistics[at]) for at in shown])
    axes.set(xlabel="observed less simulated, in standard deviations", ylim=(len(shown) - 0.5, -0.5))
    legend_above(figure)
    caption = "The data against each fitted model, with a mark for each population."
    yield Plot("misses", caption, figure)
    table = [
        [name, header.populations[home], header.statistics[at], float(check.score[home, at]), "yes" if misfit else "no"]
        for name, check in checks.items()
        for (home, at), misfit in np.ndenumerate(check.misfit)
    ]
    yield Table("misses", "The numbers.", ["model", "population", "statistic", "z", "misfit"], table, folded=True)


def _test(comparison: Comparison) -> Iterator[str | Plot | Table]:
    models, evidence = comparison.choice.models, comparison.choice.evidence
    truth, predicted = evidence.truth, evidence.predicted
    yield (
        "Each of the fits' last simulations was treated as the data, by networks that had not seen it. Their "
        "parameters lie near the fitted ones, and those stand in for the priors here. So this is the hard case: each "
        "model is doing its best to look like your data. Models that are often confused here differ mainly in their "
        "priors."
    )
    shares = (100 * confusion(truth, predicted)).round(1).tolist()
    rows = [[name, count, *row] for name, count, row in zip(models, np.bincount(truth).tolist(), shares, strict=True)]
    header = ["true model", "data sets", *(f"{name} chosen (%)" for name in models)]
    yield Table("confusion", "The confusion matrix.", header, rows)
    found = reliability(truth, predicted)
    verdict = "are not calibrated" if found.is_off.any() else "passed this test"
    caption = (
        f"Calibration: the probabilities {verdict}. A model that is given 0.8 should be the true one in 80% of cases. "
        "Bars show what chance allows."
    )
    yield Plot("calibration", caption, _calibration(found))
    header = ["probabilities", "their mean", "share that were true"]
    yield Table("calibration", "The numbers.", header, list(zip(*(each.tolist() for each in found), strict=True)), True)


def _calibration(found: Reliability) -> Figure:
    figure, (axes,) = panels(1, height=2.4)
    axes.plot([0, 1], [0, 1], "k--", linewidth=0.8)
    axes.errorbar(found.said, found.true, 2 * found.errors, fmt="o", color=BLUE, clip_on=False)
    axes.set(
        xlabel="probability given to a model", ylabel="share in which it was the true one", xlim=(0, 1), ylim=(0, 1)
    )
    return figure


def _priors(comparison: Comparison) -> Iterator[str | Table]:
    choice, best = comparison.choice, comparison.choice.probabilities.argmax()
    gains: dict[str, Floats] = {}
    for number, fit in enumerate(comparison.fits.values()):
        for name, gain in zip(fit.free_names, halving_gains(fit.quantiles, fit.weights), strict=True):
            gains.setdefault(name.partition("[")[0], np.zeros(len(choice.models)))[number] += np.log(gain)
    changed = {
        name: choice.probabilities_at(choice.log_evidence + np.outer([1, -1], gain))[:, best]
        for name, gain in gains.items()
    }
    ends = np.array([*changed.values(), choice.probabilities[[best, best]]])
    yield (
        f"If any one prior were half or twice as wide, the probability of {comparison.best} would lie between "
        f"{probability(ends.min())} and {probability(ends.max())}."
    )
    yield "A prior that is wider than it need be counts against its model, so choose the priors before you compare."
    caption = (
        f"The probability of {comparison.best}, with that prior changed in every model that has it. The half that is "
        "kept is the one that suits the model best. Doubling is taken to lose what halving gains, which is "
        "wrong for a posterior that is piled on a bound: a wider prior may help that model."
    )
    rows = [[name, *values.round(3).tolist()] for name, values in changed.items()]
    yield Table("priors", caption, ["parameter", "prior halved", "prior doubled"], rows)
    parts = [logs - logs[best] for logs in (choice.evidence.log_fit, choice.evidence.log_occam)]
    rows = [[name, *(_factor(-part[at]) for part in parts)] for at, name in enumerate(choice.models) if at != best]
    caption = (
        f"Each Bayes factor for {comparison.best} is the product of these two. The first compares the models near "
        "their fitted parameters. The second is what the priors add, by how little of each the data leave."
    )
    yield Table("bayes_factors", caption, ["against", "from the fit", "from the priors"], rows)


def _posteriors(fits: Mapping[str, Results]) -> Iterator[Plot | Table]:
    free = dict.fromkeys(name for fit in fits.values() for name in fit.free_names)
    names = sorted(free, key=lambda name: "[" in name)[:MAX_PANELS]
    figure, grid = panels(len(names), height=1.6 if len(names) > 1 else 2.2)
    for axes, name in zip(grid, names, strict=True):
        values = {model: fit.values[:, fit.names.index(name)] for model, fit in fits.items() if name in fit.names}
        prior = next(fit.priors[name] for fit in fits.values() if name in fit.free_names)
        joined = np.concatenate(list(values.values()))
        low, high = joined.min(), joined.max()
        is_logarithmic = drawing.is_logarithmic(prior) and low > 0
        edges = (np.geomspace if is_logarithmic else np.linspace)(low, high, 26)
        for (model, fit), (colour, dashes, _) in zip(fits.items(), cycle(LOOKS)):
            look: dict[str, Any] = {"color": colour, "linestyle": dashes, "label": label(model)}
            if name in fit.free_names:
                axes.stairs(np.histogram(values[model], edges, weights=fit.weights)[0], edges, **look)
            elif model in values:
                axes.axvline(values[model][0], **look)
        axes.set(xlabel=label(name), ylim=(0, None))
        if is_logarithmic or not drawing.is_logarithmic(prior):
            prior_scale(axes, "x", prior)
    figure.supylabel("probability per bin", fontsize="medium")
    legend_above(figure)
    yield Plot("posteriors", "Each model's posterior. An upright line is a value that the model holds fixed.", figure)
    rows = [
        [name, model, *fit.intervals()[:, fit.names.index(name)].tolist()]
        for name in free
        for model, fit in fits.items()
        if name in fit.free_names
    ]
    yield Table("estimates", "The estimates.", ["parameter", "model", "median", "95% from", "95% to"], rows, True)
