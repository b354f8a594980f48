"""The gradual learner's parameters, and their limits."""

from typing import NamedTuple

from songabc import checks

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
