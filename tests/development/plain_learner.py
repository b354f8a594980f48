"""Steps N1 to N5 as the paper states them, compiled and nothing more."""

import numba
import numpy as np


def plain_develop(learner, start, phases, rng):
    """The sung and the mean pitches, each (renditions, vocalisations)."""
    pitches = np.array(start, float)
    averages = np.zeros((max(len(phase.targets) for phase in phases), len(pitches)))
    parts = [_phase(learner.checked(), pitches, averages, np.array(t, float), count, rng) for t, count in phases]
    return np.concatenate(parts, axis=1)


@numba.njit
def _phase(learner, S, a, T, renditions, rng):
    alpha, sigma, sigma_b, alpha_2, epsilon, g, competition = learner
    n = len(S)
    history, X, b, move = np.empty((2, renditions, n)), np.empty(n), np.empty(n), np.empty(n)
    for rendition in range(renditions):
        for j in range(n):
            X[j] = S[j] + sigma * rng.standard_normal()
            history[0, rendition, j], history[1, rendition, j], move[j] = X[j], S[j], 0.0
        for i in range(len(T)):
            matches = total = 0.0
            for j in range(n):
                b[j] = rng.random() < g * np.exp(-((T[i] - X[j]) ** 2) / (2 * sigma_b**2))
                matches += b[j]
            for j in range(n):
                if competition and matches > 1:
                    b[j] = 0.0
                a[i, j] = (1 - alpha_2) * a[i, j] + alpha_2 * b[j]
                total += a[i, j]
            for j in range(n):
                move[j] += a[i, j] / (epsilon + total) * (T[i] - S[j])
        for j in range(n):
            S[j] += alpha * move[j]
    return history
