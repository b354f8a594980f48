"""Trying a simulator: that its noise follows its key, and that it is still the one that made the stored results."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from songabc.arrays import Floats, Records
from songabc.batches.attempts import Task
from songabc.batches.isolation import Isolation
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator, keys_of
from songabc.inference.plan import Given
from songabc.inference.priors import natural_values
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import read_header
from songabc.store.posterior import read_posterior
from songabc.store.requests import Request, given_request
from songabc.store.simulations import read_first_attempts, read_summaries
from songabc.study import Study

DRAWS = 2000  # from the prior, of which a constraint may rule out most
REPEATS = 30  # so that counts which often tie are not taken for a lack of noise
REPLAYS = 50  # from each file, as far as REPLAY_SECONDS allow
REPLAY_SECONDS = 0.25
ROUNDING = 1e-6


def check_simulator(isolation: Isolation) -> None:
    config = isolation.study.config
    is_users = isolation.study.simulator.is_users_code or config.command
    if config.check_simulator and is_users and not config.deterministic:
        _check_noise(isolation)
    check_replays(isolation)


def _check_noise(isolation: Isolation) -> None:
    """The second key gets a fresh process, so that a generator seeded on loading shows too."""
    study = isolation.study
    quantiles = generator(study.config.seed, Purpose.TRIAL).random((DRAWS, len(study.free_parameters)))
    parameters, slots = natural_values(study.priors, quantiles), np.arange(DRAWS)
    header = study.plain_header
    first, second = (
        given_request(header, Given("", "", parameters, keys_of(Purpose.TRIAL, slots, key))) for key in (1, 2)
    )
    with closing(Isolation(study)) as other:
        simulate, simulate_again, repeats = _simulating(isolation, first), _simulating(other, second), 0
        for slot in range(DRAWS):
            statistics, again = simulate(slot), simulate_again(slot)
            if not np.array_equal(statistics, again, equal_nan=True):
                return
            repeats += bool(np.isfinite(statistics).all())
            if repeats == REPEATS:
                break
    if repeats:
        raise SongabcError(
            f"The simulator gave the same statistics for two different seeds, at each of {repeats} parameter sets. "
            "If it sets a seed of its own, the posterior would be falsely narrow: remove that, and draw from `rng` "
            "(or, in a command, seed from {seed}). If it is meant to have no randomness, set `deterministic: true`."
        )


def check_replays(isolation: Isolation) -> None:
    study = isolation.study
    for request, records in _stored_simulations(study) if study.config.check_simulator else ():
        simulate, deadline = _simulating(isolation, request), None
        stored = records["statistics"]
        for slot, statistics in enumerate(stored):
            replayed = simulate(slot)
            if not _agree(replayed, statistics):
                if any(not _agree(replayed, simulate(slot)) for _ in range(REPEATS if _are_counts(stored) else 1)):
                    return logging.getLogger(__name__).warning(
                        "The simulator does not repeat itself for one seed, so a change to it cannot be detected."
                    )
                parameters = dict(zip(study.priors, records["parameters"][slot].tolist(), strict=True))
                raise SongabcError(
                    f"{study.layout.root} holds results of another simulator. Nothing has been changed.\n"
                    f"  At {parameters}, it gave {_brief(statistics)}, and now gives {_brief(replayed)}.\n"
                    "Its code, a file that it reads or a library has changed. Undo the change to continue that run, "
                    "or set another `output` to start a new one."
                )
            deadline = deadline or time.monotonic() + REPLAY_SECONDS
            if time.monotonic() > deadline:
                break


def _stored_simulations(study: Study) -> Iterator[tuple[Request, Records]]:
    """From the first and the last generation of full simulations, or else from the posterior."""
    layout, sources = study.layout, []
    full = [
        summary.generation
        for summary in read_summaries(layout)
        if summary.finished or read_header(layout.generation(summary.generation)).times
    ]
    for number in sorted({*full[:1], *full[-1:]}):
        records = read_first_attempts(layout.generation(number), 20 * REPLAYS)
        keys = keys_of(Purpose.SIMULATION, records["slot"], number, records["attempt"])
        sources.append((read_header(layout.generation(number)), records, keys))
    if is_intact(layout.posterior) and not sources:
        posterior = read_posterior(layout.posterior)
        # The accepted particles of the default method come from endings or histories, which `simulate` need not repeat.
        is_plain = study.simulator.endings == 1 and not study.simulator.times
        particles = posterior.particles if posterior.is_learned else posterior.accepted
        if particles and (posterior.is_learned or not posterior.verdict or is_plain):
            sources.append((posterior.header, particles.records, posterior.keys(particles)))
    for header, records, keys in sources:
        rows = np.flatnonzero(np.isfinite(records["statistics"]).all(axis=(1, 2)))[:REPLAYS]
        endings = records["chosen_ending"][rows] if header.endings > 1 else None
        endings = records["stops"][rows] if header.times else endings
        yield (
            given_request(header, Given("", "", records["parameters"][rows], keys[rows], None, endings)),
            records[rows],
        )


def _simulating(isolation: Isolation, request: Request) -> Callable[[int], Floats]:
    work = isolation.worker(request)

    def simulate(slot: int) -> Floats:
        report = work(Task([Lease(slot, range(1))], seconds=0))
        if report.error:
            raise SongabcError(report.error)
        return np.asarray(report.records["statistics"][0])

    return simulate


def _agree(replayed: Floats, stored: Floats) -> bool:
    return bool(np.allclose(replayed, stored, rtol=ROUNDING, atol=0, equal_nan=True))


def _are_counts(statistics: Floats) -> bool:
    """Whether two unrelated simulations may well tie."""
    return len(np.unique(statistics, axis=0)) < len(statistics) or bool((statistics == statistics.round()).all())


def _brief(statistics: Floats) -> str:
    return np.array2string(statistics.ravel(), threshold=12, max_line_width=1000)
