"""What a study will cost, from a few timed simulations."""

import math

import numpy as np

from songabc.batches.attempts import Report, Task
from songabc.batches.isolation import Isolation
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.learned.rations import stage_of, whole_work
from songabc.inference.plan import Plan
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import PILOT, Order
from songabc.inference.tuning import MANY_ENDINGS
from songabc.run.planning import observed_statistics
from songabc.store.requests import Request
from songabc.study import Study

TIMING_SECONDS = 15
MAX_TIMED = 200
# What runs of the song models and of benchmark tasks have needed. The acceptance rate is unknown beforehand.
SIMULATIONS_PER_PARTICLE = {"guided": (5, 30), "guided with endings": (1, 10), "paper": (50, 300)}
SCOUTING_GENERATIONS = 7
FEWEST_GENERATIONS, LEARNING_SECONDS = 5, (10, 60)  # of a default fit
HISTORY_SECONDS, TIMED_SHORTENING = 1.5, 1.2
HISTORY_LEARNING, REPORT_FACTOR = 50, 1.05  # seconds for one population; what replays add to the simulations
RANK_MINUTES = 30  # of work for each rank in the longest generation, so that queueing counts for little
RANKS_PER_BATCH = 16


def time_simulations(isolation: Isolation, previews: bool, seconds: float) -> float:
    """Mean wall seconds of a simulation from the prior."""
    order = Order(PILOT, np.inf, MAX_TIMED, attempt_limit=1, scouting=True, previews=previews)
    return float(np.mean([report.seconds for report in _timed(isolation, order, seconds)[1:]]))


def _timed(isolation: Isolation, order: Order, seconds: float) -> list[Report]:
    """Of one simulation each. The first may have compiled or loaded something."""
    study = isolation.study
    from_prior = Plan(PriorProposal(len(study.free_parameters)), None)
    work = isolation.worker(Request(study.header_for(order), order, from_prior))
    reports: list[Report] = []
    while len(reports) < MAX_TIMED and (len(reports) < 3 or sum(each.seconds for each in reports[1:]) < seconds):
        reports.append(work(Task([Lease(len(reports), range(1))], seconds=0)))
        if error := reports[-1].error:
            raise SongabcError(error)
    if all(np.isposinf(report.records["distance"][0]) for report in reports):
        raise SongabcError(f"All {len(reports)} trial simulations returned NaN or infinity.")
    return reports


def time_histories(isolation: Isolation) -> tuple[float, float]:
    """Seconds of a full simulation from the prior, and of a fit's. Short runs tell what a unit of `cost` takes."""
    study = isolation.study
    order = Order(PILOT, np.inf, MAX_TIMED, 1, scouting=True, learned=True, shortening=TIMED_SHORTENING)
    reports = _timed(isolation, order, HISTORY_SECONDS)[1:]
    records, times = np.concatenate([report.records for report in reports]), np.array(study.simulator.times)
    costs = study.costs(records["quantiles"])
    rate = sum(report.seconds for report in reports) / (costs @ times[records["stops"]].mean(axis=1) / times[-1])
    from_prior = np.random.default_rng(0).random((MAX_TIMED, len(study.free_parameters)))
    costs = study.costs(from_prior)
    usual, budget, populations = float(costs.mean()), study.model.budget, len(study.model.populations)

    def whole(cost: float) -> float:
        return cost * min(whole_work(budget and budget / cost, populations), study.config.max_simulations or np.inf)

    # Later proposals leave the prior's costly tail.
    pilot = stage_of(PILOT).work
    return rate * usual, rate * (pilot * whole(usual) + (1 - pilot) * whole(np.exp(np.log(costs).mean())))


def describe_estimate(isolation: Isolation) -> str:
    study = isolation.study
    observed_statistics(study)
    if study.is_learned and study.simulator.times:
        full, seconds = time_histories(isolation)
        minutes = (REPORT_FACTOR * seconds + HISTORY_LEARNING * len(study.model.populations) ** 0.4) / 60
        return (
            f"The study is valid. A simulation from the prior takes about {full:.2g} s.\n"
            f"Expect about {minutes:.0f} CPU minutes, with learning and the report.\n{_advice(study, seconds, full)}"
        )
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
    return (
        f"The study is valid. A simulation from the prior takes about {full:.2g} s"
        + (f", and its preview {preview:.2g} s.\n" if preview else ".\n")
        + f"Expect roughly {low / 3600:.2g} to {high / 3600:.2g} core-hours"
        + (".\n" if study.is_learned else "; a threshold near the noise costs more.\n")
        + _advice(study, high, full)
    )


def _advice(study: Study, seconds: float, full: float) -> str:
    """For a fit of so many `seconds`, in which a simulation takes `full`."""
    longest_generation = seconds / 2
    cores = max(1, min(math.ceil(longest_generation / 60 / RANK_MINUTES), study.goal.particles // 4))
    ranks = min(cores, RANKS_PER_BATCH)
    batches = math.ceil(cores / ranks)
    minutes = 10 * math.ceil((2 * longest_generation / (batches * ranks) + 10 * full + 300) / 600)
    return (
        f"On a cluster, try `batches: {batches}` and `ranks: {ranks}`, with a time limit of `runtime: {minutes}` "
        "minutes in the profile."
    )
