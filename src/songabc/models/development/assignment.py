"""Which of a bird's vocalisations should become which of the tutor's syllables (eq. 1 to 5)."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.models.development.songs import Song

MAX_MOTIF = 10
MAX_CALLS = 10
TIE = 1e-6  # Hz: closer errors than this differ only by rounding


class Assignment(NamedTuple):
    singers: tuple[int, ...]  # for each target, the vocalisation that becomes it
    phonology: float  # Hz still to be moved
    syntax: int  # transitions of the target that the bird does not yet sing

    def error(self, trade_off: float) -> float:
        """Eq. 1."""
        return self.phonology + trade_off * self.syntax


class Regime(NamedTuple):
    """An assignment, and the trade-offs between which it has the least error."""

    assignment: Assignment
    lowest: float
    highest: float


def evaluate(bird: Song, target: Song, singers: Sequence[int]) -> Assignment:
    phonology = sum(abs(bird.pitches[singer] - pitch) for singer, pitch in zip(singers, target.pitches, strict=True))
    needed = {(singers[first], singers[second]) for first, second in target.transitions}
    return Assignment(tuple(singers), phonology, len(needed - bird.transitions))


def linear_assignment(bird: Song, target: Song) -> Assignment:
    """Eq. 5. Of tied assignments it takes the one with the most even moves, so order plays no part even there."""
    distances = _distances(bird, target)
    evenness = TIE * np.square(distances / max(distances.max(), 1)) / len(distances)
    return evaluate(bird, target, linear_sum_assignment(distances + evenness)[1].tolist())


def quadratic_assignment(bird: Song, target: Song, trade_off: float) -> Assignment:
    """Eq. 4, exactly. At a trade-off where two tie, it takes the one with fewer order errors."""
    return next(regime.assignment for regime in regimes(bird, target) if trade_off < regime.highest)


def regimes(bird: Song, target: Song) -> list[Regime]:
    """Eq. 4 for all trade-offs from 0 up. The first regime is the linear assignment's, and ends where they part."""
    current, lowest, found = linear_assignment(bird, target), 0.0, []
    candidates = _undominated(bird, target, current)
    while rivals := [rival for rival in candidates if rival.syntax < current.syntax]:
        highest, _, successor = min((_break_even(current, rival), rival.syntax, rival) for rival in rivals)
        found.append(Regime(current, lowest, highest))
        current, lowest = successor, highest
    return [*found, Regime(current, lowest, math.inf)]


def _break_even(current: Assignment, rival: Assignment) -> float:
    extra = rival.phonology - current.phonology
    return extra / (current.syntax - rival.syntax) if extra > TIE else 0.0


def _distances(bird: Song, target: Song) -> Floats:
    """(targets, vocalisations)."""
    if len(bird.pitches) < len(target.pitches):
        raise SongabcError(
            f"The target has {len(target.pitches)} distinct syllables, and the bird only {len(bird.pitches)} "
            "vocalisations to make them from. Add a call for each that is lacking."
        )
    return np.abs(np.subtract.outer(target.pitches, bird.pitches))


def _undominated(bird: Song, target: Song, linear: Assignment) -> list[Assignment]:
    """For each number of order errors, the least phonology that does with no more. By branch and bound."""
    _check_size(bird, target)
    distances, sung = _distances(bird, target), bird.transitions
    targets, vocalisations = distances.shape
    settled_by = [[pair for pair in target.transitions if max(pair) == place] for place in range(targets)]
    best = {linear.syntax: linear}
    to_beat = [math.inf] * linear.syntax + [-math.inf] * (len(target.transitions) + 1 - linear.syntax)

    @cache
    def least_for_rest(used: int) -> float:
        rest = distances[used.bit_count() :, [each for each in range(vocalisations) if not used >> each & 1]]
        return float(rest[linear_sum_assignment(rest)].sum())

    @cache
    def options(used: int) -> list[tuple[float, int, float]]:
        """For the next target: (the least phonology from here on, singer, its distance), most promising first."""
        free = [pair for pair in enumerate(distances[used.bit_count()].tolist()) if not used >> pair[0] & 1]
        return sorted((distance + least_for_rest(used | 1 << singer), singer, distance) for singer, distance in free)

    def extend(singers: tuple[int, ...], used: int, phonology: float, syntax: int) -> None:
        if len(singers) == targets:
            best[syntax] = Assignment(singers, phonology, syntax)
            to_beat[syntax:] = [min(each, phonology - TIE) for each in to_beat[syntax:]]
            return
        for least, singer, distance in options(used):
            if phonology + least >= to_beat[syntax]:
                break
            longer = (*singers, singer)
            errors = syntax + sum((longer[one], longer[other]) not in sung for one, other in settled_by[len(singers)])
            if phonology + least < to_beat[errors]:
                extend(longer, used | 1 << singer, phonology + distance, errors)

    extend((), 0, 0.0, 0)
    return list(best.values())


def _check_size(bird: Song, target: Song) -> None:
    syllables, calls = max(bird.syllable_count, target.syllable_count), len(bird.pitches) - bird.syllable_count
    if syllables > MAX_MOTIF or calls > MAX_CALLS:
        raise SongabcError(
            f"The exact quadratic assignment is limited to motifs of {MAX_MOTIF} distinct syllables and to "
            f"{MAX_CALLS} calls, and here are {syllables} and {calls}. The linear one (--linear) has no such limit."
        )
