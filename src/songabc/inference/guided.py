"""The guided sampler's plan, learned from every simulation so far, rejected ones included."""

from collections.abc import Callable, Sequence

import numpy as np

from songabc.arrays import Floats, Records
from songabc.inference.envelope import fit_envelope
from songabc.inference.experience import Experience, gather_experience
from songabc.inference.plan import Plan, Target
from songabc.inference.screening import fit_gate, fit_screen
from songabc.inference.weights import effective_sample_size, normalise

MIN_PARENTS = 150
MAX_PARENTS = 3000
MIN_HITS = 60  # the fewest acceptances from which to learn a chance of acceptance
MIN_PAIRS = 100


@np.errstate(invalid="ignore", over="ignore")  # failed simulations are rows like any other
def guided_plan(
    history: Sequence[Records],
    target: Target,
    epsilon: float,
    previews: bool,
    cost: Callable[[Floats], Floats],
    rng: np.random.Generator,
) -> Plan:
    """`history` has the attempts of each generation, newest first. With `previews`, plan to run only those.

    `cost` gives the relative cost of simulating at each row of quantiles.
    """
    seen = gather_experience(history, target)
    proposal = fit_envelope(*_parents(seen, epsilon), rng)
    aim = _widened(seen.distances, epsilon, MIN_HITS)
    # A model that offers previews is costly enough to repay thorough learning.
    thorough = seen.previews is not None and seen.quantiles.shape[1] > 4
    screen, log_acceptance = fit_screen(seen, proposal, cost, aim, rng, thorough)
    if previews or seen.previews is None or np.count_nonzero(seen.is_full) < MIN_PAIRS:
        return Plan(proposal, target, screen)
    full = seen.is_full
    aim = _widened(seen.distances[full], aim, MIN_HITS)
    return Plan(proposal, target, screen, fit_gate(log_acceptance[full], seen.previews[full], seen.offsets[full], aim))


def _widened(distances: Floats, epsilon: float, hits: int) -> float:
    """The threshold, raised until `hits` of the distances would pass it, or a fifth of them."""
    distances = np.sort(distances[np.isfinite(distances)])
    if len(distances) == 0:
        return epsilon
    return max(epsilon, float(distances[min(hits, len(distances) // 5)]) * (1 + 1e-9), 1e-300)


def _parents(seen: Experience, epsilon: float) -> tuple[Floats, Floats]:
    """A weighted sample of the posterior, pooled over generations in proportion to their effective sizes."""
    rows = np.flatnonzero(seen.distances < _widened(seen.distances, epsilon, MIN_PARENTS))[:MAX_PARENTS]
    weights = np.empty(len(rows))
    for age in np.unique(seen.age[rows]):
        own = seen.age[rows] == age
        weights[own] = normalise(seen.log_weights[rows[own]])
        weights[own] *= effective_sample_size(weights[own])
    return seen.quantiles[rows], weights / weights.sum()
