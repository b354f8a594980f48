"""A paragraph for a paper's methods, from the run's own settings."""

from importlib import metadata

from songabc.inference.projection import Projection
from songabc.results import Results
from songabc.sections import Section
from songabc.study import Study

LACHLAN = (
    "Lachlan RF, Ratmann O, Nowicki S (2018) Cultural conformity generates extremely stable traditions in bird song. "
    "Nature Communications 9: 2417."
)
BEAUMONT_2009 = (
    "Beaumont MA, Cornuet J-M, Marin J-M, Robert CP (2009) Adaptive approximate Bayesian computation. "
    "Biometrika 96: 983-990."
)
BEAUMONT_2002 = (
    "Beaumont MA, Zhang W, Balding DJ (2002) Approximate Bayesian computation in population genetics. "
    "Genetics 162: 2025-2035."
)
PRANGLE = "Prangle D (2016) Lazy ABC. Statistics and Computing 26: 171-185."


def methods_section(study: Study, results: Results, projection: Projection) -> Section:
    posterior, model = results.posterior, study.model
    references = [BEAUMONT_2009, LACHLAN]
    model_name = model.description or f"the simulator {study.identity['model']}"
    settings = ", ".join(f"{name} = {value}" for name, value in model.settings.items())
    sentences = [
        f"We fitted {model_name}{f' ({settings})' if settings else ''} by approximate Bayesian computation with "
        f"population Monte Carlo (Beaumont et al. 2009; Lachlan et al. 2018), using songabc "
        f"{metadata.version('songabc')} with seed {results.seed}.",
        f"The priors were: {'; '.join(posterior.header.priors_used)}.",
        _distance(study, results, projection),
    ]
    if study.is_guided:
        sentences.append(
            "Proposals were guided by a model of earlier simulations, and unpromising ones were dropped at random, "
            "with importance weights that correct for both (Prangle 2016)."
        )
        references.append(PRANGLE)
        if posterior.header.endings > 1:
            sentences.append(
                f"Each simulation branched into {posterior.header.endings} endings for each population. One of each "
                "was kept, favouring those that would be accepted, and the weights correct for that too."
            )
    else:
        sentences.append("Particles were moved by a Gaussian kernel with twice their weighted covariance.")
    simulations = sum(summary.simulations for summary in posterior.generations)
    sentences.append(
        f"Generation {posterior.result.generation}, with a threshold of {results.epsilon:.4g}, gave "
        f"{len(results.weights)} particles with an effective sample size of {results.ess:.0f}, after {simulations:,} "
        "simulations in all."
    )
    if not_finite := sum(summary.not_finite for summary in posterior.generations):
        sentences.append(f"Of those, {not_finite:,} had no finite statistics and were rejected.")
    if adjusted := results.adjusted:
        sentences.append(f"We adjusted {', '.join(adjusted)} by local linear regression (Beaumont et al. 2002).")
        references.append(BEAUMONT_2002)
    sentences.append("We report weighted medians and central 95% intervals.")
    return Section("Methods", [" ".join(sentences), *sorted(references)])


def _distance(study: Study, results: Results, projection: Projection) -> str:
    model, pilot = study.model, results.posterior.generations[0].simulations
    count, populations = len(model.statistics), len(model.populations)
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
    summed = f", summed over {populations} populations" if populations > 1 else ""
    return (
        f"The data were summarised by {count} statistic{'s' * (count != 1)}, {how}. The distance was the Euclidean "
        f"norm of the difference between simulated and observed values{summed}."
    )
