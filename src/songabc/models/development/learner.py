"""The gradual "musical chairs" learner. Its compiled steps are imported only when it first sings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from songabc import checks
from songabc.arrays import Floats
from songabc.errors import SongabcError

# Raise this whenever a stored key would give other pitches than it did in a release.
STREAM_VERSION = 1
LIMITS = {
    "learning_rate": (0.0, 0.5),
    "pitch_sd": (0.01, 5000.0),
    "match_width": (0.01, 20_000.0),
    "averaging_rate": (1e-6, 1.0),
    "damping": (1e-12, 1000.0),
    "gain": (1e-9, 1.0),
    "competition": (0.0, 1.0),
}


class Learner(NamedTuple):
    """The first four defaults are the paper's, and the next two are choices."""

    learning_rate: float = 0.02  # alpha
    pitch_sd: float = 25.0  # sigma, Hz
    match_width: float = 75.0  # sigma_b, Hz
    averaging_rate: float = 0.5  # alpha_2
    damping: float = 0.001  # epsilon
    gain: float = 1.0  # g, the chance that a perfect copy matches
    competition: float = 1.0  # 0 leaves out step N3

    def checked(self) -> "Learner":
        """With every field a float within its limits."""
        competition = int(self.competition) if isinstance(self.competition, bool) else self.competition
        values = self._replace(competition=checks.whole_number(competition, "competition", 0, 1))._asdict()
        return Learner(*(checks.number_within(value, name, *LIMITS[name]) for name, value in values.items()))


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
