"""The guided sampler's plan, learned from every simulation so far, rejected ones included."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from songabc.arrays import Floats, Records
from songabc.inference import tuning
from songabc.inference.envelope import fit_envelope
from songabc.inference.experience import Experience, gather_experience
from songabc.inference.gating import fit_gate
from songabc.inference.plan import Plan
from songabc.inference.projection import Target
from songabc.inference.rounds import Order
from songabc.inference.screening import Effort, Hints, fit_screen, log_usual_weight
from songabc.inference.weights import effective_sample_size, normalise


@np.errstate(invalid="ignore", over="ignore")  # failed simulations are rows like any other
def guided_plan(history: Sequence[Records], target: Target, order: Order, hints: Hints, rng: Generator) -> Plan:
    """`history` has the attempts of each generation, newest first."""
    seen, epsilon = gather_experience(history, target, rng), order.epsilon
    proposal = fit_envelope(*_parents(seen, epsilon), tuning.WIDE_SHARE, rng)
    aim = _widened(seen.distances, epsilon, tuning.MIN_HITS)
    screen, log_acceptance = fit_screen(seen, proposal, hints, aim, rng, _effort(seen))
    plan, full = Plan(proposal, target, screen), seen.is_full
    if seen.has_endings and not order.scouting:
        # The screen's forecast is for a threshold that may be wider.
        shortfall = np.log((seen.shares_below(epsilon).sum() + 0.1) / (seen.shares_below(aim).sum() + 0.1))
        usual = log_usual_weight(screen, proposal, rng) + shortfall + np.log(tuning.EVENNESS)
        plan = replace(plan, log_usual_weight=usual)
    min_pairs = tuning.MIN_GATE_PAIRS // (1 + seen.has_endings)
    if order.previews or seen.previews is None or np.count_nonzero(full) < min_pairs:
        return plan
    return replace(plan, gate=fit_gate(seen, log_acceptance, _widened(seen.distances[full], aim, tuning.MIN_HITS)))


def _effort(seen: Experience) -> Effort:
    """A model that offers previews is costly enough to repay thorough learning."""
    if seen.previews is not None and seen.quantiles.shape[1] >= tuning.MIN_THOROUGH_PARAMETERS:
        return Effort(*tuning.THOROUGH_EFFORT)
    return Effort(*tuning.SCREEN_EFFORT)


def _widened(distances: Floats, epsilon: float, hits: int) -> float:
    """The threshold, raised until `hits` of the distances would pass it, or a set share of them."""
    distances = np.sort(distances[np.isfinite(distances)])
    if len(distances) == 0:
        return epsilon
    return max(epsilon, float(distances[min(hits, len(distances) // tuning.ROWS_PER_HIT)]) * (1 + 1e-9), 1e-300)


def _parents(seen: Experience, epsilon: float) -> tuple[Floats, Floats]:
    """A weighted sample of the posterior, pooled over generations in proportion to their effective sizes."""
    shares = seen.shares_below(_widened(seen.distances, epsilon, tuning.MIN_PARENTS))
    rows = np.flatnonzero(shares)[: tuning.MAX_PARENTS]
    weights = np.empty(len(rows))
    for age in np.unique(seen.age[rows]):
        own = seen.age[rows] == age
        weights[own] = normalise(seen.log_weights[rows[own]] + np.log(shares[rows[own]]))
        weights[own] *= effective_sample_size(weights[own])
    return seen.quantiles[rows], weights / weights.sum()
