"""Which simulations each analysis needs. A design depends only on the study and its files, so every rank agrees."""

import hashlib
import json
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.batches.series import Series, keys_of, statistics_series
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import natural_values
from songabc.inference.weights import systematic_resample
from songabc.store import simulations
from songabc.store.atomic import is_intact
from songabc.store.simulations import Particles
from songabc.store.posterior import read_posterior
from songabc.study import PAPER_PARTICLES, Study, resolve_priors

MAX_DEFAULT_REPLAYS = 100
PARTICLES_PER_REPLAY = 4
SIMULATIONS_PER_CONDITION = 100
VALIDATIONS_PER_PARTICLE = 10


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _source(study: Study, *parts: Any) -> str:
    """With the `particles` that stored series were filed under."""
    return digest(study.identity | {"particles": study.config.particles or PAPER_PARTICLES}, *parts)


def design(study: Study, name: str) -> Series | None:
    """None if the study has no use for that series."""
    designs = {"replays": _replays, "predictive": _predictive, "validation": _validation, "signatures": _signatures}
    return designs[name](study)


def _replays(study: Study) -> Series | None:
    probe = study.simulator.replay_probe()
    if probe is None or study.config.analyses.get("replays") == 0:
        return None
    posterior = read_posterior(study.layout.posterior)
    generation, particles = posterior.result.generation, posterior.accepted
    if particles is None:
        if not is_intact(study.layout.generation(generation)):
            return None
        particles = simulations.read_particles(study.layout.generation(generation))
    usual = min(-(-len(particles.weights) // PARTICLES_PER_REPLAY), MAX_DEFAULT_REPLAYS)
    draws = particles.records[_draws(study, particles)]
    chosen = draws[: study.config.analyses.get("replays", usual)]
    keys = keys_of(Purpose.SIMULATION, chosen["slot"], generation, chosen["attempt"])
    endings = chosen["chosen_ending"] if "chosen_ending" in (chosen.dtype.names or ()) else None
    source = _source(study, generation, draws["parameters"])
    return Series("replays", source, "replays", probe.shape, chosen["parameters"], keys, endings=endings)


def _predictive(study: Study) -> Series | None:
    if not (count := study.config.analyses.get("predictive")):
        return None
    particles = read_posterior(study.layout.posterior).particles
    draws, slots = particles.records["parameters"][_draws(study, particles)], np.arange(count)
    keys = keys_of(Purpose.PREDICTIVE, slots)
    return statistics_series(study, "predictive", _source(study, draws), draws[slots % len(draws)], keys)


def validation_quantiles(study: Study) -> Floats:
    count = study.config.analyses.get("validation", max(VALIDATIONS_PER_PARTICLE * study.goal.particles, 1000))
    return generator(study.config.seed, Purpose.VALIDATION, generation=1).random((count, len(study.free_parameters)))


def _validation(study: Study) -> Series:
    parameters = natural_values(study.priors, validation_quantiles(study))
    keys = keys_of(Purpose.VALIDATION, np.arange(len(parameters)))
    return statistics_series(study, "validation", _source(study), parameters, keys)


def _signatures(study: Study) -> Series:
    """Conditions take turns. Parameters that they leave alone are typical, unless the study fixes them."""
    signatures = study.model.signatures()
    fixed = {column: prior.as_config() for column, prior in study.priors.items() if prior.is_fixed}
    conditions = []
    for changes in signatures.conditions.values():
        _, priors = resolve_priors(study.model, fixed | dict(changes), typical=True)
        conditions.append([float(prior.value_at(np.array(0.5))) for prior in priors.values()])
    parameters = np.tile(conditions, (study.config.analyses.get("signatures", SIMULATIONS_PER_CONDITION), 1))
    keys = keys_of(Purpose.SIGNATURE, np.arange(len(parameters)))
    return Series("signatures", _source(study, conditions), "signatures", signatures.probe.shape, parameters, keys)


def _draws(study: Study, particles: Particles) -> Integers:
    """Those of the `posterior` group."""
    return systematic_resample(particles.weights, len(particles.weights), generator(study.config.seed, Purpose.DRAWS))
