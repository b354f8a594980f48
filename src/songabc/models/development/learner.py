"""The gradual "musical chairs" learner. Its compiled steps are imported only when it first sings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.models.development.parameters import Learner

# Raise this whenever a stored key would give other pitches than it did in a release.
STREAM_VERSION = 1


class Tutoring(NamedTuple):
    targets: Sequence[float]  # distinct pitches in motif order
    renditions: int


class Development(NamedTuple):
    """Both are (recorded renditions, vocalisations), in Hz."""

    sung: Floats  # X
    means: Floats  # S


def develop(
    learner: Learner,
    start: ArrayLike,
    phases: Sequence[Tutoring],
    rng: np.random.Generator,
    recorded: ArrayLike | None = None,
) -> Development:
    """One bird under each tutor in turn. Renditions count from 0, and which are `recorded` changes none of them."""
    from songabc.models.development.practice import Pupil, practise

    learner, pitches, total = learner.checked(), np.array(start, float), sum(phase.renditions for phase in phases)
    rows = np.arange(total) if recorded is None else np.array(recorded, np.int64)
    if pitches.ndim != 1 or not phases or min(phase.renditions for phase in phases) < 0:
        raise SongabcError("A learner needs a list of starting pitches, and tutors for 0 or more renditions each.")
    if rows.ndim != 1 or (rows[1:] <= rows[:-1]).any() or (len(rows) and not 0 <= rows[0] <= rows[-1] < total):
        raise SongabcError(f"The recorded renditions must rise, and lie between 0 and {total - 1}.")
    key = rng.integers(2**64, size=2, dtype=np.uint64)
    pupil = Pupil.starting_at(pitches, max(len(phase.targets) for phase in phases), key)
    development, first = Development(*np.empty((2, len(rows), len(pitches)))), 0
    for targets, renditions in phases:
        pupil.averages[len(targets) :] = 0  # a target that comes back starts afresh
        practise(pupil, learner, np.array(targets, float), first, first + int(renditions), rows, *development)
        first += int(renditions)
    return development
