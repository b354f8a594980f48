"""The evidence for each model, up to a factor that they share.

A fit's last proposals q make simulations with some density r at the data. For any q, the evidence is
r / E[q / prior], where the mean is over the posterior. The classifier gives the ratios of r, close to the data and
without importance weights, and the divisor is Occam's factor: how much of its prior the model had to give up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.errors import SongabcError
from songabc.inference.choice.classifier import Examples, Odds, learned_odds, of_histories, of_statistics
from songabc.inference.learned.accepted import Generation, log_mixture
from songabc.inference.learned.layers import Scaling
from songabc.inference.mixture import fit_components
from songabc.inference.probit import to_probit
from songabc.inference.weights import log_sum_exp

LATEST_SHARE = 0.6  # of a fit's whole simulations, at least, come from the generations that are used
STRAYS = 0.08  # of those lie furthest from the proposals' cores, and are left out
FEWEST, MOST = 10, 40_000  # simulations of each model
SHORT_GENERATIONS = 2  # of histories, which teach too
REPLICATES = 40
FOLDS = 5


class Candidate(NamedTuple):
    name: str
    history: Sequence[Generation]  # newest first
    quantiles: Floats  # of its posterior
    weights: Floats


@dataclass(frozen=True)
class Evidence:
    """The last axis is for the models."""

    log_fit: Floats  # r
    log_occam: Floats
    replicates: Floats  # of their sum, which scatter as other simulations would make it
    is_extrapolated: Flags  # whether the data lie beyond the model's simulations
    truth: Integers  # (tests,): the model that made each
    predicted: Floats  # (tests, models): its probabilities, had the proposals been the priors and the models equal


class _Near(NamedTuple):
    """A fit's last whole simulations."""

    rows: Integers
    quantiles: Floats
    statistics: Floats
    attempts: int  # with those that failed or strayed
    log_occam: float


def weigh(
    candidates: Sequence[Candidate], observed: Floats, times: Floats | None, rng: np.random.Generator
) -> Evidence:
    """`times` are those of histories that all the models share, as shares of the last."""
    near = list(map(_near, candidates))
    counts = np.array([len(each.rows) for each in near])
    if times is None:
        parameters = [to_probit(each.quantiles) for each in near]
        rows = [each.rows for each in near]
        examples = of_statistics([each.statistics for each in near], rows, parameters, observed, rng)
    else:
        histories, runs = zip(*map(_teaching, candidates, near), strict=True)
        examples = of_histories(histories, runs, counts.tolist(), times, observed)
    truth = examples.model[: examples.tests]
    shares, replicates, predicted = _calibrated(learned_odds(examples, rng), truth, rng)
    # A classifier cannot say how much rarer than one in all its examples a model is, and Occam's factor may be vast.
    is_extrapolated = shares < -np.log(counts)
    lowered = np.zeros(len(counts))
    if is_extrapolated.any():
        lowered = np.where(is_extrapolated, np.minimum(_gaussian_shares(examples, rng) - shares, 0), 0)
    kept = np.log(counts / [each.attempts for each in near])
    log_occam = np.array([each.log_occam for each in near])
    replicates = replicates + lowered + kept + log_occam
    return Evidence(shares + lowered + kept, log_occam, replicates, is_extrapolated, truth, predicted)


def _near(candidate: Candidate) -> _Near:
    whole = [generation for generation in candidate.history if generation.is_full]
    sizes = np.cumsum([len(generation.quantiles) for generation in whole])
    latest = whole[: np.searchsorted(sizes, min(LATEST_SHARE * sizes[-1], MOST)) + 1]
    quantiles = np.concatenate([generation.quantiles for generation in latest])
    statistics = np.concatenate([generation.statistics[:, 0] for generation in latest])
    density, at_posterior = log_mixture(latest, quantiles), log_mixture(latest, candidate.quantiles)
    level = min(np.quantile(density, STRAYS), np.quantile(at_posterior, STRAYS))
    rows = np.flatnonzero((density >= level) & np.isfinite(statistics).all(axis=(1, 2)))
    if len(rows) < FEWEST:
        raise SongabcError(
            f"The model {candidate.name!r} has only {len(rows)} whole simulations to compare. Raise `max_simulations`."
        )
    ratios = np.exp(at_posterior - at_posterior.max()) * (at_posterior >= level)
    log_occam = -np.log(candidate.weights @ ratios) - at_posterior.max()
    return _Near(rows, quantiles[rows], statistics[rows], len(quantiles), float(log_occam))


def _teaching(candidate: Candidate, near: _Near) -> tuple[Floats, Integers]:
    """The histories that are `near`, and then the latest shortened ones; and their runs."""
    whole = [each.histories for each in candidate.history if each.is_full and each.histories is not None]
    short = [each.histories for each in candidate.history if not each.is_full and each.histories is not None]
    histories = np.concatenate([np.concatenate(whole)[near.rows], *short[:SHORT_GENERATIONS]])
    return histories, np.append(near.rows, -1 - np.arange(len(histories) - len(near.rows)))


def _calibrated(odds: Odds, truth: Integers, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """By regression on the learned odds: the data's log shares, replicates of them, and each test's probabilities."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    compressed = Scaling(np.zeros(1), np.ones(1))
    tests, regression = compressed(odds.tests).astype(float), LogisticRegression(class_weight="balanced", max_iter=1000)

    def shares(at: Floats, weights: Floats | None = None) -> Floats:
        scores = regression.fit(tests, truth, weights).decision_function(compressed(at[None]).astype(float))[0]
        return _normalised(np.append(0, scores) if odds.tests.shape[1] == 2 else scores)

    # A network that saw half the simulations strays from their mean about as that strays from the truth.
    replicates = [
        shares(at, rng.exponential(size=len(truth))) for at in np.resize(odds.observed, (REPLICATES, tests.shape[1]))
    ]
    predicted = cross_val_predict(regression, tests, truth, cv=FOLDS, method="predict_proba")
    return shares(odds.observed.mean(axis=0)), np.array(replicates), predicted


def _gaussian_shares(examples: Examples, rng: np.random.Generator) -> Floats:
    features, truth = examples.features[: examples.tests].astype(float), examples.model[: examples.tests]
    # Without this much noise, a statistic that one model holds constant would decide everything.
    noise = 0.01 * features.std(axis=0) + 1e-6
    clouds = (rng.normal(features[truth == model], noise) for model in np.unique(truth))
    fits = (fit_components(cloud, np.full(len(cloud), 1 / len(cloud)), 1, rng) for cloud in clouds)
    return _normalised(np.concatenate([fit.log_density(examples.observed) for fit in fits]))


def _normalised(logs: Floats) -> Floats:
    return logs - log_sum_exp(logs)
