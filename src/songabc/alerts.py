"""Whatever should stop a reader from trusting a result. The report, `inspect` and `songabc.fit` all show these."""

from collections.abc import Iterator

import numpy as np

from songabc.inference.diagnostics import EDGE, PredictiveCheck, predictive_check, weight_at_bounds
from songabc.inference.weights import particle_weights
from songabc.sections import Alert
from songabc.store.posterior import Posterior
from songabc.tables.writing import listed, rounded

SMALL_SAMPLE = 100
PILED = 0.25  # five times what the prior puts at a bound
HEAVY_TAIL, HEAVY_PARTICLE = 0.7, 0.02  # Pareto k, and one particle's weight


def alerts(posterior: Posterior, check: PredictiveCheck | None = None) -> Iterator[Alert]:
    """Without a `check`, the data are compared with the particles' own simulations."""
    particles, verdict = posterior.particles, posterior.verdict
    check = check or predictive_check(*particles.simulated, posterior.observed)
    if (misfits := _misfits(posterior, check)) or (verdict and verdict.is_misfit):
        yield Alert(
            "The model does not reproduce the data",
            f"The data lie outside what the fitted model produces{f', in {listed(misfits)}' if misfits else ''}. The "
            "estimates describe the nearest that the model can come, and their intervals do not allow for the misfit.",
            is_misfit=True,
        )
    yield from _shortfalls(posterior)
    more = "a larger `max_simulations`" if verdict and not verdict.is_learned else "more particles"
    if posterior.ess < SMALL_SAMPLE * (1 - 1e-9):
        yield Alert(
            "The effective sample is small",
            f"The {len(particles.weights)} weighted particles are worth {int(posterior.ess + 1e-6)} independent draws, "
            f"so the ends of the intervals will move with the seed. Run again with {more}.",
        )
    heaviest = particle_weights(particles.records).max()
    if heaviest > 2 * particles.weights.max() or (heaviest > HEAVY_PARTICLE and posterior.pareto_k > HEAVY_TAIL):
        yield Alert(
            "The weights have a heavy tail",
            f"Their Pareto k is {posterior.pareto_k:.2f}, and one particle had {heaviest:.0%} of the weight before any "
            f"truncation. Part of the posterior was seldom proposed, and may be understated. Try {more}.",
        )
    if piles := list(_piles(posterior)):
        yield Alert(
            "A posterior is piled on a bound of its prior",
            f"Much of the weight lies in the outermost {EDGE:.0%} of the prior for {listed(piles)}. The best value "
            "may lie beyond it. Widen that prior if such values make sense, and otherwise report a limit.",
        )
    if count := posterior.result.timed_out:
        yield Alert(
            "Slow simulations were rejected",
            f"{count} in the last generation ran past their time limit, which biases the posterior against them.",
        )


def _shortfalls(posterior: Posterior) -> Iterator[Alert]:
    finish, verdict = posterior.finish, posterior.verdict
    if not verdict and not finish.reached:
        yield Alert("The threshold was not reached", f"{finish.message} A larger threshold gives wider intervals.")
    if verdict and not verdict.is_learned:
        yield Alert("The intervals are blurred", f"{finish.message} The data may say more than these intervals do.")
    if verdict and verdict.more_simulations:
        moved = f"The last generation still moved the posterior by {verdict.change:.2f} sd. " if verdict.change else ""
        yield Alert(
            "The budget limits the intervals, not the data",
            f"{moved}More than these {posterior.simulations:,} simulations would change the answer. Try "
            f"`max_simulations: {verdict.more_simulations}`, a rough estimate; the run then carries on.",
        )


def _misfits(posterior: Posterior, check: PredictiveCheck) -> list[str]:
    header = posterior.header
    cells = sorted(map(tuple, np.argwhere(check.misfit)), key=lambda cell: -abs(check.score[cell]))
    places = [f" of {name}" for name in header.populations] if len(header.populations) > 1 else [""]
    named = [
        f"{header.statistics[at]}{places[home]} (too {'high' if check.score[home, at] > 0 else 'low'})"
        for home, at in cells
    ]
    return named + [
        f"the combination of all statistics{places[home]}"
        for home in np.flatnonzero(check.joint_misfit & ~check.misfit.any(axis=1))
    ]


def _piles(posterior: Posterior) -> Iterator[str]:
    priors, particles = posterior.header.priors, posterior.particles
    names = posterior.header.coordinates["free_parameter"]
    for name, shares in zip(names, weight_at_bounds(particles.records["quantiles"], particles.weights).T, strict=True):
        for side, bound, share in zip(("lower", "upper"), priors[name].support, shares, strict=True):
            if share > PILED:
                place = f"{side} bound of {rounded(bound)}" if np.isfinite(bound) else f"{side} tail"
                yield f"{name} ({share:.0%} at its {place})"
