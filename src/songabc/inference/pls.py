"""Partial least squares on a pilot, with the number of components chosen by cross-validation."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.inference import tuning
from songabc.inference.projection import Projection, varying


def fit_pls(statistics: Floats, parameters: Floats, simulation: Integers) -> Projection:
    """Regress parameters (rows, p) on statistics (rows, s). Rows of one `simulation` share a fold."""
    mean, sd = statistics.mean(axis=0), statistics.std(axis=0)
    varies = varying(statistics)
    standardised = (statistics[:, varies] - mean[varies]) / sd[varies]
    targets = (parameters - parameters.mean(axis=0)) / parameters.std(axis=0)

    folds = list(GroupKFold(tuning.PLS_FOLDS).split(standardised, groups=simulation))
    most = min(tuning.MAX_PLS_COMPONENTS, *(int(np.linalg.matrix_rank(standardised[train])) for train, _ in folds))
    by_parameter = np.mean([_held_out_errors(standardised, targets, most, *fold) for fold in folds], axis=0)
    if by_parameter.min() > 1 - max(tuning.MIN_PLS_EXPLAINED, tuning.CHANCE_EXPLAINED_ROWS / len(targets)):
        raise SongabcError(
            "In the pilot, no combination of the statistics predicts any parameter, so a posterior would be noise. "
            "Use more data, a larger `pilot`, or `projection: auto`, which also finds curved relations."
        )
    errors = by_parameter.mean(axis=1)
    good_enough = errors <= errors.min() + (1 - tuning.ENOUGH_OF_BEST) * max(1 - errors.min(), 0)
    weights = _fit(standardised, targets, int(np.argmax(good_enough)) + 1).x_weights_

    loadings = np.zeros((len(mean), weights.shape[1]))
    loadings[varies] = weights
    return Projection(mean, np.where(varies, sd, 1.0), loadings, errors)


def _fit(statistics: Floats, targets: Floats, components: int) -> PLSRegression:
    with warnings.catch_warnings():
        # The last components fit noise and may not converge; cross-validation discards them.
        warnings.simplefilter("ignore")
        return PLSRegression(max(components, 1), scale=False).fit(statistics, targets)


def _held_out_errors(statistics: Floats, targets: Floats, most: int, train: Integers, test: Integers) -> Floats:
    """Mean squared error of each parameter with 1 to `most` components. Components nest, so one fit gives them all."""
    model = _fit(statistics[train], targets[train], most)
    residuals = targets[test] - targets[train].mean(axis=0)
    errors = []
    for scores, loadings in zip(model.transform(statistics[test]).T, model.y_loadings_.T, strict=True):
        residuals = residuals - np.outer(scores, loadings)
        errors.append(np.square(residuals).mean(axis=0))
    return np.array(errors)
