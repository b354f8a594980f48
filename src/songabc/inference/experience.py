"""What the guided sampler learns from: one row per simulation, with previews standing in where they can."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from songabc.arrays import Flags, Floats, Integers, Records

if TYPE_CHECKING:
    from songabc.inference.plan import Target

MAX_PAIRS = 1000
MIN_PAIRS = 20
AGREEMENT = 0.25  # the share by which corrected previews' typical distance may differ from full simulations'


@dataclass(frozen=True)
class Experience:
    """Newest first."""

    quantiles: Floats  # (n, d)
    offsets: Floats  # (n, components), from the observed statistics; NaN where a simulation failed
    log_weights: Floats  # comparable within a generation
    age: Integers  # in generations
    is_full: Flags
    previews: Floats | None  # the offsets of each row's preview, as it came

    @cached_property
    def distances(self) -> Floats:
        return np.nan_to_num(np.linalg.norm(self.offsets, axis=1), nan=np.inf, posinf=np.inf)


def gather_experience(history: Sequence[Records], target: "Target") -> Experience:
    """`history` has the attempts of each generation, newest first."""
    attempts = np.concatenate(history)
    age = np.repeat(np.arange(len(history)), list(map(len, history)))
    quantiles, is_full = attempts["quantiles"], attempts["finished"] == 1
    log_weights = -attempts["log_proposal"] - np.log(attempts["screen_chance"])
    offsets = target.offsets(attempts["statistics"])
    if "preview" not in (attempts.dtype.names or ()):
        return Experience(quantiles, offsets, log_weights, age, is_full, None)

    previews = target.offsets(attempts["preview"])
    if not is_full[age == 0].any():  # the run is still at its previews
        return Experience(quantiles, previews, log_weights, age, np.zeros_like(is_full), previews)
    # A pilot's pairs lie all over the prior, so they serve only until there are later ones.
    recent = is_full & ((age < age.max()) | (len(history) == 1))
    corrected = _corrected(quantiles, previews, offsets, np.flatnonzero(recent)[:MAX_PAIRS])
    if corrected is not None:
        return Experience(
            quantiles, np.where(is_full[:, None], offsets, corrected), log_weights, age, is_full, previews
        )
    log_weights = log_weights - np.log(attempts["gate_chance"])
    return Experience(*(column[is_full] for column in (quantiles, offsets, log_weights, age, is_full, previews)))


def _corrected(quantiles: Floats, previews: Floats, offsets: Floats, pairs: Integers) -> Floats | None:
    """Previews plus their bias, as a ridge regression on `pairs` finds it. None if even those would mislead."""
    from sklearn.linear_model import RidgeCV

    pairs = pairs[np.isfinite(offsets[pairs] - previews[pairs]).all(axis=1)]
    if len(pairs) < MIN_PAIRS:
        return None
    centre, scale = np.median(quantiles[pairs], axis=0), quantiles[pairs].std(axis=0) + 1e-15
    inputs = np.clip((quantiles - centre) / scale, -3, 3)
    # The bias matters where simulations come near the data.
    misses = np.square((offsets[pairs] + previews[pairs]) / 2).sum(axis=1)
    nearness = 1 / (1 + misses / (np.median(misses) + 1e-300))
    ridge = RidgeCV(np.geomspace(0.1, 1e5, 13)).fit(inputs[pairs], offsets[pairs] - previews[pairs], nearness)
    corrected = previews + ridge.predict(inputs).reshape(previews.shape)
    corrected += _missing_noise(inputs[pairs], corrected[pairs], offsets[pairs])[np.arange(len(previews)) % len(pairs)]
    typical, typical_full = (np.quantile(np.linalg.norm(rows[pairs], axis=1), 0.3) for rows in (corrected, offsets))
    return corrected if abs(typical - typical_full) < AGREEMENT * typical_full else None


def _missing_noise(inputs: Floats, previews: Floats, offsets: Floats) -> Floats:
    """A sample of the noise that previews clearly lack. Without it, smooth ones would hide the posterior's tails."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    left, full_left = (rows - design @ np.linalg.lstsq(design, rows, rcond=None)[0] for rows in (previews, offsets))
    excess, differences = np.square(full_left) - np.square(left), full_left - left
    clear = excess.mean(axis=0) > 3 * excess.std(axis=0) / np.sqrt(len(excess))
    share = np.clip(excess.mean(axis=0) / (differences.var(axis=0) + 1e-300), 0, 1)
    return np.roll(differences, 1, axis=0) * np.sqrt(share) * clear
