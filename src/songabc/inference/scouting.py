"""Scouting: the guided sampler's early generations, which only teach it where to look.

Scouts follow the nearest simulations inwards until that stops helping. If the model has previews they use those
first, and then check with full simulations what the previews taught.
"""

import math
from collections.abc import Sequence

from songabc.inference.rounds import Goal, Order, Tally

AIMED_ACCEPTANCE = 0.1
AMPLE_ACCEPTANCE = 0.4  # at the target; with this much, there is little left to learn
MIN_GAIN = 1.3  # in acceptance from one scouting generation to the next
MAX_SCOUTS_PER_STAGE = 12
BUDGET_SHARE = 0.4
FULL_AFTER_PREVIEWS = 0.2  # the size of full scouts, beside preview scouts
MIN_SCOUTS = 50
MANY_ENDINGS = 8


def scout_size(particles: int, max_simulations: int | None, endings: int) -> int:
    """A simulation with many endings teaches as much as several without."""
    size = max(min(4 * particles, 400 if endings >= MANY_ENDINGS else 1000), particles // 10, 200)
    return min(size, max(max_simulations // 20, MIN_SCOUTS)) if max_simulations else size


def next_scout(goal: Goal, scouts: Sequence[Tally], remaining: float, generation: int) -> Order | None:
    """`scouts` begins with the pilot. None when scouting is over."""
    budget = goal.max_simulations or 0
    spare = remaining - max((1 - BUDGET_SHARE) * budget, goal.particles)
    latest = scouts[-1]
    epsilon = max(latest.threshold_for(AIMED_ACCEPTANCE), goal.final_epsilon)
    previewed = [scout for scout in scouts if scout.order.previews]
    full = [scout for scout in scouts[1:] if not scout.order.previews]
    if goal.previews and not full and spare >= 2 * goal.scouts and not _settled(goal, previewed):
        return Order(generation, epsilon, goal.scouts, 1, scouting=True, previews=True)
    size = max(int(FULL_AFTER_PREVIEWS * goal.scouts), MIN_SCOUTS) if goal.previews else goal.scouts
    # A full generation is the only kind that can be a result, so one follows the previews whatever they found.
    if latest.order.previews or (
        spare >= size and not _settled(goal, [*previewed[-1:], *full] if previewed else scouts)
    ):
        return Order(generation, epsilon, size, 1, scouting=True)
    return None


def _settled(goal: Goal, scouts: Sequence[Tally]) -> bool:
    if len(scouts) < 2:
        return False
    # Previews are cheap beside what a better guide saves, so they go on until two in a row have gained little.
    before, now = scouts[-3:][0] if scouts[-1].order.previews else scouts[-2], scouts[-1]
    epsilon = before.threshold_for(AIMED_ACCEPTANCE)
    gain = now.acceptance_below(epsilon) / max(before.acceptance_below(epsilon), 1e-9)
    if now.acceptance_below(goal.final_epsilon) >= AMPLE_ACCEPTANCE or len(scouts) > MAX_SCOUTS_PER_STAGE:
        return True
    if before.order.previews != now.order.previews:
        return 1 / 2 < gain < 2  # the full simulations bear the previews out
    chance_gain = 2 * math.sqrt((1 / before.attempts + 1 / now.attempts) / AIMED_ACCEPTANCE)
    return gain < max(MIN_GAIN, 1 + chance_gain)
