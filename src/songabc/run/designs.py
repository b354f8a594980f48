"""Which simulations each analysis needs. A design is None if the study has no use for it."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from songabc.arrays import Floats
from songabc.inference.keys import Purpose, generator, keys_of
from songabc.inference.learned.lessons import LearnedPosterior
from songabc.inference.plan import Given
from songabc.inference.priors import natural_values
from songabc.inference.trials import trial_quantiles
from songabc.run.learning import Course
from songabc.store.atomic import digest, is_intact
from songabc.store.posterior import read_posterior
from songabc.store.simulations import read_particles
from songabc.study import PAPER_PARTICLES, Study, resolve_priors

MAX_DEFAULT_REPLAYS = 100
PARTICLES_PER_REPLAY = 4
PREDICTIVE = 300
TRIALS = 200
SIMULATIONS_PER_CONDITION = 100
VALIDATIONS_PER_PARTICLE = 10


def _source(study: Study, *parts: Any) -> str:
    """With the `particles` that stored series were filed under."""
    return digest(study.identity | {"particles": study.config.particles or PAPER_PARTICLES}, *parts)


def _replays(study: Study) -> Given | None:
    if (probe := study.simulator.probe("replays")) is None or study.config.analyses.get("replays") == 0:
        return None
    posterior = read_posterior(study.layout.posterior)
    path = study.layout.generation(posterior.result.generation)
    if posterior.accepted is None and not is_intact(path):
        return None
    particles = posterior.particles if posterior.verdict else posterior.accepted or read_particles(path)
    draws, parameters = posterior.draws(particles), particles.records["parameters"]
    usual = min(-(-len(particles.simulated[1]) // PARTICLES_PER_REPLAY), MAX_DEFAULT_REPLAYS)
    chosen = draws[: study.config.analyses.get("replays", usual)]
    endings = particles.records["chosen_ending"][chosen] if posterior.header.endings > 1 else None
    source = _source(study, posterior.result.generation, parameters[draws], probe.shape)
    return Given("replays", source, parameters[chosen], posterior.keys(particles)[chosen], None, endings)


def _predictive(study: Study) -> Given | None:
    """A learned posterior's particles are such simulations already."""
    posterior = read_posterior(study.layout.posterior)
    if not (count := study.config.analyses.get("predictive", 0 if posterior.is_learned else PREDICTIVE)):
        return None
    draws, slots = posterior.particles.records["parameters"][posterior.draws(posterior.particles)], np.arange(count)
    return Given("predictive", _source(study, draws), draws[slots % len(draws)], keys_of(Purpose.PREDICTIVE, slots))


def validation_quantiles(study: Study) -> Floats:
    count = study.config.analyses.get("validation", max(VALIDATIONS_PER_PARTICLE * study.goal.particles, 1000))
    return generator(study.config.seed, Purpose.VALIDATION, generation=1).random((count, len(study.free_parameters)))


def _validation(study: Study) -> Given:
    quantiles = validation_quantiles(study)
    keys = keys_of(Purpose.VALIDATION, np.arange(len(quantiles)))
    return Given(
        "validation", _source(study), natural_values(study.priors, quantiles), keys, quantiles, from_prior=True
    )


def learned_posterior(study: Study) -> LearnedPosterior | None:
    """That of posterior.h5, while its files last."""
    if not (
        study.is_learned and is_intact(study.layout.posterior) and read_posterior(study.layout.posterior).is_learned
    ):
        return None
    course = Course(study)
    return course.lessons[-1].posterior if course.verdict and len(course.lessons) == len(course.paths) else None


def trials(study: Study) -> Given | None:
    if not (count := study.config.analyses.get("trials", TRIALS)) or not (posterior := learned_posterior(study)):
        return None
    with threadpool_limits(1):
        rng = generator(study.config.seed, Purpose.TESTING, generation=1)
        quantiles = trial_quantiles(posterior, len(study.free_parameters), count, rng)
    parameters, keys = natural_values(study.priors, quantiles), keys_of(Purpose.TESTING, np.arange(count))
    return Given("trials", _source(study, parameters[0]), parameters, keys, quantiles)


def _signatures(study: Study) -> Given:
    """Conditions take turns. Parameters that they leave alone are typical, unless the study fixes them."""
    fixed = {column: prior.as_config() for column, prior in study.priors.items() if prior.is_fixed}
    conditions = []
    for changes in study.model.signatures().conditions.values():
        _, priors = resolve_priors(study.model, fixed | dict(changes), typical=True)
        conditions.append([float(prior.value_at(np.array(0.5))) for prior in priors.values()])
    parameters = np.tile(conditions, (study.config.analyses.get("signatures", SIMULATIONS_PER_CONDITION), 1))
    keys = keys_of(Purpose.SIGNATURE, np.arange(len(parameters)))
    return Given("signatures", _source(study, conditions), parameters, keys)


DESIGNS = {
    "replays": _replays,
    "predictive": _predictive,
    "validation": _validation,
    "trials": trials,
    "signatures": _signatures,
}
