"""The parts of the default fit that need no training, against known answers."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from support import KS_LIMIT, ks_score

from songabc import Prior
from songabc.inference import tuning
from songabc.inference.learned.accepted import Generation, learned_target, nearest
from songabc.inference.learned.blocks import move_in_blocks
from songabc.inference.learned.calibration import calibrate
from songabc.inference.learned.correction import best_power
from songabc.inference.learned.layers import Scaling, initial_layers
from songabc.inference.learned.lessons import LearnedPosterior
from songabc.inference.learned.likelihood import Likelihood, component_outputs
from songabc.inference.learned.regions import fit_region
from songabc.inference.learned.regression import stagewise_ridge
from songabc.inference.learned.sampling import Product, anneal, move_at_once
from songabc.inference.learned.space import Space
from songabc.inference.learned.summaries import Summaries
from songabc.inference.proposals import PriorProposal
from songabc.inference.trials import run_trials
from songabc.inference.validation import agreement
from songabc.inference.weights import normalise, pareto_k, quantile_errors, truncated, weighted_quantile

WIDE = 1e4  # a spread so large that no tail is compressed


def gaussian_likelihood(size, sd=1.0, bias=0.0):
    """Says that each statistic is its parameter plus noise. The first has this `bias` and `sd`."""
    scaling = Scaling(np.zeros(size), np.full(size, WIDE))
    summaries = Summaries(Scaling(scaling.centre[None], scaling.spread[None]))
    first = np.eye(size)[0]
    network = initial_layers(size, component_outputs(size), np.random.default_rng(1))
    trend, whitening = np.vstack([np.eye(size), first * bias / WIDE]), np.diag(WIDE / (1 + first * (sd - 1)))
    return Likelihood(summaries, scaling, trend, whitening, network)


@pytest.mark.parametrize("size", [2, 30])
@pytest.mark.parametrize(
    ("fault", "found"),
    [({}, (False, False)), ({"sd": 0.55}, (True, False)), ({"bias": 0.9}, (True, False)), ({"sd": 2.5}, (False, True))],
    ids=str,
)
def test_a_wrong_likelihood_is_caught_and_a_right_one_passes(size, fault, found):
    rng = np.random.default_rng(1)
    parameters = rng.normal(0, 1 + np.eye(size)[0] * (fault.get("sd", 1) - 1), (600, size))  # its own posterior
    statistics = rng.normal(parameters)[:, None]
    check = calibrate(gaussian_likelihood(size, **fault), np.zeros((1, size)), statistics, parameters, rng)
    assert (check.is_wrong, check.is_wide and not check.is_wrong) == found


@pytest.mark.parametrize(("fault", "found"), [({}, ""), ({"sd": 0.5}, "too narrow"), ({"bias": 1}, "biased")], ids=str)
def test_trials_can_fail(fault, found):
    rng, space = np.random.default_rng(1), Space([Prior("uniform", (-9, 9))], [False])
    quantiles = rng.random((100, 1))
    posterior = LearnedPosterior(gaussian_likelihood(1, **fault), None, None, np.zeros((1, 1)))
    assert run_trials(posterior, space, quantiles, rng.normal(space.values(quantiles))[:, None], rng).faults == [found]


def test_a_sampler_that_disagrees_with_rejection_is_caught():
    rng = np.random.default_rng(1)
    quantiles, accepted = rng.random((1000, 1)), rng.beta(2, 1, (500, 1))
    right, wrong = (agreement(quantiles, normalise(power * np.log(quantiles[:, 0])), accepted) for power in (1, 0))
    assert right.gaps[0] < right.limit and wrong.gaps[0] > wrong.limit


def test_annealing_finds_two_narrow_modes_in_their_proportions():
    def density(quantiles):
        return np.logaddexp(*(stats.norm.logpdf(quantiles, at, 0.002).sum(axis=1) + at for at in (0.1, 0.9)))

    rng, prior = np.random.default_rng(1), PriorProposal(2)
    walkers = anneal(
        prior.draw(4000, rng), prior.log_density, density, partial(move_at_once, jumps=prior, rng=rng), 8, rng
    )
    upper = walkers[:, 0] > 0.5
    assert upper.mean() == pytest.approx(1 / (1 + np.exp(-0.8)), abs=0.08)
    np.testing.assert_allclose(walkers[upper].std(axis=0), 0.002, rtol=0.08)


def test_many_populations_are_sampled_as_widely_as_they_should_be():
    """Each one's own parameter lies on a thin curve in the shared one, and the whole tilts the first of them."""
    homes, prior, rng = np.arange(-1, 40), PriorProposal(41), np.random.default_rng(1)

    def curve(quantiles):
        return (shared := stats.norm.ppf(quantiles[:, 0])) + shared**2 / 4

    def each(quantiles):
        own = stats.norm.ppf(quantiles[:, 1:])
        return stats.norm.logpdf(own, curve(quantiles)[:, None], 0.2) - stats.norm.logpdf(own)

    density = Product(lambda quantiles: (stats.norm.ppf(quantiles[:, 1]) - curve(quantiles)) / 0.2, each)

    def sampled(move):
        shared = rng.normal(0.5, 0.5, (2000, 1))
        start = stats.norm.cdf(np.hstack([shared, rng.normal(shared + shared**2 / 4, 0.2, (2000, 40))]))
        for _ in range(4):
            start = move(start, density, 18)
        return stats.norm.ppf(start[:, 0]), (stats.norm.ppf(start[:, 1:]) - curve(start)[:, None]) / 0.2

    shared, own = sampled(partial(move_in_blocks, homes=homes, rng=rng))
    np.testing.assert_allclose([shared.mean(), shared.std(), *own.std(axis=0)], [0, *[1] * 41], atol=0.08)
    np.testing.assert_allclose(own.mean(axis=0), np.eye(40)[0], atol=0.08)
    assert sampled(partial(move_at_once, jumps=prior, rng=rng))[0].std() < 0.7  # control


