"""The compiled steps N1 to N5 of the gradual learner (eq. 11 to 14).

Renditions depend on each other, but their random numbers do not, so those are drawn 32 renditions at a time.
A match has the chance g exp(-d^2 / 2 sigma_b^2) exactly when d^2 < 2 sigma_b^2 (E + ln g) for an exponential E.
That bound can be drawn ahead as well, which leaves no exponential function in the loop.
"""

import math
from typing import NamedTuple

import numpy as np

from songabc.models.culture.compiling import EntryPoint, kernel
from songabc.models.culture.kernels.chance import exponential, normal, seeded
from songabc.models.culture.kernels.lanes import LANES, Array, aligned, store
from songabc.models.development.parameters import Learner

# An average this small moves no pitch by even a rounding error. It becomes 0, so that most pairs need no work.
FORGOTTEN = 1e-40


class Pupil(NamedTuple):
    """A bird's state, and room to work in."""

    pitches: Array  # S: (vocalisations,)
    averages: Array  # a: (targets, vocalisations)
    chance: Array
    sung: Array  # X
    pulls: Array
    slips: Array  # X - S: (vocalisations, LANES)
    reaches: Array  # the squared distance within which a pair matches: (targets x vocalisations, LANES)

    @classmethod
    def starting_at(cls, pitches: Array, targets: int, key: Array) -> "Pupil":
        count = len(pitches)
        draws = aligned((count + targets * count, LANES), np.float32)
        rows = np.zeros((targets + 2, count))
        return cls(pitches, rows[2:], seeded(key), rows[0], rows[1], draws[:count], draws[count:])


@kernel
def _draw(pupil: Pupil, learner: Learner, targets: int) -> None:
    count = len(pupil.pitches)
    for own in range(count):
        store(pupil.slips, own, normal(pupil.chance) * learner.pitch_sd)
    log_gain, scale = math.log(learner.gain), 2 * learner.match_width * learner.match_width
    for pair in range(targets * count):
        store(pupil.reaches, pair, (exponential(pupil.chance) + log_gain) * scale)


@kernel
def _is_within(pupil: Pupil, target: int, pitch: float, own: int, lane: int) -> bool:
    gap = pitch - pupil.sung[own]
    return gap * gap < pupil.reaches[target * len(pupil.pitches) + own, lane]


@kernel
def _listen(pupil: Pupil, learner: Learner, target: int, pitch: float, lane: int) -> None:
    """N2 to N4 for one target, and its pull on each vocalisation."""
    count, matches, total = len(pupil.pitches), 0, learner.damping
    for own in range(count):
        if _is_within(pupil, target, pitch, own, lane):
            matches += 1
            if matches > 1:
                break
    reward = 0.0 if matches > 1 and learner.competition else learner.averaging_rate
    for own in range(count):
        average, is_match = pupil.averages[target, own], _is_within(pupil, target, pitch, own, lane)
        if average > 0 or is_match:
            average = (1 - learner.averaging_rate) * average + reward * is_match
            pupil.averages[target, own] = average if average > FORGOTTEN else 0.0
            total += average
    rate = learner.learning_rate / total
    for own in range(count):
        if pupil.averages[target, own] > 0:
            pupil.pulls[own] += rate * pupil.averages[target, own] * (pitch - pupil.pitches[own])


@EntryPoint
def practise(
    pupil: Pupil, learner: Learner, targets: Array, first: int, end: int, recorded: Array, sung: Array, means: Array
) -> None:
    """Sing the renditions from `first` up to `end`. Each that is in `recorded` fills its row of `sung` and `means`."""
    count, row = len(pupil.pitches), 0
    while row < len(recorded) and recorded[row] < first:
        row += 1
    for rendition in range(first, end):
        lane = (rendition - first) % LANES
        if lane == 0:
            _draw(pupil, learner, len(targets))
        for own in range(count):
            pupil.sung[own] = pupil.pitches[own] + pupil.slips[own, lane]
        if row < len(recorded) and recorded[row] == rendition:
            for own in range(count):
                sung[row, own], means[row, own] = pupil.sung[own], pupil.pitches[own]
            row += 1
        for target in range(len(targets)):
            _listen(pupil, learner, target, targets[target], lane)
        for own in range(count):
            pupil.pitches[own] += pupil.pulls[own]
            pupil.pulls[own] = 0.0
