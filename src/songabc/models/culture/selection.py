"""Whether common types gain from one generation to the next, by their frequency alone.

A bird cannot learn a type twice. So at a `conformity` of 1 common types lose ground, unless each bird sings only one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.models.culture.limits import LIMITS
from songabc.models.culture.population import Population

COMMON_SHARE = 0.2  # of the syllables, which the common types just make up


class Learning(NamedTuple):
    """An element for each type."""

    sung: Floats  # the share of the tutors that sing it
    learned: Floats  # the share of the learners that took it up

    @property
    def is_common(self) -> Flags:
        """Types that tie are common together."""
        ordered = np.sort(self.sung)[::-1]
        return self.sung >= ordered[np.searchsorted(ordered.cumsum(), COMMON_SHARE * ordered.sum())]

    def gain(self, types: Flags) -> float:
        """In their share of all syllables."""
        return float(self.learned[types].sum() / self.learned.sum() / (self.sung[types].sum() / self.sung.sum()) - 1)


def one_generation(
    rule: str, repertoires: Integers, parameters: Mapping[str, float], learners: int, rng: np.random.Generator
) -> Learning:
    """About so many learn from copies of the sampled birds. All types are equally attractive, and none mutates."""
    copies = int(np.clip(learners, len(repertoires), LIMITS["population_size"][1])) // len(repertoires)
    tutors, types = np.tile(repertoires, (copies, 1)), int(repertoires.max()) + 1
    plain = {
        "population_size": len(tutors),
        "possible_types": types,
        "attractive_share": 1,
        "mutation_rate": 0,
        "mortality": 1,
    }
    population = Population(rule, (tutors >= 0).sum(axis=1), {**parameters, **plain}, rng.integers(2**63, size=2))
    population.teach(tutors)
    population.advance(1)
    return Learning(
        *(np.bincount(each[each >= 0], minlength=types) / len(tutors) for each in (tutors, population.sample()))
    )
