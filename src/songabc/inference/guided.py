"""The guided sampler's plan, learned from every simulation so far, rejected ones included."""

from collections.abc import Sequence

import numpy as np

from songabc.arrays import Flags, Floats, Integers, Records
from songabc.inference.envelope import fit_envelope
from songabc.inference.plan import Plan, Target, log_weights
from songabc.inference.screening import Experience, fit_gate, fit_screen
from songabc.inference.weights import effective_sample_size, normalise

MIN_PARENTS = 150
MAX_PARENTS = 3000
MIN_HITS = 60  # the fewest acceptances from which to learn a chance of acceptance
MIN_PAIRS = 100
CANDIDATES = 8000


@np.errstate(invalid="ignore", over="ignore")  # failed simulations are rows like any other
def guided_plan(
    history: Sequence[Records], target: Target, epsilon: float, previews: bool, rng: np.random.Generator
) -> Plan:
    """`history` has the attempts of each generation, newest first. With `previews`, plan to run only those."""
    stages = ["statistics", "preview"] if "preview" in (history[0].dtype.names or ()) else ["statistics"]
    parts = [(attempts[_has(attempts, stage)], stage) for attempts in history for stage in stages]
    seen = Experience(
        np.concatenate([attempts["quantiles"] for attempts, _ in parts]),
        np.concatenate([target.offsets(attempts[stage]) for attempts, stage in parts]),
        np.concatenate([np.full(len(attempts), stage == "preview") for attempts, stage in parts]),
    )
    newest = seen.is_preview == (not history[0]["finished"].any())  # rows at the stage that the run has come to
    weights = [log_weights(attempts, after_preview=stage == "statistics") for attempts, stage in parts]
    part_numbers = np.repeat(np.arange(len(parts)), [len(attempts) for attempts, _ in parts])
    proposal = fit_envelope(*_parents(seen, newest, np.concatenate(weights), part_numbers, epsilon), rng)

    candidates = proposal.draw(CANDIDATES, rng)
    aim = _widened(seen.distances[newest], epsilon, MIN_HITS)
    screen, log_acceptance = fit_screen(
        seen,
        proposal.log_density(seen.quantiles),
        aim,
        previews,
        (candidates, proposal.log_density(candidates)),
        rng,
        thorough=len(stages) > 1 and seen.quantiles.shape[1] > 4,  # a model with previews is costly enough to repay it
    )
    full = ~seen.is_preview
    if len(stages) == 1 or previews or np.count_nonzero(full) < MIN_PAIRS:
        return Plan(proposal, target, screen)
    their_previews = np.concatenate([attempts["preview"] for attempts, stage in parts if stage == "statistics"])
    gate = fit_gate(log_acceptance[full], target.offsets(their_previews), seen.offsets[full], aim)
    return Plan(proposal, target, screen, gate)


def _has(attempts: Records, stage: str) -> Flags:
    return attempts["finished"] == 1 if stage == "statistics" else np.ones(len(attempts), dtype=bool)


def _widened(distances: Floats, epsilon: float, hits: int) -> float:
    """The threshold, raised until `hits` of the distances would pass it, or a fifth of them."""
    distances = np.sort(distances[np.isfinite(distances)])
    if len(distances) == 0:
        return epsilon
    return max(epsilon, float(distances[min(hits, len(distances) // 5)]) * (1 + 1e-9), 1e-300)


def _parents(
    seen: Experience, newest: Flags, log_weights: Floats, part_numbers: Integers, epsilon: float
) -> tuple[Floats, Floats]:
    """A weighted sample of the posterior, pooled over generations in proportion to their effective sizes."""
    rows = np.flatnonzero(seen.distances < _widened(seen.distances[newest], epsilon, MIN_PARENTS))[:MAX_PARENTS]
    weights = np.empty(len(rows))
    for part in np.unique(part_numbers[rows]):
        own = part_numbers[rows] == part
        weights[own] = normalise(log_weights[rows[own]])
        weights[own] *= effective_sample_size(weights[own])
    other = ~newest[rows]
    if other.any() and not other.all():  # previews may mislead, so once full simulations begin they never outweigh them
        weights[other] *= min(1, weights[~other].sum() / weights[other].sum())
    return seen.quantiles[rows], weights / weights.sum()
