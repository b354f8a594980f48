"""Which simulations each analysis needs. A design depends only on the study and its files, so every rank agrees."""

import hashlib
import json
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.batches.series import Series
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import natural_values
from songabc.inference.weights import systematic_resample
from songabc.models.protocol import Probe
from songabc.store import generations
from songabc.store.generations import Particles
from songabc.store.posterior import read_posterior
from songabc.study import Study, resolve_priors, shaped_statistics

MAX_DEFAULT_REPLAYS = 100
PARTICLES_PER_REPLAY = 4
SIMULATIONS_PER_CONDITION = 100
VALIDATIONS_PER_PARTICLE = 10


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def design(study: Study, name: str) -> Series | None:
    """None if the study has no use for that series."""
    designs = {"replays": _replays, "predictive": _predictive, "validation": _validation, "signatures": _signatures}
    return designs[name](study)


def _replays(study: Study) -> Series | None:
    probe = study.model.replay_probe()
    if probe is None or study.config.analyses.get("replays") == 0:
        return None
    generation = read_posterior(study.layout.posterior).result.generation
    particles = generations.read_particles(study.layout.generation(generation))  # before any adjustment
    usual = min(-(-len(particles.weights) // PARTICLES_PER_REPLAY), MAX_DEFAULT_REPLAYS)
    draws = particles.records[_draws(study, particles)]
    chosen = draws[: study.config.analyses.get("replays", usual)]
    keys = _keys(Purpose.SIMULATION, chosen["slot"], generation, chosen["attempt"])
    endings = chosen["chosen_ending"] if "chosen_ending" in (chosen.dtype.names or ()) else None
    source = digest(study.identity, generation, draws["parameters"])
    return Series("replays", source, probe, chosen["parameters"], keys, endings=endings)


def _predictive(study: Study) -> Series | None:
    if not (count := study.config.analyses.get("predictive")):
        return None
    particles = read_posterior(study.layout.posterior).particles
    draws, slots = particles.records["parameters"][_draws(study, particles)], np.arange(count)
    keys = _keys(Purpose.PREDICTIVE, slots)
    return Series(
        "predictive", digest(study.identity, draws), _statistics(study), draws[slots % len(draws)], keys, timed=True
    )


def validation_quantiles(study: Study) -> Floats:
    count = study.config.analyses.get("validation", max(VALIDATIONS_PER_PARTICLE * study.goal.particles, 1000))
    return generator(study.config.seed, Purpose.VALIDATION, generation=1).random((count, len(study.free_parameters)))


def _validation(study: Study) -> Series:
    parameters = natural_values(study.priors, validation_quantiles(study))
    keys = _keys(Purpose.VALIDATION, np.arange(len(parameters)))
    return Series("validation", digest(study.identity), _statistics(study), parameters, keys, timed=True)


def _signatures(study: Study) -> Series:
    """Conditions take turns. Parameters that they leave alone are typical, unless the study fixes them."""
    signatures = study.model.signatures()
    fixed = {column: prior.as_config() for column, prior in study.priors.items() if prior.is_fixed}
    conditions = []
    for changes in signatures.conditions.values():
        _, priors = resolve_priors(study.model, fixed | dict(changes), typical=True)
        conditions.append([float(prior.value_at(np.array(0.5))) for prior in priors.values()])
    parameters = np.tile(conditions, (study.config.analyses.get("signatures", SIMULATIONS_PER_CONDITION), 1))
    keys = _keys(Purpose.SIGNATURE, np.arange(len(parameters)))
    return Series("signatures", digest(study.identity, conditions), signatures.probe, parameters, keys)


def _draws(study: Study, particles: Particles) -> Integers:
    """Those of the `posterior` group."""
    return systematic_resample(particles.weights, len(particles.weights), generator(study.config.seed, Purpose.DRAWS))


def _statistics(study: Study) -> Probe:
    model = study.model
    shape = len(model.populations), len(model.statistics)
    return Probe(shape, lambda parameters, rng: shaped_statistics(model, model.simulate(parameters, rng)))


def _keys(purpose: Purpose, slots: Integers, generation: int = 0, attempts: Integers | int = 0) -> Integers:
    return np.column_stack(np.broadcast_arrays(int(purpose), generation, slots, attempts))
