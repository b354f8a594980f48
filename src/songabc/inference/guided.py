"""The guided sampler's plan, learned from every simulation so far, rejected ones included."""

from collections.abc import Callable, Sequence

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
AGREEMENT = 0.2  # of the typical distance
AGREEMENT_PAIRS = 200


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
    stages = ["statistics", "preview"] if "preview" in (history[0].dtype.names or ()) else ["statistics"]
    parts = [(attempts[_has(attempts, stage)], stage) for attempts in history for stage in stages]
    seen = Experience(
        np.concatenate([attempts["quantiles"] for attempts, _ in parts]),
        np.concatenate([target.offsets(attempts[stage]) for attempts, stage in parts]),
        np.concatenate([np.full(len(attempts), stage == "preview") for attempts, stage in parts]),
    )
    full = ~seen.is_preview
    previews_of_full = np.concatenate([attempts[stages[-1]] for attempts, stage in parts if stage == "statistics"])
    pairs = target.offsets(previews_of_full), seen.offsets[full]
    # The rows that say where the posterior lies: those of the stage that the run has come to, and any that agree.
    trusted = (seen.is_preview == (not history[0]["finished"].any())) | _agree(*pairs)
    weights = [log_weights(attempts, after_preview=stage == "statistics") for attempts, stage in parts]
    part_numbers = np.repeat(np.arange(len(parts)), [len(attempts) for attempts, _ in parts])
    proposal = fit_envelope(*_parents(seen, trusted, np.concatenate(weights), part_numbers, epsilon), rng)

    aim = _widened(seen.distances[trusted], epsilon, MIN_HITS)
    screen, log_acceptance = fit_screen(
        seen,
        proposal,
        cost,
        aim,
        previews,
        rng,
        thorough=len(stages) > 1 and seen.quantiles.shape[1] > 4,  # a model with previews is costly enough to repay it
    )
    if len(stages) == 1 or previews or np.count_nonzero(full) < MIN_PAIRS:
        return Plan(proposal, target, screen)
    return Plan(
        proposal, target, screen, fit_gate(log_acceptance[full], *pairs, _widened(seen.distances[full], aim, MIN_HITS))
    )


def _agree(previews: Floats, finals: Floats) -> bool:
    """Whether the latest previews stand in well for the full simulations that followed them."""
    previews, finals = previews[:AGREEMENT_PAIRS], finals[:AGREEMENT_PAIRS]
    if len(finals) == 0:
        return False
    typical = [np.median(np.linalg.norm(offsets, axis=1)) for offsets in (previews, finals)]
    bias = np.linalg.norm(np.median(finals - previews, axis=0))
    return bool(max(bias, abs(typical[0] - typical[1])) < AGREEMENT * typical[1])


def _has(attempts: Records, stage: str) -> Flags:
    return attempts["finished"] == 1 if stage == "statistics" else np.ones(len(attempts), dtype=bool)


def _widened(distances: Floats, epsilon: float, hits: int) -> float:
    """The threshold, raised until `hits` of the distances would pass it, or a fifth of them."""
    distances = np.sort(distances[np.isfinite(distances)])
    if len(distances) == 0:
        return epsilon
    return max(epsilon, float(distances[min(hits, len(distances) // 5)]) * (1 + 1e-9), 1e-300)


def _parents(
    seen: Experience, trusted: Flags, log_weights: Floats, part_numbers: Integers, epsilon: float
) -> tuple[Floats, Floats]:
    """A weighted sample of the posterior, pooled over generations in proportion to their effective sizes."""
    rows = np.flatnonzero(seen.distances < _widened(seen.distances[trusted], epsilon, MIN_PARENTS))[:MAX_PARENTS]
    weights = np.empty(len(rows))
    for part in np.unique(part_numbers[rows]):
        own = part_numbers[rows] == part
        weights[own] = normalise(log_weights[rows[own]])
        weights[own] *= effective_sample_size(weights[own])
    other = ~trusted[rows]
    if other.any() and not other.all():  # the others never outweigh the trusted
        weights[other] *= min(1, weights[~other].sum() / weights[other].sum())
    return seen.quantiles[rows], weights / weights.sum()
