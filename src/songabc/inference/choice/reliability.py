"""How often a choice between models is right, and how far it rests on the priors."""

from typing import NamedTuple

import numpy as np

from songabc.arrays import Flags, Floats, Integers

BINS = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
TOLERANCE, CHANCE = 0.05, 3  # a gap in probability that does not matter, and one in standard errors


class Reliability(NamedTuple):
    """An element for each bin that holds any of the probabilities."""

    cases: Integers
    said: Floats  # their mean
    true: Floats  # how often the model was the true one

    @property
    def errors(self) -> Floats:
        """Of `true`, if the probabilities are right."""
        return np.asarray(np.sqrt(self.said * (1 - self.said) / self.cases))

    @property
    def is_off(self) -> Flags:
        return np.abs(self.true - self.said) > np.maximum(TOLERANCE + 1 / self.cases, CHANCE * self.errors)


def reliability(truth: Integers, predicted: Floats) -> Reliability:
    """Each model counts equally, however many tests it has."""
    is_true = (truth[:, None] == np.arange(predicted.shape[1])).ravel()
    weights = np.repeat(1 / np.bincount(truth)[truth], predicted.shape[1])
    which = np.unique(np.digitize(predicted.ravel(), BINS[1:-1]), return_inverse=True)[1]
    totals = np.bincount(which, weights)
    means = (np.bincount(which, weights * values) / totals for values in (predicted.ravel(), is_true))
    return Reliability(np.bincount(which), *means)


def confusion(truth: Integers, predicted: Floats) -> Floats:
    """(true, chosen): the share of each model's tests in which each is the most probable."""
    models = predicted.shape[1]
    counts = np.bincount(truth * models + predicted.argmax(axis=1), minlength=models**2).reshape(models, models)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def halving_gains(quantiles: Floats, weights: Floats) -> Floats:
    """Per parameter: the factor, from 1 to 2, by which the evidence would grow if its prior kept only its best half."""
    starts = np.linspace(0, 0.5, 11)[:, None, None]
    return np.asarray(np.maximum(2 * (weights @ ((quantiles >= starts) & (quantiles <= starts + 0.5))).max(axis=0), 1))
