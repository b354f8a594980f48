"""A recorded bird, joined with its design, and its simulated double."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.errors import SongabcError
from songabc.models.development.learner import Learner, Tutoring, develop
from songabc.models.development.pitches import Track
from songabc.models.development.tutoring import Design

BASELINE = 250  # recordings before the switch that make a mean
LATE_BASELINE = 10  # the first recordings stand in for those, where there are none
MAX_COPY_SEMITONES = 3.0  # further from its source syllable, a vocalisation is no copy of it
MIN_SHIFT_SEMITONES = 0.1
MAX_RENDITIONS = 10_000_000  # of one bird, from its first recording to its last


@dataclass(frozen=True)
class Bird:
    name: str
    tracks: Mapping[str, Track]
    design: Design

    def __post_init__(self) -> None:
        if not any((track.renditions >= self.design.switch).sum() > 1 for track in self.tracks.values()):
            raise SongabcError(
                f"The bird {self.name!r} has no syllable with two pitches from its switch, at rendition "
                f"{self.design.switch}, on. Check its design, or list the other birds under `populations`."
            )
        if self.span > MAX_RENDITIONS:
            raise SongabcError(f"The bird {self.name!r} spans {self.span:,} renditions, over {MAX_RENDITIONS:,}.")

    @cached_property
    def recorded(self) -> Integers:
        """The renditions in which anything was recorded."""
        return np.unique(np.concatenate([track.renditions for track in self.tracks.values()]))

    @property
    def span(self) -> int:
        return int(self.recorded[-1] - self.recorded[0]) + 1

    @property
    def switch(self) -> int:
        """A simulation starts with the recordings, even if the tutor changed before them."""
        return max(self.design.switch, int(self.recorded[0]))

    @property
    def comparisons(self) -> int:
        """Of a vocalisation with a target, in one simulation; roughly."""
        source, target, _ = self.design
        return self.span * max(len(self.tracks), len(source)) * max(len(source), len(target))

    def recordings_before_switch(self, track: Track) -> int:
        return int(np.searchsorted(track.renditions, self.switch))

    @cached_property
    def early_means(self) -> Floats:
        counts = (min(self.recordings_before_switch(track), BASELINE) for track in self.tracks.values())
        pairs = zip(self.tracks.values(), counts, strict=True)
        return np.array([track.pitches[: count or LATE_BASELINE].mean() for track, count in pairs])

    @cached_property
    def copied(self) -> Floats:
        """For each track, the source pitch that it is a copy of, or NaN for a call."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and not needed to check a config

        distances = np.minimum(_semitones(self.early_means, self.design.source), MAX_COPY_SEMITONES)
        is_named_call = np.array([name.casefold().startswith("call") for name in self.tracks])
        distances[is_named_call] = MAX_COPY_SEMITONES
        copied = np.full(len(self.tracks), np.nan)
        for track, syllable in zip(*linear_sum_assignment(distances), strict=True):
            if distances[track, syllable] < MAX_COPY_SEMITONES:
                copied[track] = self.design.source[syllable]
        unrecorded = np.setdiff1d(self.design.source, copied)
        if unrecorded.size and (strays := np.flatnonzero(np.isnan(copied) & ~is_named_call)).size:
            raise SongabcError(
                f"The syllable {list(self.tracks)[strays[0]]!r} of the bird {self.name!r} starts at "
                f"{self.early_means[strays[0]]:.0f} Hz. It may be a call, or copy a source syllable that has no "
                f"recording within {MAX_COPY_SEMITONES:g} semitones: {', '.join(f'{hz:g}' for hz in unrecorded)} Hz. "
                "If it is a copy, list the bird's own songs in the design, by phase, position and target_hz: a "
                "built-in task's pitches do not suit every bird. If it is a call, start its name with 'call'."
            )
        return copied

    @property
    def is_call(self) -> Flags:
        return np.isnan(self.copied)

    @property
    def is_shifted(self) -> Flags:
        """Which tracks copy a source syllable that the target song lacks."""
        return np.asarray(_semitones(self.copied, self.design.target).min(axis=1) > MIN_SHIFT_SEMITONES)

    @cached_property
    def start(self) -> Floats:
        """The tracks, then the source syllables that were not recorded: those still occupy their targets."""
        return np.concatenate([self.early_means, np.setdiff1d(self.design.source, self.copied)])

    def simulate(self, learner: Learner, rng: np.random.Generator) -> Floats:
        """A pitch for each that was recorded, track after track. The bird sings on through the gaps."""
        first = int(self.recorded[0])
        before = self.switch - first
        phases = Tutoring(self.design.source, before), Tutoring(self.design.target, self.span - before)
        return develop(learner, self.start, phases, rng, self.recorded - first).sung.take(self._cells)

    @cached_property
    def _cells(self) -> Integers:
        rows = (np.searchsorted(self.recorded, track.renditions) for track in self.tracks.values())
        return np.concatenate([row * len(self.start) + column for column, row in enumerate(rows)])


def _semitones(pitches: Floats, others: object) -> Floats:
    return np.asarray(12 * np.abs(np.log2(pitches[:, None] / np.asarray(others))))
