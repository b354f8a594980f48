"""Which simulations each analysis needs. A design is None if the study has no use for it."""

from typing import Any

import numpy as np

from songabc.arrays import Floats
from songabc.inference.keys import Purpose, generator, keys_of
from songabc.inference.plan import Given
from songabc.inference.priors import natural_values
from songabc.store.atomic import digest, is_intact
from songabc.store.posterior import read_posterior
from songabc.store.simulations import read_particles
from songabc.study import PAPER_PARTICLES, Study, resolve_priors

MAX_DEFAULT_REPLAYS = 100
PARTICLES_PER_REPLAY = 4
SIMULATIONS_PER_CONDITION = 100
VALIDATIONS_PER_PARTICLE = 10


def _source(study: Study, *parts: Any) -> str:
    """With the `particles` that stored series were filed under."""
    return digest(study.identity | {"particles": study.config.particles or PAPER_PARTICLES}, *parts)


def _replays(study: Study) -> Given | None:
    if study.simulator.probe("replays") is None or study.config.analyses.get("replays") == 0:
        return None
    posterior = read_posterior(study.layout.posterior)
    generation = posterior.result.generation
    if posterior.accepted is None and not is_intact(study.layout.generation(generation)):
        return None
    draws = posterior.draws(posterior.accepted or read_particles(study.layout.generation(generation)))
    usual = min(-(-len(draws) // PARTICLES_PER_REPLAY), MAX_DEFAULT_REPLAYS)
    chosen = draws[: study.config.analyses.get("replays", usual)]
    keys = keys_of(Purpose.SIMULATION, chosen["slot"], generation, chosen["attempt"])
    endings = chosen["chosen_ending"] if posterior.header.endings > 1 else None
    return Given("replays", _source(study, generation, draws["parameters"]), chosen["parameters"], keys, None, endings)


def _predictive(study: Study) -> Given | None:
    if not (count := study.config.analyses.get("predictive")):
        return None
    posterior = read_posterior(study.layout.posterior)
    draws, slots = posterior.draws(posterior.particles)["parameters"], np.arange(count)
    return Given("predictive", _source(study, draws), draws[slots % len(draws)], keys_of(Purpose.PREDICTIVE, slots))


def validation_quantiles(study: Study) -> Floats:
    count = study.config.analyses.get("validation", max(VALIDATIONS_PER_PARTICLE * study.goal.particles, 1000))
    return generator(study.config.seed, Purpose.VALIDATION, generation=1).random((count, len(study.free_parameters)))


def _validation(study: Study) -> Given:
    quantiles = validation_quantiles(study)
    keys = keys_of(Purpose.VALIDATION, np.arange(len(quantiles)))
    return Given("validation", _source(study), natural_values(study.priors, quantiles), keys, quantiles)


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


DESIGNS = {"replays": _replays, "predictive": _predictive, "validation": _validation, "signatures": _signatures}
