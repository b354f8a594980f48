"""Summaries of each bird's pitches. Observed and simulated pitches share one schedule, and so one set of bins."""

from collections.abc import Sequence

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.models.development.birds import BASELINE, LATE_BASELINE, Bird
from songabc.models.development.pitches import Track

STATISTICS = (
    "log_spread",
    "log_rate",
    "shift_early",
    "shift_middle",
    "shift_late",
    "distance_left",
    "call_log_rate",
    "call_shift_early",
    "call_shift_middle",
    "call_shift_late",
    "call_distance_left",
)
BINS = 24  # after the baseline, which is bin 0
EVEN_RECORDINGS = 20  # bins widen geometrically from about here, so that they resolve fast and slow birds alike
WINDOWS = (slice(1, 9), slice(9, 18), slice(21, None))
LOG_RATES = np.linspace(np.log(1e-7), 0, 320)
MIN_SPREAD = 1e-3  # Hz


class Summariser:
    """Takes pitches as one array: bird after bird, and within a bird track after track."""

    def __init__(self, birds: Sequence[Bird]) -> None:
        tracks = [(bird, track) for bird in birds for track in bird.tracks.values()]
        self.owners = np.repeat(np.arange(len(birds)), [len(bird.tracks) for bird in birds])
        self.observed = np.concatenate([track.pitches for _, track in tracks])
        self._cells = np.concatenate([row * (BINS + 2) + _bins(*pair) for row, pair in enumerate(tracks)])
        self.counts = self._sums(np.ones(len(self._cells)))  # (tracks, bins)
        # Renditions since the switch: (tracks, bins).
        self.times = self.bin_means(np.concatenate([track.renditions - bird.switch for bird, track in tracks]))

        lengths = np.array([len(track.pitches) for _, track in tracks])
        self._track_ends = np.cumsum(lengths) - 1
        self._bird_starts = (self._track_ends - lengths + 1)[np.searchsorted(self.owners, range(len(birds)))]
        self._steps = np.bincount(self.owners, lengths - 1)
        is_followed = self.counts[:, -1] > 0
        roles = np.hstack([(bird.is_shifted, bird.is_call) for bird in birds]) & is_followed
        self._groups = [_Group(self, birds, is_member) for is_member in roles]

    def __call__(self, pitches: Floats) -> Floats:
        """(birds, statistics)."""
        steps = np.abs(np.diff(pitches, append=0))
        steps[self._track_ends] = 0
        # The mean absolute step suffers less from a pitch tracker's outliers than the variance would.
        spread = np.maximum(np.add.reduceat(steps, self._bird_starts) / self._steps * np.sqrt(np.pi) / 2, MIN_SPREAD)
        means = self.bin_means(pitches)
        return np.column_stack([np.log(spread), *(group(means, spread) for group in self._groups)])

    def bin_means(self, pitches: Floats | Integers) -> Floats:
        """(tracks, bins), with 0 in an empty bin."""
        return np.asarray(self._sums(pitches) / np.maximum(self.counts, 1))

    def _sums(self, values: Floats | Integers) -> Floats:
        size = len(self.owners) * (BINS + 2)
        return np.bincount(self._cells, values, size).astype(float).reshape(-1, BINS + 2)[:, :-1]


class _Group:
    """The five statistics of each bird's shifted syllables, or of its calls. A bird without any gets constants."""

    def __init__(self, summariser: Summariser, birds: Sequence[Bird], is_member: Flags) -> None:
        self._rows = np.flatnonzero(is_member)
        self._owners, counts = summariser.owners[self._rows], summariser.counts[self._rows]
        self._summing = (np.arange(len(birds))[:, None] == self._owners).astype(float)
        self._averaging = self._summing / np.maximum(self._summing.sum(axis=1, keepdims=True), 1)

        self._windows = np.zeros((len(counts), len(WINDOWS), BINS + 1))
        for at, window in enumerate(WINDOWS):
            self._windows[:, at, window] = counts[:, window] / np.maximum(counts[:, window].sum(axis=1)[:, None], 1)

        times = np.maximum(summariser.times[self._rows], 0)
        times[:, 0] = 0
        progress = -np.expm1(-np.exp(LOG_RATES)[:, None] * times[:, None])  # (tracks, rates, bins)
        # Centred, which fits the starting pitch as well: the baseline may rest on a few recordings.
        progress -= np.average(progress, axis=2, weights=np.broadcast_to(counts[:, None], progress.shape))[..., None]
        self._curves = progress * counts[:, None]
        self._squares = (self._curves * progress).sum(axis=2)

        width = max(len(bird.design.target) for bird in birds)
        self._targets = np.array([np.resize(bird.design.target, width) for bird in birds])[self._owners]
        starts = np.concatenate([bird.early_means for bird in birds])[self._rows]
        self._neighbours = np.array(list(map(_neighbours, starts, self._targets))).reshape(-1, 2)

    def __call__(self, means: Floats, spread: Floats) -> Floats:
        means = means[self._rows]
        baseline = means[:, :1]
        shifts = (self._windows @ (means - baseline)[..., None])[..., 0]
        left = np.abs(baseline + shifts[:, -1:] - self._targets).min(axis=1)
        distances = self._averaging @ np.column_stack([np.abs(shifts), left])
        return np.column_stack([self._log_rate(means, spread), distances])

    def _log_rate(self, means: Floats, spread: Floats) -> Floats:
        """Of an exponential approach to a neighbouring target: the mean over a grid, weighted by likelihood."""
        errors = (self._neighbours - means[:, :1]).T[..., None]
        along = (self._curves @ means[..., None])[..., 0]
        fit = self._summing @ (errors * (along - errors / 2 * self._squares)).max(axis=0) / np.square(spread)[:, None]
        likelihood = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -50))
        return np.asarray(likelihood @ LOG_RATES / likelihood.sum(axis=1))


def _neighbours(pitch: float, targets: Floats) -> Floats:
    """The nearest target below and the nearest above, or the same one twice."""
    ordered = np.sort(targets)
    return np.asarray(ordered.take(np.searchsorted(ordered, pitch) + np.array([-1, 0]), mode="clip"))


def _bins(bird: Bird, track: Track) -> Integers:
    """Each recording's bin. Bins go by counts, so gaps empty none. BINS + 1 is for those before the baseline."""
    before = bird.recordings_before_switch(track) or min(LATE_BASELINE, len(track.pitches))
    stretched = np.log1p(np.arange(1, len(track.pitches) - before + 1) / EVEN_RECORDINGS)
    after = np.ceil(BINS * (stretched / stretched.max(initial=0))).astype(np.int64)
    return np.concatenate([np.where(np.arange(before) < before - BASELINE, BINS + 1, 0), after])
