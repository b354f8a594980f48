import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from songabc.errors import SongabcError
from songabc.inference.pls import fit_pls
from songabc.inference.projection import identity_projection
from songabc.models.culture.defaults import published_projection


def pilot(informative, seed=0):
    """Eight statistics that mix `informative` of four parameters, with noise."""
    rng = np.random.default_rng(seed)
    parameters = rng.random((1500, 4))
    mixing = np.linalg.qr(rng.normal(size=(8, informative)))[0].T
    return (
        parameters[:, :informative] @ mixing + rng.normal(0, 0.02, (1500, 8)),
        parameters,
        np.arange(1500) // 3,
    )


@pytest.mark.parametrize("informative", [1, 2, 3])
def test_cross_validation_finds_the_number_of_components(informative):
    assert fit_pls(*pilot(informative)).loadings.shape == (8, informative)


def test_the_loadings_are_scikit_learns_weights():
    statistics, parameters, simulation = pilot(3)
    expected = PLSRegression(3).fit(statistics, parameters).x_weights_
    np.testing.assert_allclose(fit_pls(statistics, parameters, simulation).loadings, expected, atol=1e-6)


def test_units_and_constant_statistics_change_no_distance():
    statistics, *rest = pilot(2)
    altered = np.column_stack([statistics * np.geomspace(1e-9, 1e9, 8), np.full(len(statistics), 0.1)])
    distances = [fit_pls(table, *rest).distances(table[:, None], table[:1]) for table in (statistics, altered)]
    np.testing.assert_allclose(*distances, rtol=1e-6)


def test_collinear_statistics_are_no_obstacle():
    statistics, *rest = pilot(2)
    assert np.isfinite(fit_pls(statistics[:, [0, 0, 0, 1]], *rest).loadings).all()


def test_statistics_that_never_vary_are_refused():
    statistics, *rest = pilot(2)
    with pytest.raises(SongabcError, match="No statistic varied"):
        fit_pls(np.ones_like(statistics), *rest)


def test_populations_are_summed_before_the_norm():
    simulated = np.array([[[3.0, 1], [0, 3]], [[2, 0], [-2, 0]], [[np.nan, 0], [0, 0]]])
    assert identity_projection(2).distances(simulated, np.zeros((2, 2))).tolist() == [5, 0, np.inf]


def test_the_published_projection():
    projection = published_projection()
    one_sd_more_singletons = (projection.mean + projection.sd * np.eye(13)[0])[None]
    offsets = projection.offsets(one_sd_more_singletons, projection.mean[None])
    np.testing.assert_allclose(offsets[[0, 1, 5]], [0.4037858363, -0.1804684317, -0.0241268601])
