"""The tree, the silhouette curves and the agreement with labels."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score
from syllable_checks import REFERENCE, SHARED_DATA, classify, reference

from songabc.errors import SongabcError
from songabc.syllables.clustering import agreement, cluster, cut
from songabc.syllables.settings import LINKAGES, parse_settings
from songabc.syllables.tables.measurements import read_measurements

needs_data = pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs other people's data")


def test_luscinias_tree_is_the_weighted_one():
    condensed = squareform(reference("syllable_dissimilarity_A"))
    counts, heights, index = np.genfromtxt(REFERENCE / "tree_A.csv", delimiter=",", skip_header=1).T
    weighted, average = cluster(condensed, "weighted"), cluster(condensed, "average")
    np.testing.assert_allclose(weighted.tree[:, 2], heights, atol=1e-9)
    np.testing.assert_allclose(weighted.luscinia_index[counts.astype(int) - 1], index, atol=1e-9)
    assert abs(average.tree[:, 2] - heights).max() > 1e-3
    for found in (weighted, average):
        assert (found.count, round(found.silhouette[6], 6)) == (7, 0.638009)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("kind", ["points", "ties", "not a metric"])
def test_the_curve_is_scikit_learns_at_every_cut(linkage, kind):
    rng = np.random.default_rng(5)
    condensed = {
        "points": pdist(rng.normal(size=(45, 3))),
        "ties": pdist(rng.integers(4, size=(45, 2)), "cityblock"),
        "not a metric": rng.random(45 * 22),
    }[kind]
    found = cluster(condensed, linkage)
    for count in range(2, 45):
        types = cut(found.tree, count)
        assert list(dict.fromkeys(types)) == list(range(1, count + 1))
        expected = silhouette_score(squareform(condensed), types, metric="precomputed")
        assert found.silhouette[count - 1] == pytest.approx(expected, abs=1e-12)


def test_the_fewest_exemplars():
    assert cluster(np.array([1.0]), types=2).types.tolist() == [1, 2]
    assert cluster(np.array([1.0, 5, 5]), types=1).types.tolist() == [1, 1, 1]
    assert cluster(np.array([1.0, 5, 5])).types.tolist() == [1, 1, 2]
    with pytest.raises(SongabcError, match="identical"):
        cluster(np.zeros(3))
    with pytest.raises(SongabcError, match="3 exemplars cannot make 4 types"):
        cluster(np.ones(3), types=4)


def test_agreement_is_normalised_by_the_mean_entropy():
    assert agreement(list("aaabbc"), [0, 0, 1, 1, 2, 2]) == pytest.approx(0.520665, abs=1e-6)


@needs_data
def test_hermit_songs_fall_near_their_authors_types(capsys):
    rows, _ = classify(capsys, SHARED_DATA / "long_billed_hermit" / "contours.csv")
    labels, types = [row["own_label"] for row in rows], [row["type"] for row in rows]
    assert agreement(labels, types) > 0.9 > 0.7 > agreement(np.random.default_rng(1).permutation(labels), types)


@needs_data
@pytest.mark.verify
def test_the_curve_of_real_flycatcher_syllables():
    path = SHARED_DATA / "pied_flycatcher" / "syllables.csv"
    condensed = read_measurements(path, parse_settings({"embedding": "pc_"})).values
    found, square = cluster(condensed), squareform(condensed)
    for count in (2, 30, found.count, 9000):
        expected = silhouette_score(square, cut(found.tree, count), metric="precomputed")
        assert found.silhouette[count - 1] == pytest.approx(expected, abs=1e-12)
