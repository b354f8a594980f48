"""Ridge regression on blocks of regressors, with predictions that never saw their own fold."""

from collections.abc import Sequence

import numpy as np

from songabc.arrays import Floats, Integers

PENALTIES = np.logspace(-5, 3, 17)  # per row


class _Ridge:
    def __init__(self, regressors: Floats, fold: Integers) -> None:
        self.centre, self._rows = regressors.mean(axis=0), [fold == each for each in np.unique(fold)]
        self._parts = [regressors[rows] - self.centre for rows in self._rows]
        self._grams = [(part.T @ part).astype(float) for part in self._parts]
        self._spectra = [np.linalg.eigh(sum(self._grams) - own) for own in self._grams]

    def fit(self, targets: Floats) -> tuple[Floats, Floats]:
        """The folds' mean slopes and their held-out predictions, with the best penalty for each target."""
        crosses = [part.T @ targets[rows] for part, rows in zip(self._parts, self._rows, strict=True)]
        candidates, errors = [], np.zeros((len(PENALTIES), targets.shape[1]))
        for gram, own, (variances, axes) in zip(self._grams, crosses, self._spectra, strict=True):
            shrunk = (axes.T @ (sum(crosses) - own))[:, None] / (variances[:, None] + len(targets) * PENALTIES)[
                ..., None
            ]
            candidates.append(slopes := np.tensordot(axes, shrunk, 1))
            errors += (slopes * (np.tensordot(gram, slopes, 1) - 2 * own[:, None])).sum(axis=0)
        best = [each[:, errors.argmin(axis=0), np.arange(targets.shape[1])] for each in candidates]
        predicted = np.empty_like(targets)
        for part, rows, slopes in zip(self._parts, self._rows, best, strict=True):
            predicted[rows] = part @ slopes.astype(np.float32)
        return np.mean(best, axis=0), predicted


def stagewise_ridge(blocks: Sequence[Floats], targets: Floats, fold: Integers) -> tuple[Floats, Floats]:
    """Slopes, whose last row is the intercept, and held-out predictions of the centred `targets`.

    Each block has its own penalty, so a large useless one adds no noise. The block that explains most goes first.
    """
    waiting = dict(enumerate(_Ridge(block, fold) for block in blocks))
    estimates, slopes, intercept = np.zeros_like(targets), {}, np.zeros(targets.shape[1])
    while waiting:
        fits = {at: ridge.fit(targets - estimates) for at, ridge in waiting.items()}
        losses = {
            at: np.log(np.square(targets - estimates - fit[1]).mean(axis=0) + 1e-12).sum() for at, fit in fits.items()
        }
        best = min(losses, key=losses.__getitem__)
        slopes[best], estimates = fits[best][0], estimates + fits[best][1]
        intercept -= waiting.pop(best).centre @ slopes[best]
    return np.vstack([*map(slopes.__getitem__, sorted(slopes)), intercept]).astype(np.float32), estimates
