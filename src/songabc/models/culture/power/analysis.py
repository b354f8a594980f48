"""Analysing many simulated studies at once, with one likelihood for every sample size.

It leaves out `population_size`, which each simulation draws afresh. So a study's posterior is a product over its
populations in the shared parameters alone, and one weighted sample of those serves hundreds of studies.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.diagnostics import INTERVAL
from songabc.inference.learned.pooling import PooledLikelihood, Pooling, fit_pooled
from songabc.inference.learned.regions import fit_region
from songabc.inference.learned.space import Space
from songabc.inference.proposals import PriorProposal, Proposal
from songabc.inference.weights import normalise

CANDIDATES, ADAPTATIONS, ADAPTED_TO = 6000, 3, 60  # the last in populations
MAX_STUDIES = 200
MEMBERS = 3, 4  # of the first likelihood, and of the second
AT_ONCE = 4  # populations
ERRORS = 0.27  # a default fit tempers its likelihood to about 1 / (1 + this times the root of its populations)


class Training(NamedTuple):
    quantiles: Floats  # of the shared parameters
    histories: Floats  # (simulations, times, sample sizes, statistics)


class Studies(NamedTuple):
    """What is to be analysed."""

    space: Space  # of the shared parameters
    times: Floats  # as shares of the last
    tests: Floats  # (truths, populations, sample sizes, statistics)
    populations: Sequence[int]  # in a study


def near_quantiles(training: Training, studies: Studies, count: int, rng: np.random.Generator) -> Floats:
    """From around the posteriors of all the studies, where more simulations teach most."""
    likelihood = _learned(training, studies, MEMBERS[0], rng)
    proposals = [_adapted(likelihood, *each, studies, tuning.TEMPERING, rng) for each in _each(likelihood, studies)]
    return rng.permutation(np.concatenate([each.draw(count // len(proposals) + 1, rng) for each in proposals]))[:count]


def intervals(training: Training, studies: Studies, rng: np.random.Generator) -> Floats:
    """(truths, sample sizes, numbers of populations, studies, 3, parameters): as `INTERVAL`, in the priors' quantiles.

    Studies share no population, so those of many are fewer, and the rest is NaN.
    """
    likelihood, size = _learned(training, studies, MEMBERS[1], rng), len(studies.space.priors)
    found = np.full(
        (len(studies.tests) * studies.tests.shape[2], len(studies.populations), MAX_STUDIES, 3, size), np.nan
    )
    for own, (home, summaries) in zip(found, _each(likelihood, studies), strict=True):
        proposal = _adapted(likelihood, home, summaries, studies, 1, rng)
        candidates, weights = _weighted(likelihood, home, summaries, proposal, studies, 1, rng)
        # `weighted_quantile` would sort the same candidates again for every study.
        for column, order in enumerate(np.argsort(candidates, axis=0).T):
            for rows, of_studies in zip(own, weights, strict=True):
                below = of_studies[:, order].cumsum(axis=1)[:, None] < np.array(INTERVAL)[:, None]
                rows[: len(of_studies), :, column] = candidates[order[below[..., :-1].sum(axis=-1)], column]
    return found.reshape(len(studies.tests), -1, *found.shape[1:])


def _learned(training: Training, studies: Studies, members: int, rng: np.random.Generator) -> PooledLikelihood:
    columns = np.tile(np.arange(len(studies.space.priors)), (studies.tests.shape[2], 1))
    values = studies.space.values(training.quantiles)
    return fit_pooled(training.histories, values, Pooling(columns, studies.times), members, rng)


def _each(likelihood: PooledLikelihood, studies: Studies) -> Iterator[tuple[int, Floats]]:
    """For each truth and sample size: the number of the size, and the populations' summaries."""
    for tests in studies.tests:
        yield from enumerate(np.split(likelihood.summaries(tests), tests.shape[1], axis=1))


def _adapted(
    likelihood: PooledLikelihood, home: int, summaries: Floats, studies: Studies, power: float, rng: np.random.Generator
) -> Proposal:
    proposal: Proposal = PriorProposal(len(studies.space.priors))
    for share in np.linspace(0, power, ADAPTATIONS + 1)[1:]:
        candidates, weights = _weighted(likelihood, home, summaries[:ADAPTED_TO], proposal, studies, share, rng)
        pooled = np.mean([each.mean(axis=0) for each in weights], axis=0)
        proposal = fit_region(candidates, pooled / pooled.sum(), tuning.WIDENING, rng).proposal
    return proposal


def _weighted(
    likelihood: PooledLikelihood,
    home: int,
    summaries: Floats,
    proposal: Proposal,
    studies: Studies,
    power: float,
    rng: np.random.Generator,
) -> tuple[Floats, list[Floats]]:
    """Candidates, and for each number of populations their weights, (studies, candidates)."""
    candidates, summaries = proposal.draw(CANDIDATES, rng), summaries[: MAX_STUDIES * max(studies.populations)]
    values, parts = studies.space.values(candidates), np.array_split(summaries[:, None], -(-len(summaries) // AT_ONCE))
    each = np.concatenate([likelihood.log_factor(home, part, values) for part in parts]).astype(float)
    weights, log_proposal = [], proposal.log_density(candidates)
    for populations in studies.populations:
        count = min(len(each) // populations, MAX_STUDIES)
        logs = each[: count * populations].reshape(count, populations, -1).sum(axis=1)
        logs = power * logs / (1 + ERRORS * populations**0.5) - log_proposal
        weights.append(normalise(logs))
    return candidates, weights
