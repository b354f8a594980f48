import numpy as np
from scipy import stats

from songabc.inference.kernel import fit_kernel
from songabc.inference.plan import Plan
from songabc.inference.weights import normalise


def test_the_density_is_the_mixture_with_twice_the_weighted_covariance():
    rng = np.random.default_rng(1)
    parents, weights = rng.beta(5, 5, (30, 3)), rng.dirichlet(np.ones(30))
    covariance = 2 * np.cov(parents.T, aweights=weights, bias=True)
    points = rng.random((20, 3))
    expected = sum(
        w * stats.multivariate_normal(p, covariance).pdf(points) for p, w in zip(parents, weights, strict=True)
    )
    np.testing.assert_allclose(fit_kernel(parents, weights, rng).log_density(points), np.log(expected), atol=1e-6)


def test_reweighted_proposals_are_the_prior_even_at_a_bound():
    rng = np.random.default_rng(2)
    parents = np.array([[0.01], [0.02], [0.6]])
    kernel = fit_kernel(parents, np.array([0.3, 0.3, 0.4]), rng)

    def mean_after_weighting(points):
        return normalise(-kernel.log_density(points)) @ points[:, 0]

    points = Plan(kernel, None).propose(100_000, rng).quantiles
    assert abs(mean_after_weighting(points) - 0.5) < 0.004

    # The control keeps the parent and redraws only the noise, as the authors' program does.
    centres, sd = rng.choice(parents[:, 0], 100_000, p=kernel.weights), kernel.cholesky[0, 0]
    kept_parent = stats.truncnorm.rvs(-centres / sd, (1 - centres) / sd, centres, sd, random_state=rng)
    assert abs(mean_after_weighting(kept_parent[:, None]) - 0.5) > 0.01


def test_many_weakly_identified_parameters_come_from_the_prior():
    rng = np.random.default_rng(3)
    parents = rng.random((500, 56))
    parents[:, :3] = rng.normal(0.5, 0.05, (500, 3))
    kernel = fit_kernel(parents, np.full(500, 1 / 500), rng)
    assert np.flatnonzero(kernel.moved).tolist() == [0, 1, 2]
    assert Plan(kernel, None).propose(16, rng)[0].shape == (16, 56)


def test_constant_and_collinear_parameters_do_not_break_the_covariance():
    rng = np.random.default_rng(4)
    line = rng.uniform(0.4, 0.6, 100)
    kernel = fit_kernel(np.column_stack([line, line, np.full(100, 0.3)]), np.full(100, 0.01), rng)
    assert np.isfinite(Plan(kernel, None).propose(100, rng)[1]).all()
