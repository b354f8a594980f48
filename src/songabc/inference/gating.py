"""The learned chance of finishing a simulation after its preview. It is paid for as the screen's is."""

from dataclasses import dataclass, replace

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.experience import Experience
from songabc.inference.networks import Logistic, fit_logistic
from songabc.inference.screening import miss_features, squash


@dataclass(frozen=True)
class Gate:
    """Stops a simulation whose preview has lowered its chance of acceptance."""

    epsilon: float
    relation: Floats  # from a preview's squashed offsets, and 1, to the full simulation's
    before: Logistic
    after: Logistic

    def chance(self, log_acceptance: float, preview_offsets: Floats) -> float:
        features = self.features(np.array([log_acceptance]), preview_offsets[None])
        gain = self.after.log_chance(features) - self.before.log_chance(features[:, :1])
        return float(np.clip(tuning.GATE_GENEROSITY * np.exp(gain[0] / 2), tuning.MIN_GATE_CHANCE, 1))

    def features(self, log_acceptance: Floats, preview_offsets: Floats) -> Floats:
        expected = squash(preview_offsets, self.epsilon) @ self.relation[:-1] + self.relation[-1]
        return miss_features(expected, log_acceptance)


def fit_gate(seen: Experience, log_acceptance: Floats, epsilon: float) -> Gate:
    """From the attempts that had both stages. Nothing is assumed about how the two are related."""
    assert seen.previews is not None
    log_acceptance, previews, finals, shares = (
        column[seen.is_full] for column in (log_acceptance, seen.previews, seen.offsets, seen.shares_below(epsilon))
    )
    inputs = np.column_stack([squash(previews, epsilon), np.ones(len(previews))])
    relation = np.linalg.lstsq(inputs, squash(finals, epsilon).mean(axis=1), rcond=1e-6)[0]
    before = fit_logistic(log_acceptance[:, None], shares, seen.square_power)
    gate = Gate(epsilon, relation, before, before)
    return replace(gate, after=fit_logistic(gate.features(log_acceptance, previews), shares, seen.square_power))
