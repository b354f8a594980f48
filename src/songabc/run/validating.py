"""The numbers of validation.html: what the design can recover, and a test of the fit itself if there is one."""

import numpy as np

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.learned.summaries import held_out_summaries
from songabc.inference.trials import run_trials
from songabc.inference.validation import FEWEST, Agreement, Validation, agreement, leave_one_out
from songabc.run import learner
from songabc.run.designs import learned_posterior, trials, validation_quantiles
from songabc.store.atomic import is_intact
from songabc.store.posterior import read_posterior
from songabc.store.requests import read_projection
from songabc.study import Study


def validated(
    study: Study, from_prior: Floats, from_trials: Floats | None
) -> tuple[Validation, Validation | Agreement | None]:
    """From the statistics of the two series."""
    quantiles, statistics = _valid(validation_quantiles(study), from_prior, "validation")
    if study.is_learned:
        points = learner.call(
            study.config.seed, "validation", held_out_summaries, statistics, study.space.values(quantiles)
        )
        return leave_one_out(quantiles, points), None if from_trials is None else _trials(study, from_trials)
    target, _ = read_projection(study.layout.projection)
    design, path = leave_one_out(quantiles, target.offsets(statistics)), study.layout.posterior
    posterior = read_posterior(path) if is_intact(path) else None
    if not posterior or posterior.verdict or not (particles := posterior.accepted):
        return design, None
    accepted = quantiles[target.distances(statistics) < posterior.epsilon]
    return design, agreement(particles.records["quantiles"], particles.weights, accepted)


def _trials(study: Study, statistics: Floats) -> Validation:
    given = trials(study)
    assert given and given.quantiles is not None
    simulated = _valid(given.quantiles, statistics, "trials")
    found: Validation = learner.call(
        study.config.seed, "trials", run_trials, learned_posterior(study), study.space, *simulated
    )
    return found


def _valid(quantiles: Floats, statistics: Floats, series: str) -> tuple[Floats, Floats]:
    finite = np.isfinite(statistics).all(axis=(1, 2))
    if finite.sum() < FEWEST:
        raise SongabcError(f"Only {finite.sum()} simulations had finite statistics. Raise `{series}` under `analyses`.")
    return quantiles[finite], statistics[finite]
