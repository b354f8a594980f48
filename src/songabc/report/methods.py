"""A paragraph for a paper's methods, from the run's own settings."""

from collections.abc import Iterator
from importlib import metadata

from songabc.inference.projection import Projection
from songabc.results import Results
from songabc.sections import Section
from songabc.study import Study

REFERENCES = {
    "Lachlan et al. 2018": "Lachlan RF, Ratmann O, Nowicki S (2018) Cultural conformity generates extremely stable "
    "traditions in bird song. Nature Communications 9: 2417.",
    "Beaumont et al. 2009": "Beaumont MA, Cornuet J-M, Marin J-M, Robert CP (2009) Adaptive approximate Bayesian "
    "computation. Biometrika 96: 983-990.",
    "Beaumont et al. 2002": "Beaumont MA, Zhang W, Balding DJ (2002) Approximate Bayesian computation in population "
    "genetics. Genetics 162: 2025-2035.",
    "Prangle 2016": "Prangle D (2016) Lazy ABC. Statistics and Computing 26: 171-185.",
    "Papamakarios et al. 2019": "Papamakarios G, Sterratt DC, Murray I (2019) Sequential neural likelihood: fast "
    "likelihood-free inference with autoregressive flows. Proceedings of Machine Learning Research 89: 837-848.",
}


def methods_section(study: Study, results: Results, projection: Projection | None) -> Section:
    posterior, model = results.posterior, study.model
    model_name = model.description or f"the simulator {study.identity['model']}"
    settings = ", ".join(f"{name} = {value}" for name, value in model.settings.items())
    sentences = [
        f"We fitted {model_name}{f' ({settings})' if settings else ''} by approximate Bayesian computation with "
        f"population Monte Carlo (Beaumont et al. 2009; Lachlan et al. 2018), using songabc "
        f"{metadata.version('songabc')} with seed {results.seed}.",
        f"The priors were: {'; '.join(posterior.header.priors_used)}.",
        _distance(study, results, projection),
        *(_learning(study, results) if posterior.verdict else _sampling(study, results)),
        f"That gave {len(results.weights)} particles with an effective sample size of {results.ess:.0f}, after "
        f"{posterior.simulations:,} simulations in all.",
    ]
    if not_finite := sum(summary.not_finite for summary in posterior.generations):
        sentences.append(f"In the generations, {not_finite:,} had no finite statistics and were rejected.")
    if adjusted := results.adjusted:
        sentences.append(f"We adjusted {', '.join(adjusted)} by local linear regression (Beaumont et al. 2002).")
    text = " ".join([*sentences, "We report weighted medians and central 95% intervals."])
    return Section("Methods", [text, *sorted(full for short, full in REFERENCES.items() if short in text)])


def _learning(study: Study, results: Results) -> Iterator[str]:
    verdict = results.posterior.verdict
    assert verdict
    yield (
        "After each generation, mixture density networks learned the likelihood from the simulations so far "
        "(Papamakarios et al. 2019), and the next generation was proposed from its tempered posterior."
    )
    if study.simulator.times:
        yield (
            f"Each population was sampled at up to {len(study.simulator.times)} times, and most early runs were "
            "cut short. The likelihood had the time as an input, and was multiplied over the populations at the last. "
            "It was then tempered, as far as full simulations showed it to be too sure."
        )
    if verdict.is_learned:
        yield "We sampled the posterior of the last likelihood, and checked its calibration on fresh simulations."
    else:
        yield f"We did not use it for the result, since {verdict.reason}."
        yield f"We took the simulations of all generations within a threshold of {results.epsilon:.4g}."


def _sampling(study: Study, results: Results) -> Iterator[str]:
    if study.is_guided:
        yield (
            "Proposals were guided by a model of earlier simulations, and unpromising ones were dropped at random, "
            "with importance weights that correct for both (Prangle 2016)."
        )
        if (endings := results.posterior.header.endings) > 1:
            yield (
                f"Each simulation branched into {endings} endings for each population. One of each was kept, "
                "favouring those that would be accepted, and the weights correct for that too."
            )
    else:
        yield "Particles were moved by a Gaussian kernel with twice their weighted covariance."
    yield f"The result is generation {results.posterior.result.generation}, with a threshold of {results.epsilon:.4g}."


def _distance(study: Study, results: Results, projection: Projection | None) -> str:
    model, pilot = study.model, results.posterior.generations[0].simulations
    count, populations = len(model.statistics), len(model.populations)
    each = f" in each of {populations} populations" if populations > 1 else ""
    summarised = f"The data were summarised by {count} statistic{'s' * (count != 1)}{each}"
    if projection is None:
        return f"{summarised}. These were scaled after each generation, and reduced by regression if they were many."
    components = f"{projection.loadings.shape[1]} component{'s' * (projection.loadings.shape[1] != 1)}"
    if study.projection == "none":
        how = "taken as they are"
    elif not study.learns_projection:
        how = f"projected on the {components} of the {study.projection} projection"
    elif projection.network:
        how = f"projected by a neural network trained on {pilot:,} simulations from the prior"
    else:
        method = "partial least squares" if study.projection == "pls" else "regression"
        how = f"projected on {components}, found by {method} on {pilot:,} simulations from the prior"
    summed = ", summed over the populations" if each and projection.sums(results.posterior.observed) else ""
    return (
        f"{summarised}, {how}. The distance was the Euclidean "
        f"norm of the difference between simulated and observed values{summed}."
    )
