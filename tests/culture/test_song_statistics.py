"""The 13 statistics, against the authors' program and against their plain definitions."""

import numpy as np
import plain_twin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from song_checks import REFERENCE, padded, read_populations, read_rows, statistics_in

from songabc.errors import SongabcError
from songabc.models.culture.names import STATISTICS
from songabc.models.culture.statistics import population_statistics


def test_statistics_match_the_authors_program():
    populations = read_populations(REFERENCE / "statistics_input.csv")
    expected = read_rows(REFERENCE / "statistics_expected.csv")
    ours = [population_statistics(populations[row["population"]]) for row in expected]
    assert len(ours) == 9
    np.testing.assert_allclose(ours, statistics_in(expected), rtol=0, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.sets(st.integers(0, 12), min_size=1, max_size=9), min_size=1, max_size=20))
def test_any_small_sample_has_the_finite_statistics_of_the_definitions(repertoires):
    ours = population_statistics(padded(repertoires))
    assert np.isfinite(ours).all()
    np.testing.assert_allclose(ours, plain_twin.statistics(repertoires), rtol=0, atol=1e-9)


@pytest.mark.parametrize("birds", [63, 64, 65, 200])
def test_sharing_is_counted_across_words_of_64_birds(birds):
    rng = np.random.default_rng(birds)
    repertoires = [set(rng.geometric(0.1, rng.integers(1, 14)).tolist()) for _ in range(birds)]
    ours = population_statistics(padded(repertoires))
    np.testing.assert_allclose(ours, plain_twin.statistics(repertoires), rtol=0, atol=1e-9)


def test_undefined_statistics_are_zero():
    nothing_shared = dict(zip(STATISTICS, population_statistics(padded([[0], [1], [2]])), strict=True))
    one_type = dict(zip(STATISTICS, population_statistics(padded([[7]] * 5)), strict=True))
    assert nothing_shared["share_multiple"] == 0
    assert nothing_shared["share_any"] == pytest.approx(np.log(1 / 2))
    assert one_type["linkage"] == one_type["power_ks"] == one_type["entropy"] == 0


def test_labels_order_and_repeats_do_not_matter():
    plain = population_statistics(padded([[0, 1, 2], [1, 2], [2, 3], [0]]))
    disguised = np.array([[-1, 90, -1], [5, 2**31 - 1, 5], [2**31 - 1, -1, 17], [17, 90, 2**31 - 1]], np.int32)
    np.testing.assert_allclose(population_statistics(disguised), plain, rtol=0, atol=1e-12)


def test_thousands_of_birds_and_types():
    pairs_of_twins = np.repeat(np.arange(2000 * 3, dtype=np.int32).reshape(-1, 3), 2, axis=0)
    ours = dict(zip(STATISTICS, population_statistics(pairs_of_twins), strict=True))
    assert ours["share_any"] == pytest.approx(np.log(2000 / (4000 * 3999 / 2 - 2000)))
    assert ours["entropy"] == pytest.approx(-np.log2(6000))


def test_a_silent_sample_is_refused():
    with pytest.raises(SongabcError, match="some bird sings"):
        population_statistics(np.full((3, 2), -1, np.int32))
