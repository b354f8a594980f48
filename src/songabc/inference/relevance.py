"""The `auto` projection, for statistics of any scale, some of which may be useless.

Two candidates are tried on the pilot. One scales each statistic by its spread and by how much the parameters
say about it. The other is a network that estimates the parameters (Fearnhead and Prangle 2012; Jiang et al.
2017). The network is used only if its nearest neighbours recover the parameters clearly better.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference import tuning
from songabc.inference.networks import fit_network
from songabc.inference.projection import Projection, varying


def fit_auto(statistics: Floats, parameters: Floats, rng: np.random.Generator) -> Projection:
    """From statistics (rows, s) and the quantiles of the parameters (rows, p)."""
    varies = varying(statistics)
    centre = np.median(statistics, axis=0)
    spread = np.subtract(*np.quantile(statistics, [0.75, 0.25], axis=0)) / 1.349
    spread = np.where(varies, np.where(spread > 0, spread, statistics.std(axis=0)), 1.0)
    relevance = np.zeros(len(centre))
    relevance[varies] = [_relevance(column, parameters, rng) for column in statistics.T[varies]]
    weights = relevance if relevance.any() else varies.astype(float)
    scaled = Projection(centre, spread, np.diag(weights / weights.max())[:, weights > 0])
    if len(statistics) < tuning.MIN_PROJECTION_NETWORK_ROWS or 0 < np.count_nonzero(relevance) <= parameters.shape[1]:
        return scaled  # with no more statistics than parameters, there is nothing to gain by reducing them

    # Squares too, since a parameter's sign may be unknowable while its size is not.
    centred = parameters - 0.5
    targets = np.column_stack([centred, np.square(centred)])
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)
    split = int(tuning.PROJECTION_HELD_OUT_SHARE * len(statistics))
    options = tuning.PROJECTION_TRAINING | {"early_stopping": True}
    network = fit_network(statistics[split:], targets[split:], centre, spread, rng, tuning.PROJECTION_UNITS, **options)
    learned = replace(scaled, loadings=np.eye(targets.shape[1]), network=network)
    errors = [_neighbour_error(projection.project(statistics), targets, split) for projection in (learned, scaled)]
    if errors[0] < tuning.CLEARLY_BETTER * errors[1]:
        return learned
    if not relevance.any():
        raise SongabcError(
            "In the pilot, no statistic depends on any parameter, so a posterior would be noise. Check the model; "
            "if only a small part of the prior matters, narrow it, raise `pilot` or set `projection: none`."
        )
    return scaled


def _relevance(statistic: Floats, parameters: Floats, rng: np.random.Generator) -> float:
    """How well the parameters predict the statistic's rank or its extremeness: a correlation, or 0 if by chance."""
    ranks = rankdata(statistic[: tuning.MAX_RELEVANCE_ROWS])
    targets = np.column_stack([ranks, 2 * np.abs(ranks - ranks.mean())])
    forest = ExtraTreesRegressor(
        tuning.RELEVANCE_TREES, min_samples_leaf=tuning.RELEVANCE_LEAF_ROWS, random_state=int(rng.integers(2**31))
    )
    predicted = np.empty_like(targets)
    for half in (0, 1):
        forest.fit(parameters[: len(ranks)][half::2], targets[half::2])
        predicted[1 - half :: 2] = forest.predict(parameters[: len(ranks)][1 - half :: 2])
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = max(np.nan_to_num(np.corrcoef(predicted[:, at], targets[:, at])[0, 1]) for at in (0, 1))
    return float(correlation) if correlation * np.sqrt(len(ranks)) > tuning.CLEAR_CORRELATION else 0.0


def _neighbour_error(summaries: Floats, targets: Floats, split: int) -> float:
    """How far the parameters of the held-out rows lie from those of their nearest neighbours."""
    search = NearestNeighbors(n_neighbors=tuning.PROJECTION_NEIGHBOURS).fit(summaries[split:])
    neighbours = search.kneighbors(summaries[:split], return_distance=False)
    return float(np.square(targets[split:][neighbours] - targets[:split, None]).mean())
