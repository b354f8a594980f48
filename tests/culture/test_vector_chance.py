"""The generator and the arithmetic in lanes, against numpy and scipy."""

import numba
import numpy as np
import pytest
from scipy import stats
from song_checks import LEVEL

from songabc.models.culture.kernels import chance
from songabc.models.culture.kernels.lanes import LANES, load, store


def filler(function):
    @numba.njit
    def fill(state, rows):
        for row in range(len(rows)):
            store(rows, row, function(state))

    def draw(key, rows, dtype):
        drawn = np.empty((rows, LANES), dtype)
        fill(chance.seeded(np.array(key, np.uint64)), drawn)
        return drawn

    return draw


draw_words = filler(chance.random_words)


def test_each_generator_is_numpys_sfc64():
    ours = draw_words((1, 2), 50, np.uint32).view("<u8").reshape(100, 8)
    for column, state in enumerate(chance.seeded(np.array([1, 2], np.uint64)).T):
        generator = np.random.SFC64()
        generator.state = generator.state | {"state": {"state": state.copy()}}
        np.testing.assert_array_equal(ours[:, column], generator.random_raw(100))


def independence(streams):
    """A p-value for the largest correlation between two of the columns."""
    correlations = np.corrcoef(streams.T)[np.triu_indices(streams.shape[1], 1)]
    return 2 * stats.norm.sf(abs(correlations).max() * np.sqrt(len(streams))) * len(correlations)


def test_streams_of_similar_keys_are_independent():
    keys = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2**32, 0), (0, 2**32), (2**63, 0), (0, 2**63), (2**64 - 1,) * 2]
    streams = np.hstack([draw_words(key, 5000, np.uint32) for key in keys])
    assert independence(streams) > LEVEL
    assert len(np.unique(streams.view("<u8"))) == streams.size // 2  # so none is another, shifted
    streams[:500, 0] = streams[:500, -1]
    assert independence(streams) < LEVEL


def test_first_numbers_of_consecutive_keys_are_uniform_and_independent():
    first = np.vstack([draw_words((0, key), 1, np.uint32) for key in range(4000)]) / 2**32
    assert stats.kstest(first.ravel(), "uniform").pvalue > LEVEL
    assert independence(np.hstack([first[:-1], first[1:]])) > LEVEL


@pytest.mark.parametrize(
    ("function", "law"),
    [(chance.uniform, stats.uniform), (chance.exponential, stats.expon), (chance.normal, stats.norm)],
)
def test_variates_have_their_distributions(function, law):
    drawn = filler(function)((3, 4), 30_000, np.float32).ravel().astype(float)
    assert stats.kstest(drawn, law.cdf).pvalue > LEVEL
    assert stats.binomtest(np.sum(drawn > law.isf(1e-4)), len(drawn), 1e-4).pvalue > LEVEL
    assert stats.kstest(drawn * 1.02, law.cdf).pvalue < LEVEL


@pytest.mark.parametrize(
    ("function", "exact", "points"),
    [
        (chance.log, np.log, np.geomspace(2.0**-32, 1, 6400)),
        (chance.exp2, np.exp2, np.linspace(-100, 100, 6400)),
        (chance.sin, np.sin, np.linspace(-np.pi / 2, np.pi / 2, 6400)),
    ],
)
def test_series_are_good_to_single_precision(function, exact, points):
    @numba.njit
    def apply(values):
        for start in range(0, len(values), LANES):
            store(values, start, function(load(values, start)))
        return values

    points = points.astype(np.float32)
    np.testing.assert_allclose(apply(points.copy()), exact(points.astype(float)), rtol=4e-7)
