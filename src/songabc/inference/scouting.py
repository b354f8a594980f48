"""Scouting: the guided sampler's early generations, which only teach it where to look.

Scouts follow the nearest simulations inwards until that stops helping. If the model has previews they use those
first, and then check with full simulations what the previews taught.
"""

import math
from collections.abc import Sequence

from songabc.inference import tuning
from songabc.inference.rounds import Goal, Order, Tally


def scout_size(particles: int, max_simulations: int | None, endings: int) -> int:
    """A simulation with many endings teaches as much as several without."""
    most = tuning.USUAL_MAX_SCOUTS_WITH_ENDINGS if endings >= tuning.MANY_ENDINGS else tuning.USUAL_MAX_SCOUTS
    fewest = max(particles // tuning.MAX_PARTICLES_PER_SCOUT, tuning.USUAL_MIN_SCOUTS)
    size = max(min(tuning.SCOUTS_PER_PARTICLE * particles, most), fewest)
    return min(size, max(max_simulations // tuning.BUDGET_PER_SCOUT, tuning.MIN_SCOUTS)) if max_simulations else size


def next_scout(goal: Goal, scouts: Sequence[Tally], remaining: float, generation: int) -> Order | None:
    """`scouts` begins with the pilot. None when scouting is over."""
    budget = goal.max_simulations or 0
    spare = remaining - max((1 - tuning.SCOUTING_SHARE) * budget, goal.particles)
    latest = scouts[-1]
    epsilon = max(latest.threshold_for(tuning.AIMED_ACCEPTANCE), goal.final_epsilon)
    previewed = [scout for scout in scouts if scout.order.previews]
    full = [scout for scout in scouts[1:] if not scout.order.previews]
    if goal.previews and not full and spare >= 2 * goal.scouts and not _settled(goal, previewed):
        return Order(generation, epsilon, goal.scouts, 1, scouting=True, previews=True)
    size = max(int(tuning.FULL_SCOUTS_PER_PREVIEW * goal.scouts), tuning.MIN_SCOUTS) if goal.previews else goal.scouts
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
    epsilon = before.threshold_for(tuning.AIMED_ACCEPTANCE)
    gain = now.acceptance_below(epsilon) / max(before.acceptance_below(epsilon), 1e-9)
    is_ample = now.acceptance_below(goal.final_epsilon) >= tuning.AMPLE_ACCEPTANCE
    if is_ample or len(scouts) > tuning.MAX_SCOUTING_GENERATIONS:
        return True
    if before.order.previews != now.order.previews:
        return 1 / tuning.MAX_PREVIEW_SURPRISE < gain < tuning.MAX_PREVIEW_SURPRISE
    chance_gain = tuning.CLEAR_GAIN * math.sqrt((1 / before.attempts + 1 / now.attempts) / tuning.AIMED_ACCEPTANCE)
    return gain < max(tuning.MIN_SCOUTING_GAIN, 1 + chance_gain)
