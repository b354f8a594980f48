"""What a study will cost, from a few timed simulations."""

import math
import time

import numpy as np

from songabc.batches.attempts import Task
from songabc.batches.isolation import Isolation
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.plan import Plan
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import PILOT, Order
from songabc.inference.tuning import MANY_ENDINGS
from songabc.run.planning import observed_statistics
from songabc.store.requests import Request

TIMING_SECONDS = 15
MAX_TIMED = 200
# What runs of the song models and of benchmark tasks have needed. The acceptance rate is unknown beforehand.
SIMULATIONS_PER_PARTICLE = {"guided": (5, 30), "guided with endings": (1, 10), "paper": (50, 300)}
SCOUTING_GENERATIONS = 7
FEWEST_GENERATIONS, LEARNING_SECONDS = 5, (10, 60)  # of a default fit
RANK_MINUTES = 30  # of work for each rank in the longest generation, so that queueing counts for little
RANKS_PER_BATCH = 16


def time_simulations(isolation: Isolation, previews: bool, seconds: float) -> float:
    """Mean wall seconds of a simulation from the prior."""
    study = isolation.study
    order = Order(PILOT, np.inf, MAX_TIMED, attempt_limit=1, scouting=True, previews=previews)
    from_prior = Plan(PriorProposal(len(study.free_parameters)), None)
    work = isolation.worker(Request(study.header_for(order), order, from_prior))
    times: list[float] = []
    finite, deadline = False, time.monotonic() + seconds
    while len(times) < MAX_TIMED and (len(times) < 3 or time.monotonic() < deadline):
        report = work(Task([Lease(len(times), range(1))], seconds=0))
        if report.error:
            raise SongabcError(report.error)
        times.append(report.seconds)
        finite = finite or not np.isposinf(report.records["distance"][0])
    if not finite:
        raise SongabcError(f"All {len(times)} trial simulations returned NaN or infinity.")
    return float(np.mean(times[1:]))  # the first may have compiled or loaded something


def describe_estimate(isolation: Isolation) -> str:
    study = isolation.study
    observed_statistics(study)
    goal = study.goal
    has_previews = goal.previews and not study.is_learned
    preview = time_simulations(isolation, True, TIMING_SECONDS / 5) if has_previews else None
    full = time_simulations(isolation, False, TIMING_SECONDS)
    scouts = SCOUTING_GENERATIONS * goal.scouts
    learning = scouts * (preview or full) + study.pilot_size * (full if study.learns_projection else preview or full)
    sampler = (
        "guided with endings"
        if study.is_guided and study.simulator.endings >= MANY_ENDINGS
        else study.config.sampler or "guided"
    )
    low, high = (learning + goal.particles * each * full for each in SIMULATIONS_PER_PARTICLE[sampler])
    if goal.max_simulations:
        high = min(high, goal.max_simulations * full) if goal.epsilon else goal.max_simulations * full
        low = min(low, high)
    if study.is_learned:
        fewest, most = min(FEWEST_GENERATIONS * study.effort.generation, study.effort.budget), study.effort.budget
        low, high = fewest * full + LEARNING_SECONDS[0], most * full + LEARNING_SECONDS[1]

    longest_generation = high / 2
    cores = max(1, min(math.ceil(longest_generation / 60 / RANK_MINUTES), goal.particles // 4))
    ranks = min(cores, RANKS_PER_BATCH)
    batches = math.ceil(cores / ranks)
    minutes = 10 * math.ceil((2 * longest_generation / (batches * ranks) + 10 * full + 300) / 600)
    return (
        f"The study is valid. A simulation from the prior takes about {full:.2g} s"
        + (f", and its preview {preview:.2g} s.\n" if preview else ".\n")
        + f"Expect roughly {low / 3600:.2g} to {high / 3600:.2g} core-hours"
        + (".\n" if study.is_learned else "; a threshold near the noise costs more.\n")
        + f"On a cluster, try `batches: {batches}` and `ranks: {ranks}`, with a time limit of `runtime: {minutes}` "
        "minutes in the profile."
    )