def test_the_accepted_particles_of_all_generations_are_the_abc_posterior():
    rng = np.random.default_rng(1)
    misplaced = fit_region(rng.normal(0.53, 0.03, (500, 1)), np.full(500, 1 / 500), 1, rng).proposal
    drawn = [(proposal, proposal.draw(10_000, rng)) for proposal in (PriorProposal(1), misplaced)]
    history = [Generation(proposal, at, rng.normal(at, 0.05)[:, None, None]) for proposal, at in drawn]
    target = learned_target(gaussian_likelihood(1).summaries, np.array([[WIDE]]), np.array([[0.5]]))
    rows, distances, log_weights = nearest(history, target, None, 600)
    values, exact = np.concatenate([at[:, 0] for _, at in drawn])[rows], stats.norm(0.5, 0.05).cdf
    assert distances.max() < 0.01
    assert ks_score(values, normalise(log_weights), exact) < KS_LIMIT < ks_score(values, normalise(0 * values), exact)


def test_a_large_useless_block_adds_no_noise_and_is_not_overfitted():
    rng = np.random.default_rng(1)
    useless, useful = rng.normal(size=(600, 300)), rng.normal(size=(600, 2))
    signal = (useful - useful.mean(axis=0)) @ [[1.0], [-1.0]]
    noise = rng.normal(size=signal.shape)
    slopes, estimates = stagewise_ridge([useless, useful], signal + noise, np.arange(600) % tuning.MEMBERS)
    np.testing.assert_allclose(slopes[300:302, 0], [1, -1], atol=0.1)
    assert (estimates - signal).std() < 0.15 and abs(np.corrcoef((estimates - signal).T, noise.T)[0, 1]) < 0.15


@pytest.mark.parametrize("seed", range(20))
def test_truncation_bounds_any_weights_and_leaves_the_rest_in_proportion(seed):
    rng = np.random.default_rng(seed)
    weights = normalise(rng.uniform(0, 6) * rng.normal(size=rng.integers(2, 500)))
    bounded = truncated(weights)
    assert bounded.sum() == pytest.approx(1)
    assert bounded.max() == pytest.approx(min(weights.max(), len(weights) ** -0.5))
    assert np.ptp(np.append((bounded / weights)[bounded < bounded.max()], (bounded / weights).max())) < 1e-6


@pytest.mark.parametrize("shape", [0.3, 0.9])
def test_pareto_k(shape):
    weights = stats.genpareto.rvs(shape, size=20_000, random_state=1)
    assert pareto_k(weights / weights.sum()) == pytest.approx(shape, abs=0.2)


def test_monte_carlo_errors_are_the_spread_over_seeds():
    rng, levels = np.random.default_rng(1), [0.5, 0.975]
    samples = [(rng.normal(size=1000), normalise(rng.normal(0, 0.7, 1000))) for _ in range(300)]
    spread = np.std([weighted_quantile(*sample, levels) for sample in samples], axis=0)
    np.testing.assert_allclose(np.mean([quantile_errors(*sample, levels) for sample in samples], axis=0), spread, 0.25)


@pytest.mark.parametrize(("sd", "power"), [(1.0, 1), (0.7, 0.49), (2.0, 1)])
def test_a_likelihood_that_is_too_sure_is_tempered_to_the_right_width(sd, power):
    rng, space = np.random.default_rng(1), Space([Prior("scipy.norm", (0, 2))], [False])
    quantiles, steps = rng.random((1000, 1)), rng.normal(0, 0.5, (500, 1))
    statistics, source = rng.normal(space.values(quantiles))[:, None], PriorProposal(1).log_density
    found = best_power(gaussian_likelihood(1, sd), statistics, quantiles, source, space.values, steps, rng)
    assert found == pytest.approx(power, rel=0.12)
