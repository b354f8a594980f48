"""Which simulations a request asks for: draws from a proposal, or given ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference.endings import COMBINATIONS, choose, combined_offsets, draw_combinations
from songabc.inference.gating import Gate
from songabc.inference.projection import Target
from songabc.inference.proposals import Proposal, inside_prior
from songabc.inference.screening import Screen

MAX_CANDIDATES = 4096
MAX_LOG_FAVOUR = 20
NORMALISING_DRAWS = 2500


class Proposed(NamedTuple):
    """Proposals that are to be simulated."""

    quantiles: Floats
    log_proposal: Floats  # over the prior
    screen_chance: Floats  # with which each was let through
    log_acceptance: Floats  # as the screen forecasts it


@dataclass(frozen=True)
class Plan:
    """Frozen for a generation, through all its rounds."""

    proposal: Proposal
    target: Target | None  # None in the pilot, which comes before the projection
    screen: Screen | None = None
    gate: Gate | None = None
    log_usual_weight: float | None = None  # which the choice among endings aims at; None to choose blindly

    def distance(self, statistics: Floats) -> float:
        """Infinite if a statistic is not finite; otherwise NaN in the pilot."""
        if np.count_nonzero(np.isfinite(statistics)) < statistics.size:
            return np.inf
        if self.target is None:
            return np.nan
        return math.hypot(*self.target.offsets(statistics).tolist())

    def gate_chance(self, log_acceptance: float, preview: Floats) -> float:
        return self.gate.chance(log_acceptance, self.target.offsets(preview)) if self.gate and self.target else 1.0

    def choose_ending(
        self, endings: Floats, epsilon: float, log_weight: float, rng: np.random.Generator
    ) -> tuple[Integers, float]:
        """An ending for each population, and the factor by which that choice changes the weight."""
        combinations = draw_combinations(endings, COMBINATIONS, rng)
        if self.target is None or self.log_usual_weight is None:
            return combinations[0], 1.0
        with np.errstate(invalid="ignore", over="ignore"):
            distances = np.linalg.norm(combined_offsets(self.target, endings, combinations), axis=1)
        # At least 1, so that a poor forecast of the usual weight cannot make this worse than a blind choice.
        favour = math.exp(min(max(log_weight - self.log_usual_weight, 0), MAX_LOG_FAVOUR))
        row, factor = choose(distances, epsilon, favour, rng)
        return combinations[row], factor

    def propose(self, count: int, rng: np.random.Generator) -> Proposed:
        """Every candidate is drawn afresh, so dropping some scales the density by a constant and by its chance."""
        kept: list[Proposed] = []
        drawn = found = 0
        while found < count:
            size = min(int(1.2 * (count - found) * (drawn + 1) / (found + 1)) + 1, MAX_CANDIDATES)
            candidates = self.proposal.draw(size, rng)
            kept.append(self._screened(candidates[inside_prior(candidates)], rng))
            drawn, found = drawn + size, found + len(kept[-1].quantiles)
        return Proposed(*(np.concatenate(column)[:count] for column in zip(*kept, strict=True)))

    def share_simulated(self, rng: np.random.Generator) -> float:
        """Of the proposal's draws, to about 2%. It normalises proposal x screen chance."""
        drawn, passed = 0, 0.0
        while passed < NORMALISING_DRAWS:
            candidates = self.proposal.draw(MAX_CANDIDATES, rng)
            inside = candidates[inside_prior(candidates)]
            passed += len(self._screened(inside, rng).quantiles) if self.screen else len(inside)
            drawn += MAX_CANDIDATES
        return passed / drawn

    def _screened(self, quantiles: Floats, rng: np.random.Generator) -> Proposed:
        log_proposal = self.proposal.log_density(quantiles)
        if self.screen is None:
            return Proposed(quantiles, log_proposal, np.ones(len(quantiles)), np.zeros(len(quantiles)))
        log_acceptance = self.screen.log_acceptance(quantiles, log_proposal)
        chance = self.screen.chance(quantiles, log_acceptance, log_proposal)
        passed = rng.random(len(chance)) < chance
        return Proposed(quantiles[passed], log_proposal[passed], chance[passed], log_acceptance[passed])


@dataclass(frozen=True)
class Given:
    """A series of simulations that are all known beforehand. Each is a slot with a single attempt."""

    name: str
    source: str  # a digest of all that they depend on; a longer series of one source starts with the same ones
    parameters: Floats  # (simulations, parameters)
    keys: Integers  # (simulations, 4): the purpose, generation, slot and attempt that seed each
    quantiles: Floats | None = None
    endings: Integers | None = None  # (simulations, populations): the chosen endings, or where histories stop
    from_prior: bool = False
