"""The dissimilarities, against Luscinia's and against the plain twin."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from syllable_checks import CONTOURS, cheapest_path, plain_matrix, reference, syllable_matrix

from songabc.errors import SongabcError
from songabc.syllables import pairs as pairs_module
from songabc.syllables.pairs import Pairs
from songabc.syllables.points import Contours, bounds, frequency_change, to_points
from songabc.syllables.settings import Comparison, Settings
from songabc.syllables.tables.measurements import read_measurements

OTHER = Comparison(time_mix=0.5, offsets=(1,), warp_limit=0.1, amplitude_weighting=False)


@pytest.fixture(scope="module")
def contours():
    return read_measurements(CONTOURS, Settings()).values


def random_contours(seed, repeats=(1, 3, 2, 1, 4)):
    """The first two syllables are a single frame each."""
    rng = np.random.default_rng(seed)
    elements = np.append([1, 1], rng.integers(1, 4, sum(repeats) - 2))
    frames = np.append([1, 1], rng.integers(1, 8, elements.sum() - 2))
    time, log_frequency, vibrato, attenuation = rng.uniform(0.3, 3, (4, frames.sum()))
    return Contours(
        time.cumsum(), np.exp(log_frequency), None, vibrato, attenuation, frames, elements, np.array(repeats)
    )


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 1e-5)])
def test_luscinias_matrices_are_matched(contours, precision, tolerance):
    for name, settings in (("A", Comparison()), ("B", OTHER)):
        found = syllable_matrix(contours, replace(settings, precision=precision))
        assert abs(found - reference(f"syllable_dissimilarity_{name}")).max() < tolerance
    pairs = Pairs(contours, Comparison(precision=precision))
    found = squareform(pairs.between_exemplars(pairs.compare_all(1)))
    assert abs(found - reference("exemplar_dissimilarity_A")).max() < tolerance
    unweighted = syllable_matrix(contours, Comparison(precision=precision, amplitude_weighting=False))
    assert abs(unweighted - reference("syllable_dissimilarity_A")).max() > 1e-3


def test_pooled_sds(contours):
    assert to_points(contours, Comparison()).sds == pytest.approx([12.796038, 0.216355, 1.066280, 1.635239], abs=1e-6)


@pytest.mark.parametrize(
    ("seed", "changes"),
    [
        (0, {}),
        (1, {"min_points": 2, "compression": 0.6}),
        (2, {"warp_limit": 0.3, "time_mix": 0.2}),
        (3, {"time_weight": 0}),
    ],
)
def test_the_kernel_agrees_with_its_twin(seed, changes):
    contours, settings = random_contours(seed), Comparison(**{"precision": "double", "min_points": 4} | changes)
    np.testing.assert_allclose(syllable_matrix(contours, settings), plain_matrix(contours, settings), atol=1e-9)


def test_repeats_are_aligned_and_unlike_element_counts_cost():
    contours = random_contours(7)
    matrix, pairs = syllable_matrix(contours, Comparison()), Pairs(contours, Comparison())
    matrix += 0.2 * squareform(matrix).mean() * np.not_equal.outer(contours.elements, contours.elements)
    edges, expected = bounds(contours.repeats), []
    for first, second in combinations(range(len(contours.repeats)), 2):
        block = matrix[edges[first] : edges[first + 1], edges[second] : edges[second + 1]]
        expected.append(sum(block[cell] for cell in cheapest_path(block)) / max(block.shape))
    assert pairs.between_exemplars(pairs.compare_all(1)) == pytest.approx(expected)


def test_parts_and_threads_change_nothing(contours, monkeypatch):
    whole = syllable_matrix(contours, Comparison())
    monkeypatch.setattr(pairs_module, "CELLS_PER_PART", 1000)
    assert len(Pairs(contours, Comparison()).parts) == 4
    np.testing.assert_array_equal(syllable_matrix(contours, Comparison(), threads=3), whole)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_copies_of_a_contour_do_not_differ(precision):
    shapes = np.random.default_rng(3).uniform(2000, 8000, (3, 10))[[0, 1, 0, 2]].ravel()
    ones = np.ones(4, int)
    contours = Contours(np.arange(40.0), shapes, None, None, None, 10 * ones, ones, ones)
    matrix = syllable_matrix(contours, Comparison(precision=precision))
    assert matrix[0, 2] == 0 < matrix[0, 1]


def test_frequency_change_is_derived_within_elements():
    time, frames = np.array([0, 1, 3, 10, 20, 22.0]), np.array([3, 1, 2])
    frequency, given = np.exp([0, 0.1, 0.3, 5, 1, 0.5]), np.array([np.nan, 7, *[np.nan] * 4])
    contours = Contours(time, frequency, given, None, None, frames, np.array([3]), np.array([1]))
    assert frequency_change(contours) == pytest.approx([0.1, 7, 0.1, 0, -0.25, -0.25])


def test_impossible_settings_are_refused(contours):
    with pytest.raises(SongabcError, match="leaves no way to align"):
        syllable_matrix(contours, Comparison(warp_limit=0))
    with pytest.raises(SongabcError, match="No measure that has a weight varies"):
        Pairs(replace(contours, vibrato=None), Comparison(time_weight=0, frequency_weight=0, change_weight=0))
