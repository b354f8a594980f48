"""The terms in which a run is scheduled.

Each particle is a slot with its own sequence of attempts, and a round caps them beforehand.
"""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats

PILOT = 0  # the generation number of the pilot


@dataclass(frozen=True)
class Goal:
    particles: int
    epsilon: tuple[float, ...] | float | None  # a list to follow, a target, or the run's own choice
    max_simulations: int | None
    min_acceptance: float
    scouts: int = 0  # simulations per scouting generation; 0 for none
    previews: bool = False  # whether scouts may begin with the model's previews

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
    scouting: bool = False  # one attempt per slot, made only to learn from
    previews: bool = False  # every attempt stops at its preview
    nearest: int = 0  # if set, every attempt is made and this many are kept; until then `epsilon` is only a forecast
    learned: bool = False  # a generation of the default method, whose distances have a scale of their own
    shortening: float = 0.0  # if set, histories stop early: see `rations.draw_stops`

    @property
    def winning_distance(self) -> float:
        """An attempt nearer than this ends its slot."""
        return 0.0 if self.nearest else self.epsilon


@dataclass(frozen=True)
class Tally:
    """What a generation has come to. `order` is that of its latest round."""

    order: Order
    attempts: int  # up to each slot's winner
    simulations: int  # speculative ones too
    distances: Floats  # of the particles; when scouting, of every finite attempt
    weights: Floats
    counts: Floats | None = None  # what each distance counts for, where accepted endings were favoured

    @property
    def particles(self) -> int:
        return int(np.count_nonzero(self.distances < self.order.epsilon))

    @property
    def empty_slots(self) -> int:
        return 0 if self.order.scouting or self.order.nearest else self.order.slots - self.particles

    def acceptance_below(self, epsilon: float) -> float:
        """For a blind choice among endings. With a deliberate one, slots fill faster than this."""
        return float(self._counts[self.distances < epsilon].sum() / self.attempts)

    def threshold_for(self, acceptance: float) -> float:
        """The threshold that this share of the attempts would have passed, as far as `distances` tell."""
        nearest_first = np.argsort(self.distances)
        distances = self.distances[nearest_first]
        rank = np.searchsorted(np.cumsum(self._counts[nearest_first]), acceptance * self.attempts, side="right")
        return above_the_smallest(float(distances[rank]), distances) if rank < len(distances) else self._widest

    @property
    def _counts(self) -> Floats:
        return np.ones(len(self.distances)) if self.counts is None else self.counts

    @property
    def _widest(self) -> float:
        if self.order.scouting and len(self.distances):
            return float(np.nextafter(self.distances.max(), np.inf))
        return self.order.epsilon


@dataclass(frozen=True)
class Finish:
    generation: int | None  # the result; None if no generation can serve
    reached: bool  # False if the run stopped short of the threshold asked for
    message: str


def above_the_smallest(epsilon: float, distances: Floats) -> float:
    """Acceptance is strict, so where distances tie a threshold must lie above the smallest."""
    larger = distances[distances > distances.min()]
    return max(epsilon, float(larger.min() if len(larger) else np.nextafter(epsilon, np.inf)))


def threshold_keeping(count: int, distances: Floats) -> float:
    """The threshold that the `count` smallest finite distances pass, with any that tie with them."""
    distances = np.sort(distances[np.isfinite(distances)])
    return float(np.nextafter(distances[:count].max(initial=0), np.inf))
