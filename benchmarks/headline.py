"""CPU per effective sample of a finished guided fit of `conformity`, beside estimates for the paper's sampler.

The fit's own simulations, previews included, are pooled into one importance sample of the prior. That gives the
population of each of the paper's generations, the acceptance rate of its kernel, and its last effective sample.
Simulations from those kernels are then timed over a short horizon: ours, and a peer's (see regimes.py).
"""

import argparse
import contextlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import regimes
from scipy.spatial.distance import cdist

import songabc
from songabc.inference.endings import draw_combinations
from songabc.inference.kernel import fit_kernel
from songabc.inference.plan import Plan
from songabc.inference.priors import natural_values
from songabc.inference.proposals import PriorProposal, inside_prior
from songabc.store import requests, simulations
from songabc.store.layout import Layout

PAPER_THRESHOLDS = (20, 16, 13, 11, 9, 8, 7, 6, 5, 4, 3, 2)
TIMED_YEARS = 200
DRAWS = 50_000


def simulated_density(plan, quantiles, rng):
    """The density over the prior with which a guided plan starts simulations."""

    def chance(points):
        log_proposal = plan.proposal.log_density(points)
        return plan.screen.chance(points, plan.screen.log_acceptance(points, log_proposal), log_proposal)

    density = np.exp(plan.proposal.log_density(quantiles))
    return density * chance(quantiles) / chance(plan.proposal.draw(DRAWS, rng)).mean() if plan.screen else density


def pooled_simulations(layout, rng):
    """Quantiles, the distances of each one's endings, and weights that sum to 1 in expectation (balance heuristic)."""
    attempts = [np.concatenate(list(simulations.read_attempts(path))) for path in layout.generations()]
    pooled = np.concatenate(attempts)
    density = sum(
        len(made) * simulated_density(requests.read_request(path).plan, pooled["quantiles"], rng)
        for path, made in zip(layout.generations(), attempts, strict=True)
    )
    target, _ = requests.read_projection(layout.projection)
    offsets = target.combined_offsets(pooled["endings"], draw_combinations(pooled["endings"], 200, rng))
    return pooled["quantiles"], np.linalg.norm(offsets, axis=2), 1 / density


def paper_generations(quantiles, distances, weights, rng):
    """Per threshold: the proposal, simulations per particle, and effective samples per particle."""
    masses = [weights * (distances < threshold).mean(axis=1) for threshold in PAPER_THRESHOLDS]
    yield PriorProposal(quantiles.shape[1]), 1 / masses[0].sum(), 1.0
    for previous, mass in pairwise(masses):
        parents, hits = previous > 0, mass > 0
        kernel = fit_kernel(quantiles[parents], previous[parents] / previous.sum(), rng)
        whitening = np.linalg.inv(kernel.cholesky).T
        squared = cdist(quantiles[hits][:, kernel.moved] @ whitening, kernel.parents @ whitening, "sqeuclidean")
        others = squared > 0  # a simulation cannot be its own parent
        scale = np.prod(np.diag(kernel.cholesky) * np.sqrt(2 * np.pi)) * inside_prior(kernel.draw(DRAWS, rng)).mean()
        density = (np.exp(-squared / 2) * others) @ kernel.weights / (others @ kernel.weights) / scale
        acceptance = mass[hits] @ density
        yield kernel, 1 / acceptance, mass.sum() ** 2 / (mass[hits] / density).sum() / acceptance


def seconds_per_simulation(header, proposals, shares, timers, count, rng):
    """Per timer. One population of each drawn simulation is timed, and scaled to them all and to the full horizon."""
    seconds = []
    for number, chosen in enumerate(rng.choice(len(proposals), count, p=shares)):
        values = natural_values(header.priors, Plan(proposals[chosen], None).propose(1, rng).quantiles)[0]
        drawn = dict(zip(header.priors, values.tolist(), strict=True))
        size = drawn[f"population_size[{header.populations[number % len(header.populations)]}]"]
        shared = {name: value for name, value in drawn.items() if "[" not in name}
        parameters = regimes.PUBLISHED | shared | {"population_size": size}
        regime = regimes.Regime("paper", "conformity", regimes.SPARROWS, parameters, TIMED_YEARS)
        seconds.append(regimes.measure(regime, timers, repeats=1))
    warm = np.mean(seconds[3:], axis=0)
    return warm * len(header.populations) * header.identity["settings"]["years"] / TIMED_YEARS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--timed", type=int, default=200)
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    results = songabc.load(arguments.output)
    guided = results.posterior.cpu_seconds / results.ess
    print(f"guided, measured: {results.posterior.cpu_seconds:.0f} CPU s, ESS {results.ess:.0f}, {guided:.1f} s each")

    proposals, costs, shares = zip(
        *paper_generations(*pooled_simulations(Layout(arguments.output), rng), rng), strict=True
    )
    per_sample = sum(costs) / shares[-1]
    print(f"paper, estimated: {sum(costs):.0f} simulations per particle, {per_sample:.0f} per effective sample")
    with contextlib.ExitStack() as stack:
        timers = [regimes.time_vector] + (
            [stack.enter_context(regimes.peer_timer(arguments.peer))] if arguments.peer else []
        )
        header, spent = results.posterior.header, np.divide(costs, sum(costs))
        seconds = seconds_per_simulation(header, proposals, spent, timers, arguments.timed, rng)
    for name, each in zip(("our simulator", "the peer"), seconds, strict=False):
        cost = per_sample * each
        print(f"  with {name}: {each:.2f} s a simulation, {cost:.0f} s per effective sample, {cost / guided:.0f} times")


if __name__ == "__main__":
    main()
