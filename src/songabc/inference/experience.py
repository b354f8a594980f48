"""What the guided sampler learns from: one row per simulation, with previews standing in where they can."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songabc.arrays import Flags, Floats, Integers, Records
from songabc.inference import tuning
from songabc.inference.endings import combined_offsets, draw_combinations
from songabc.inference.projection import Target
from songabc.inference.weights import log_weights


@dataclass(frozen=True)
class Experience:
    """Newest first."""

    quantiles: Floats  # (n, d)
    offsets: Floats  # (n, outcomes, components), from the observed statistics; NaN where a simulation failed
    log_weights: Floats  # comparable within a generation
    age: Integers  # in generations
    is_full: Flags
    previews: Floats | None  # (n, components): the offsets of each row's preview, as it came

    @property
    def has_endings(self) -> bool:
        return self.offsets.shape[1] > 1

    @property
    def square_power(self) -> float | None:
        """A share's mean square is about its mean to this power. None for a yes or no, whose square is itself."""
        return tuning.SQUARE_POWER if self.has_endings else None

    @cached_property
    def distances(self) -> Floats:
        """What the nearest few of each row's outcomes lies within."""
        return np.sort(self._outcome_distances, axis=1)[:, self.offsets.shape[1] // tuning.OUTCOMES_PER_NEAR_ONE]

    def shares_below(self, epsilon: float) -> Floats:
        return (self._outcome_distances < epsilon).mean(axis=1)

    @cached_property
    def _outcome_distances(self) -> Floats:
        return np.nan_to_num(np.linalg.norm(self.offsets, axis=2), nan=np.inf, posinf=np.inf)


def gather_experience(history: Sequence[Records], target: Target, rng: np.random.Generator) -> Experience:
    """`history` has the attempts of each generation, newest first."""
    columns = history[0].dtype.names or ()
    outcomes = [_outcomes(attempts, target, rng) for attempts in history]
    most = max(each.shape[1] for each in outcomes)
    offsets = np.concatenate([np.repeat(each, most // each.shape[1], axis=1) for each in outcomes])
    age = np.repeat(np.arange(len(history)), list(map(len, history)))
    quantiles, finished = (np.concatenate([each[name] for each in history]) for name in ("quantiles", "finished"))
    started = np.concatenate([log_weights(attempts, after_gate=False) for attempts in history])
    is_full = finished == 1
    if "preview" not in columns:
        return Experience(quantiles, offsets, started, age, is_full, None)

    previews = np.concatenate([target.offsets(attempts["preview"]) for attempts in history])
    if not is_full[age == 0].any():  # the run is still at its previews
        offsets[is_full] = previews[is_full, None]
        return Experience(quantiles, offsets, started, age, np.zeros_like(is_full), previews)
    # The first generation's pairs lie all over the prior, so they serve only until there are later ones.
    recent = is_full & ((age < age.max()) | (len(history) == 1))
    corrected = _corrected(quantiles, previews, offsets.mean(axis=1), np.flatnonzero(recent)[: tuning.MAX_PAIRS])
    if corrected is not None:
        offsets[~is_full] += (corrected - previews)[~is_full, None]
        return Experience(quantiles, offsets, started, age, is_full, previews)
    gated = np.concatenate([log_weights(attempts) for attempts in history])
    return Experience(*(column[is_full] for column in (quantiles, offsets, gated, age, is_full, previews)))


def _outcomes(attempts: Records, target: Target, rng: np.random.Generator) -> Floats:
    """The offsets at the last stage that each attempt reached, (n, outcomes, components)."""
    columns, statistics = attempts.dtype.names or (), attempts["statistics"]
    if "endings" in columns:
        endings = attempts["endings"]
        return combined_offsets(target, endings, draw_combinations(endings, tuning.OUTCOMES, rng))
    if "preview" in columns:
        statistics = np.where(attempts["finished"][:, None, None] == 1, statistics, attempts["preview"])
    return target.offsets(statistics)[:, None]


def _corrected(quantiles: Floats, previews: Floats, offsets: Floats, pairs: Integers) -> Floats | None:
    """Previews plus their bias, as a ridge regression on `pairs` finds it. None if even those would mislead."""
    from sklearn.linear_model import RidgeCV

    pairs = pairs[np.isfinite(offsets[pairs] - previews[pairs]).all(axis=1)]
    if len(pairs) < tuning.MIN_REGRESSION_ROWS:
        return None
    centre, scale = np.median(quantiles[pairs], axis=0), quantiles[pairs].std(axis=0) + 1e-15
    inputs = np.clip((quantiles - centre) / scale, -tuning.PREVIEW_REACH, tuning.PREVIEW_REACH)
    # The bias matters where simulations come near the data.
    misses = np.square((offsets[pairs] + previews[pairs]) / 2).sum(axis=1)
    nearness = 1 / (1 + misses / (np.median(misses) + 1e-300))
    ridge = RidgeCV(np.geomspace(*tuning.PREVIEW_PENALTIES))
    ridge.fit(inputs[pairs], offsets[pairs] - previews[pairs], nearness)
    corrected = previews + ridge.predict(inputs).reshape(previews.shape)
    corrected += _missing_noise(inputs[pairs], corrected[pairs], offsets[pairs])[np.arange(len(previews)) % len(pairs)]
    typical, typical_full = (
        np.quantile(np.linalg.norm(rows[pairs], axis=1), tuning.TYPICAL_QUANTILE) for rows in (corrected, offsets)
    )
    return corrected if abs(typical - typical_full) < tuning.PREVIEW_AGREEMENT * typical_full else None


def _missing_noise(inputs: Floats, previews: Floats, offsets: Floats) -> Floats:
    """A sample of the noise that previews clearly lack. Without it, smooth ones would hide the posterior's tails."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    left, full_left = (rows - design @ np.linalg.lstsq(design, rows, rcond=None)[0] for rows in (previews, offsets))
    excess, differences = np.square(full_left) - np.square(left), full_left - left
    clear = excess.mean(axis=0) > tuning.CLEAR_MISSING_NOISE * excess.std(axis=0) / np.sqrt(len(excess))
    share = np.clip(excess.mean(axis=0) / (differences.var(axis=0) + 1e-300), 0, 1)
    return np.roll(differences, 1, axis=0) * np.sqrt(share) * clear
