"""Thresholds, budgets and when to stop.

Each particle is a slot with its own sequence of attempts, and a round caps them beforehand. Slots left empty
get another round while the budget and the acceptance rate allow. Nothing here depends on measured time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats
from songabc.inference.weights import weighted_quantile

PILOT = 0  # the generation number of the pilot
MAX_GENERATIONS = 50
MIN_SHRINKAGE = 0.03
EXPECTED_HITS_PER_SLOT = 25  # so that one round fills every slot, unless the forecast is far out
EXPECTED_HITS_IN_PROBE = 5
MIN_SHARE_FILLED = 0.25  # of a generation that serves as the result


@dataclass(frozen=True)
class Goal:
    particles: int
    epsilon: tuple[float, ...] | float | None  # a list to follow, a target, or the run's own choice
    max_simulations: int | None
    min_acceptance: float

    @property
    def final_epsilon(self) -> float:
        return self.epsilon[-1] if isinstance(self.epsilon, tuple) else self.epsilon or 0.0


@dataclass(frozen=True)
class Order:
    """One round of one generation: attempts `first_attempt` to `attempt_limit` - 1 of every empty slot."""

    generation: int
    epsilon: float
    slots: int
    attempt_limit: int
    first_attempt: int = 0
    round: int = 0


@dataclass(frozen=True)
class Tally:
    """What a generation has come to. `order` is that of its latest round."""

    order: Order
    attempts: int  # up to each slot's winner
    simulations: int  # speculative ones too
    distances: Floats  # of the particles
    weights: Floats

    @property
    def empty_slots(self) -> int:
        return self.order.slots - len(self.distances)

    def acceptance_below(self, epsilon: float) -> float:
        return float(np.count_nonzero(self.distances < epsilon) / self.attempts)


@dataclass(frozen=True)
class Finish:
    generation: int | None  # the result; None if no generation can serve
    reached: bool  # False if the run stopped short of the threshold asked for
    message: str


def next_order(goal: Goal, pilot: Tally | None, generations: Sequence[Tally]) -> Order | Finish:
    """The round that is due after `generations`, or why the run is over."""
    remaining = (goal.max_simulations or math.inf) - (pilot.simulations if pilot else 0)
    latest = pilot  # the latest generation with every slot filled
    for tally in generations:
        remaining -= tally.simulations
        if tally.empty_slots == 0:
            latest = tally
            if tally.order.epsilon <= goal.final_epsilon:
                return Finish(tally.order.generation, True, f"Reached threshold {tally.order.epsilon:.4g}.")
        elif tally.order.epsilon == _next_threshold(goal, latest):  # else the user has since changed it
            return _another_round(goal, tally, latest, remaining)

    epsilon = _next_threshold(goal, latest)
    forecast = latest.acceptance_below(epsilon) if latest else 0.0
    if latest and latest.order.generation != PILOT:
        reason = _reason_to_stop(goal, latest, epsilon, forecast)
        if reason:
            return _stop(goal, latest, reason)
    allowed = _attempts_allowed(goal, forecast, goal.particles, remaining)
    if allowed == 0:
        return _stop(goal, latest, "max_simulations does not allow another generation")
    return Order(len(generations) + 1, epsilon, goal.particles, allowed)


def _next_threshold(goal: Goal, latest: Tally | None) -> float:
    current = latest.order.epsilon if latest else math.inf
    if isinstance(goal.epsilon, tuple):
        return next(epsilon for epsilon in goal.epsilon if epsilon < current)
    assert latest is not None, "a run that chooses its thresholds has a pilot"
    median = float(weighted_quantile(latest.distances, latest.weights, 0.5))
    # Acceptance is strict, so where distances tie the threshold must lie above the smallest.
    larger = latest.distances[latest.distances > latest.distances.min()]
    return max(median, float(larger.min()) if len(larger) else median, goal.final_epsilon, math.ulp(0))


def _reason_to_stop(goal: Goal, latest: Tally, epsilon: float, forecast: float) -> str | None:
    if not isinstance(goal.epsilon, tuple) and latest.order.generation >= MAX_GENERATIONS:
        return f"the run had used {MAX_GENERATIONS} generations"
    if goal.epsilon is not None:
        return None
    if latest.distances.max() == 0:
        return "every particle matches the data exactly"
    if forecast < goal.min_acceptance:
        return f"a further generation would accept under {goal.min_acceptance:.2%} of its simulations"
    if epsilon > (1 - MIN_SHRINKAGE) * latest.order.epsilon:
        return f"a further generation would lower the threshold by under {MIN_SHRINKAGE:.0%}"
    return None


def _attempts_allowed(goal: Goal, acceptance: float, slots: int, remaining: float) -> int:
    """Per slot. Without evidence that the threshold can be reached, only enough to find out."""
    if acceptance >= goal.min_acceptance:
        wanted = EXPECTED_HITS_PER_SLOT / acceptance
    else:
        wanted = EXPECTED_HITS_IN_PROBE / goal.min_acceptance / slots
    return int(min(math.ceil(wanted), remaining / slots))


def _another_round(goal: Goal, tally: Tally, latest: Tally | None, remaining: float) -> Order | Finish:
    order = tally.order
    acceptance = tally.acceptance_below(order.epsilon)
    allowed = _attempts_allowed(goal, acceptance, tally.empty_slots, remaining)
    if acceptance < goal.min_acceptance and tally.attempts * goal.min_acceptance >= EXPECTED_HITS_IN_PROBE:
        reason = f"threshold {order.epsilon:.4g} accepted under min_acceptance ({goal.min_acceptance:g})"
    elif allowed == 0:
        reason = f"max_simulations ran out with {len(tally.distances)} particles at {order.epsilon:.4g}"
    else:
        limit = order.attempt_limit
        return Order(order.generation, order.epsilon, order.slots, limit + allowed, limit, order.round + 1)
    return _stop(goal, tally if len(tally.distances) >= MIN_SHARE_FILLED * order.slots else latest, reason)


def _stop(goal: Goal, result: Tally | None, reason: str) -> Finish:
    if result is None or result.order.generation == PILOT:
        return Finish(None, False, f"There is no posterior: {reason}.")
    reached = goal.epsilon is None or result.order.epsilon <= goal.final_epsilon
    shortfall = "" if reached else f"Threshold {goal.final_epsilon:.4g} was not reached. "
    message = f"{shortfall}Stopped at threshold {result.order.epsilon:.4g}: {reason}."
    return Finish(result.order.generation, reached, message)
