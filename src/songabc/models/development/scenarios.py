"""The learner in the four panels of Supplementary Fig. 5, and in any imitation task. Starting pitches are choices."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats
from songabc.models.development.learner import Development, Learner, Tutoring, develop
from songabc.models.development.songs import Song

RENDITIONS, SWITCH = 3000, 500
RUNS = 200
ON_TARGET = 25.0  # Hz
KEPT_AWAY = 100.0  # Hz
PAPERS_LEARNER = Learner()

# For each target, the one vocalisation that ends on it, or None.
Outcome = tuple[int | None, ...]


@dataclass(frozen=True)
class Scenario:
    title: str
    names: tuple[str, ...]
    start: tuple[float, ...]
    phases: tuple[Tutoring, ...]
    succeeds: Callable[[Floats], bool]  # from the mean pitches, (renditions, vocalisations)
    competition: bool = True

    def run(self, seed: int, learner: Learner = PAPERS_LEARNER) -> Development:
        learner = learner if self.competition else learner._replace(competition=0)
        return develop(learner, self.start, self.phases, np.random.default_rng(seed))

    def success_rate(self, learner: Learner = PAPERS_LEARNER) -> float:
        return sum(self.succeeds(self.run(seed, learner).means) for seed in range(RUNS)) / RUNS


def switching(source: Sequence[float], target: Sequence[float]) -> tuple[Tutoring, ...]:
    return Tutoring(source, SWITCH), Tutoring(target, RENDITIONS - SWITCH)


def _ends_on(*pitches: float) -> Callable[[Floats], bool]:
    return lambda means: bool(np.abs(means[-1] - pitches).max() < ON_TARGET)


def _call_stays_away(means: Floats) -> bool:
    return bool(np.abs(means[:, 2] - 1166).min() > KEPT_AWAY and abs(means[-1, 1] - 1166) < ON_TARGET)


_SPARE_CALL = ("A", "B", "call"), (400, 1166, 1386), (Tutoring((400, 1166), RENDITIONS),)
SCENARIOS = {
    "a": Scenario("Without competition, a call joins B", *_SPARE_CALL, _ends_on(400, 1166, 1166), competition=False),
    "b": Scenario("With competition, it stays away", *_SPARE_CALL, _call_stays_away),
    "c": Scenario(
        "A call fills a vacant target",
        ("A", "B", "C", "call"),
        (400, 1166, 2000, 1500),
        switching((400, 1166, 2000), (400, 1038.8, 2000, 1308.8)),
        _ends_on(400, 1038.8, 2000, 1308.8),
    ),
    "d": Scenario(
        "Each syllable takes the nearer target",
        ("A", "B", "C", "B+1"),
        (400, 1166, 2000, 1235.3),
        switching((400, 1166, 2000, 1235.3), (400, 1308.8, 2000, 1100.6)),
        _ends_on(400, 1100.6, 2000, 1308.8),
    ),
}


def final_pitches(bird: Song, target: Song) -> Floats:
    """(runs, vocalisations), for the paper's learner switched from the bird's own motif to the target."""
    phases = switching(bird.pitches[: bird.syllable_count], target.pitches)
    rngs = map(np.random.default_rng, range(RUNS))
    return np.array([develop(PAPERS_LEARNER, bird.pitches, phases, rng, [RENDITIONS - 1]).means[0] for rng in rngs])


def learner_outcomes(bird: Song, target: Song) -> Counter[Outcome]:
    is_on = np.abs(final_pitches(bird, target)[:, None] - np.array(target.pitches)[:, None]) < ON_TARGET
    return Counter(tuple(int(row.argmax()) if row.sum() == 1 else None for row in run) for run in is_on)


def stalled_share(bird: Song, target: Song) -> float:
    """Of runs without the bird's calls, those in which a syllable ends on no target."""
    count = bird.syllable_count
    finals = final_pitches(Song(bird.names[:count], bird.pitches[:count], bird.motif), target)
    return float((np.abs(finals[..., None] - target.pitches).min(axis=2) >= ON_TARGET).any(axis=1).mean())


def describe(bird: Song, target: Song, singers: Outcome) -> str:
    """As in `A → A, C → C+2, B → B`."""
    names = ("none" if singer is None else bird.names[singer] for singer in singers)
    return ", ".join(f"{name} → {goal}" for name, goal in zip(names, target.names, strict=True))
