"""Summaries that tell models apart: the log odds of networks that are trained to name the model (Prangle et al. 2014).

Statistics that suffice within each model need not suffice between them (Robert et al. 2011), so these see them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference.learned.layers import fit_scaling, forward, initial_layers
from songabc.inference.learned.summaries import fit_summaries
from songabc.inference.weights import log_sum_exp

HALVINGS = 8  # of the simulations; each half trains a network, and tests the other's
UNITS = 32
NOISE_FLOOR = 1e-3  # of a feature's variance; thinner directions are not magnified further
FAINT, CLEAR = 0.03, 100  # the least weight of a direction, and the multiple of chance at which it gets half
PARAMETERS_WORTH = 10  # of a direction in which they act, beside one in which the models differ
EARLIEST = 0.1  # of the time, for a sample of a history to teach


class Examples(NamedTuple):
    """The tests come first: whole simulations, from the proposals that the evidence is worked out for."""

    features: Floats
    model: Integers
    run: Integers  # equal for rows that share their luck, even between models
    tests: int
    observed: Floats  # (1, features)
    parameters: Floats | None = None  # each model's in columns of their own, centred, and 0 in the others' rows


class Odds(NamedTuple):
    """Logarithms, with a last axis for the models."""

    tests: Floats  # each by the networks that never saw it
    observed: Floats  # by each network


def of_statistics(
    statistics: Sequence[Floats],
    runs: Sequence[Integers],
    parameters: Sequence[Floats],
    observed: Floats,
    rng: np.random.Generator,
) -> Examples:
    """With an item for each model. Many statistics are first reduced to estimates of the model and its parameters."""
    from scipy.linalg import block_diag

    model, run, joined = _numbered(runs), np.concatenate(runs), np.concatenate(statistics)
    own = block_diag(*((each - each.mean(axis=0)) / each.std(axis=0) for each in parameters)).astype(np.float32)
    summaries, estimates = fit_summaries(joined, np.hstack([np.eye(len(runs), dtype=np.float32)[model], own]), run, rng)
    features = summaries(joined) if estimates is None else estimates
    return Examples(features, model, run, len(run), summaries(observed[None]), own)


def of_histories(
    histories: Sequence[Floats], runs: Sequence[Integers], tests: Sequence[int], times: Floats, observed: Floats
) -> Examples:
    """Each model's first so many histories are its `tests`. All teach, at each time that any population reached."""
    joined, model, run = np.concatenate(histories), _numbered(runs), np.concatenate(runs)
    is_test = np.concatenate([np.arange(len(each)) < count for each, count in zip(runs, tests, strict=True)])
    scaling, reached = fit_scaling(joined[is_test, -1]), np.isfinite(joined).all(axis=-1).any(axis=-1)
    reached &= times >= EARLIEST
    reached[is_test, -1] = False
    rows, time = np.hstack([[np.flatnonzero(is_test), np.full(sum(tests), -1)], np.nonzero(reached)])

    def pooled(samples: Floats, at: Floats) -> Floats:
        present = np.isfinite(samples).all(axis=-1, keepdims=True)
        scaled, count = scaling(np.where(present, samples, scaling.centre)), present.sum(axis=1)
        return np.hstack([scaled.sum(axis=1) / count, np.square(scaled).sum(axis=1) / count, count**-0.5, np.log(at)])

    features = pooled(joined[rows, time], times[time, None])
    return Examples(features, model[rows], run[rows], sum(tests), pooled(observed[None], times[-1:, None]))


def _numbered(parts: Sequence[Integers]) -> Integers:
    return np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _surprise(outputs: Any, indicators: Any, xp: Any) -> Any:
    return log_sum_exp(outputs, xp) - (outputs * indicators).sum(axis=-1)


def _telling_directions(features: Floats, examples: Examples) -> Floats:
    """Whitening, which leaves faint the directions in which the models' means and spreads agree (Cook 2000)."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T)))
    whitening = axes / np.sqrt(variances + NOISE_FLOOR)
    white = (features - features.mean(axis=0)) @ whitening
    clouds = [white[examples.model == model] for model in np.unique(examples.model)]
    means, moments = (
        np.array([each.mean(axis=0) for each in clouds]),
        np.array([each.T @ each / len(each) for each in clouds]),
    )
    gaps = moments - moments.mean(axis=0)
    telling = (means.T @ means + (gaps @ gaps).sum(axis=0)) / len(clouds)
    if examples.parameters is not None:  # the directions in which they act are found far more exactly
        explained = examples.parameters @ np.linalg.lstsq(examples.parameters, white)[0]
        telling += PARAMETERS_WORTH * explained.T @ explained / len(white)
    differences, directions = np.linalg.eigh(telling)
    chance = CLEAR * len(variances) / len(np.unique(examples.run))
    weights = differences / (differences + chance)
    return np.asarray(whitening @ directions * np.maximum(weights / (weights.max() + 1e-12), FAINT))


def learned_odds(examples: Examples, rng: np.random.Generator) -> Odds:
    from songabc.inference.learned.training import train

    scaling, models = fit_scaling(examples.features), examples.model.max() + 1
    scaled = scaling(examples.features)
    mean, whitening = scaled.mean(axis=0), _telling_directions(scaled, examples)
    inputs, at_data = (((each - mean) @ whitening).astype(np.float32) for each in (scaled, scaling(examples.observed)))
    runs, run = np.unique(examples.run, return_inverse=True)
    halves = np.array([rng.permutation(len(runs))[run] % 2 == 0 for _ in range(HALVINGS)])
    held_out, indicators = np.vstack([halves, ~halves]), np.eye(models, dtype=np.float32)[examples.model]
    start = initial_layers(inputs.shape[1], models, rng, len(held_out), UNITS)
    network = train(_surprise, start, lambda rows: (inputs[rows], indicators[rows]), held_out, rng)
    tests = (forward(network, inputs[: examples.tests]) * held_out[:, : examples.tests, None]).sum(axis=0) / HALVINGS
    return Odds(*(odds - odds.mean(axis=-1, keepdims=True) for odds in (tests, forward(network, at_data)[:, 0])))
