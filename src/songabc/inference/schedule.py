"""Thresholds, budgets and when to stop.

Slots left empty by a round get another while the budget and the acceptance rate allow. Nothing here depends on
measured time.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from songabc.inference import tuning
from songabc.inference.rounds import PILOT, Finish, Goal, Order, Tally, above_the_smallest
from songabc.inference.scouting import next_scout
from songabc.inference.weights import weighted_quantile


def next_order(goal: Goal, pilot: Tally | None, generations: Sequence[Tally]) -> Order | Finish:
    """The round that is due after `generations`, or why the run is over."""
    if goal.max_simulations:  # those of the default method only take their share of it
        learned = sum(tally.simulations for tally in generations if tally.order.learned)
        goal = replace(goal, max_simulations=max(goal.max_simulations - learned, 1))
    own = [tally for tally in generations if not tally.order.learned]
    due = _towards_threshold(goal, pilot, own, len(generations) + 1)
    if isinstance(due, Order) or due.generation is None or generations[due.generation - 1].order.scouting:
        return due
    spent = sum(tally.simulations for tally in (pilot, *own) if tally)
    return _enlarged(goal, generations[due.generation - 1], (goal.max_simulations or math.inf) - spent, due)


def _enlarged(goal: Goal, result: Tally, remaining: float, finish: Finish) -> Order | Finish:
    """Another round of the last generation, if `particles` or the budget has been raised since it was made."""
    order, limit = result.order, result.order.attempt_limit
    following = replace(order, first_attempt=limit, round=order.round + 1)
    if order.nearest:
        keep, spends = max(goal.particles, order.nearest), goal.max_simulations and goal.epsilon is None
        wanted = keep / goal.min_acceptance if spends else result.attempts * keep / order.nearest
        more = max(int(min(wanted - result.attempts, remaining) / order.slots), 0)
        return replace(following, attempt_limit=limit + more, nearest=keep) if more or keep > order.nearest else finish
    if order.slots >= goal.particles or result.empty_slots:
        return finish
    acceptance, lacking = result.particles / result.attempts, goal.particles - order.slots
    if remaining * acceptance * tuning.FORECAST_FILL < lacking:
        shortfall = f"max_simulations does not allow {goal.particles} particles, so there are still {order.slots}."
        return Finish(finish.generation, False, f"{finish.message} {shortfall}")
    more = math.ceil(min(tuning.EXPECTED_HITS_PER_SLOT / acceptance, remaining // lacking))
    return replace(following, slots=goal.particles, attempt_limit=limit + more)


def _towards_threshold(goal: Goal, pilot: Tally | None, generations: Sequence[Tally], number: int) -> Order | Finish:
    remaining = (goal.max_simulations or math.inf) - (pilot.simulations if pilot else 0)
    done = [pilot] if pilot else []  # generations with no slot left to fill
    for tally in generations:
        order = tally.order
        if tally.empty_slots == 0:
            done.append(tally)
            if order.epsilon <= goal.final_epsilon and not order.scouting:
                return Finish(order.generation, True, f"Reached threshold {order.epsilon:.4g}.")
        elif order.epsilon == _next_threshold(goal, done, remaining):  # else the user has since changed the goal
            return _another_round(goal, tally, done, remaining - tally.simulations)
        remaining -= tally.simulations
    return _new_generation(goal, done, remaining, number)


def _new_generation(goal: Goal, done: Sequence[Tally], remaining: float, generation: int) -> Order | Finish:
    latest = done[-1] if done else None
    if goal.scouts and latest and latest.order.scouting and (scout := next_scout(goal, done, remaining, generation)):
        return scout
    epsilon = _next_threshold(goal, done, remaining)
    forecast = latest.acceptance_below(epsilon) if latest else 0.0
    if latest and not latest.order.scouting and (reason := _reason_to_stop(goal, latest, epsilon, forecast, remaining)):
        return _stop(goal, done, reason)
    if goal.scouts and goal.epsilon is None and goal.particles <= remaining < math.inf:
        # The budget is the goal, so spend it all and let the results set the threshold.
        each = int(min(remaining / goal.particles, 1 / goal.min_acceptance))
        return Order(generation, epsilon, goal.particles, each, nearest=goal.particles)
    allowed = _attempts_allowed(goal, forecast, goal.particles, remaining)
    if allowed == 0:
        return _stop(goal, done, "max_simulations does not allow another generation")
    return Order(generation, epsilon, goal.particles, allowed)


def _next_threshold(goal: Goal, done: Sequence[Tally], remaining: float) -> float:
    if isinstance(goal.epsilon, tuple):
        current = min((tally.order.epsilon for tally in done if not tally.order.scouting), default=math.inf)
        return next(epsilon for epsilon in goal.epsilon if epsilon < current)
    latest = done[-1]
    if not goal.scouts:
        median = float(weighted_quantile(latest.distances, latest.weights, 0.5))
        return max(above_the_smallest(median, latest.distances), goal.final_epsilon)
    wanted = tuning.LEAP_ACCEPTANCE if goal.epsilon else goal.min_acceptance
    acceptance = max(wanted, tuning.FORECAST_FILL * goal.particles / max(remaining, 1))
    worthwhile_from = acceptance * tuning.WORTHWHILE_LEAP
    if not latest.order.scouting and worthwhile_from > latest.acceptance_below(latest.order.epsilon):
        return goal.final_epsilon or latest.order.epsilon  # no step short of the target is worth a generation
    return max(latest.threshold_for(acceptance), goal.final_epsilon)


def _reason_to_stop(goal: Goal, latest: Tally, epsilon: float, forecast: float, remaining: float) -> str | None:
    if isinstance(goal.epsilon, tuple):
        return None
    if latest.order.generation >= tuning.MAX_THRESHOLDS:
        return f"the run had used {tuning.MAX_THRESHOLDS} generations"
    if goal.epsilon is not None:
        return None
    if latest.distances.max() == 0:
        return "every particle matches the data exactly"
    if remaining * latest.particles / latest.attempts < tuning.WORTHWHILE_LEAP * goal.particles and goal.scouts:
        return (
            "max_simulations is spent" if remaining < goal.particles else "the rest of max_simulations would not help"
        )
    if forecast < goal.min_acceptance or epsilon == latest.order.epsilon:
        return f"a better generation would accept under min_acceptance ({goal.min_acceptance:g})"
    if epsilon > (1 - tuning.MIN_SHRINKAGE) * latest.order.epsilon:
        return f"a further generation would lower the threshold by under {tuning.MIN_SHRINKAGE:.0%}"
    return None


def _attempts_allowed(goal: Goal, acceptance: float, slots: int, remaining: float) -> int:
    """Per slot. Without evidence that the threshold can be reached, only enough to find out."""
    if acceptance >= _hopeless(goal):
        wanted = tuning.EXPECTED_HITS_PER_SLOT / acceptance
    else:
        wanted = tuning.EXPECTED_HITS_IN_PROBE / _hopeless(goal) / slots
    return max(int(min(math.ceil(wanted), remaining / slots)), 0)


def _hopeless(goal: Goal) -> float:
    """The acceptance rate at which a generation is given up. One that the run chose gets the benefit of the doubt."""
    return goal.min_acceptance if goal.epsilon else goal.min_acceptance / tuning.CHOSEN_THRESHOLD_LEEWAY


def _another_round(goal: Goal, tally: Tally, done: Sequence[Tally], remaining: float) -> Order | Finish:
    order = tally.order
    acceptance = tally.particles / tally.attempts
    allowed = _attempts_allowed(goal, acceptance, tally.empty_slots, remaining)
    if acceptance < _hopeless(goal) and tally.attempts * _hopeless(goal) >= 0.99 * tuning.EXPECTED_HITS_IN_PROBE:
        reason = f"threshold {order.epsilon:.4g} accepted under min_acceptance ({goal.min_acceptance:g})"
    elif allowed == 0:
        reason = f"max_simulations ran out with {tally.particles} particles at {order.epsilon:.4g}"
    else:
        limit = order.attempt_limit
        return Order(order.generation, order.epsilon, order.slots, limit + allowed, limit, order.round + 1)
    return _stop(goal, [*done, tally] if tally.particles >= tuning.MIN_SHARE_FILLED * order.slots else done, reason)


def _stop(goal: Goal, candidates: Sequence[Tally], reason: str) -> Finish:
    """The result is the last generation of full simulations."""
    for order in (tally.order for tally in reversed(candidates) if tally.particles > 1):
        if order.generation != PILOT and not order.previews:
            reached = goal.epsilon is None or order.epsilon <= goal.final_epsilon
            shortfall = "" if reached else f"Threshold {goal.final_epsilon:.4g} was not reached. "
            return Finish(order.generation, reached, f"{shortfall}Stopped at threshold {order.epsilon:.4g}: {reason}.")
    return Finish(None, False, f"There is no posterior: {reason}.")
