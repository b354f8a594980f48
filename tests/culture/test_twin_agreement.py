"""The kernels against their plain twin, in small populations of every kind and on every code path."""

import functools
from collections import defaultdict
from pathlib import Path

import numpy as np
import plain_twin
import pytest
from song_checks import LEVEL, PATHS, PUBLISHED, SPARROWS, agreement, force_path, padded, simulate

from songabc.models.culture.statistics import population_statistics

SMALL = PUBLISHED | {"population_size": 45, "possible_types": 60, "mutation_rate": 0.05}
YEARS = 10
REGIMES = {
    "sparrows": (SPARROWS[::4], {}),
    "many tutors": (SPARROWS[::4], {"tutors": 50, "first_tutors": 15, "second_tutors": 50, "population_size": 30}),
    "at the switch to tallies": (
        SPARROWS[::4],
        {"tutors": 26, "first_tutors": 8, "second_tutors": 30, "population_size": 30},
    ),
    "extremes": (SPARROWS[::4], {"mutation_rate": 0.3, "demonstrator_sd": 6, "conformity": 4, "attractive_share": 0.1}),
    "too few types heard": ([1, 6, 3] * 6, {"tutors": 2, "first_tutors": 1, "possible_types": 7, "mutation_rate": 0.2}),
    "chipping sparrows": ([1] * 30, {}),
    "great tits": ([*range(1, 13), 2, 3, 3, 4, 4, 5], {"population_size": 30}),
    "at the switch to races": ([19, 20, 20, 21, 14], {"possible_types": 200, "population_size": 12}),
    "flycatchers": ([20, 35, 50, 100], {"possible_types": 3000, "population_size": 8}),
}


def summary(repertoires, ages):
    """The statistics, and what they do not see: sizes, the content bias and ages."""
    sung = repertoires[repertoires >= 0]
    return [*population_statistics(repertoires), len(sung), sung.mean(), np.max(ages), np.mean(ages)]


@functools.cache
def twin_summaries(rule, regime, replicates):
    sizes, changes = REGIMES[regime]
    summaries = []
    for seed in range(replicates):
        birds, origins = plain_twin.simulate(rule, sizes, SMALL | changes, YEARS, seed), defaultdict(list)
        for bird in birds:
            for song, year in bird.songs.items():
                origins[song].append(year)
        ages = [YEARS - np.mean(years) for years in origins.values()]
        summaries.append(summary(padded([bird.songs for bird in birds]), ages))
    return summaries


def agreement_with_twin(rule, regime, replicates, **errors):
    sizes, changes = REGIMES[regime]
    runs = (
        simulate(rule, sizes, SMALL | changes | errors, YEARS, (5, run), track_ages=True) for run in range(replicates)
    )
    ours = [summary(run.sample(), run.traditions().ages) for run in runs]
    return agreement(ours, twin_summaries(rule, regime, replicates))


@pytest.mark.parametrize("replicates", [100, pytest.param(2000, marks=pytest.mark.verify)])
@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("rule", plain_twin.RULES)
def test_every_path_agrees_with_the_twin(rule, regime, replicates, monkeypatch):
    for path in PATHS:
        force_path(monkeypatch, path)
        assert agreement_with_twin(rule, regime, replicates) > LEVEL / len(PATHS), path


@pytest.mark.parametrize(
    ("rule", "errors", "replicates"),
    [
        ("conformity", {"conformity": 2.5}, 100),
        ("conformity", {"mortality": 0.3}, 100),
        ("attrition", {"attractive_share": 0.5}, 100),
        ("attrition", {"mutation_rate": 0.08}, 100),
        pytest.param("conformity", {"conformity": 1.45}, 2000, marks=pytest.mark.verify),
        pytest.param("attrition", {"memory": 3}, 2000, marks=pytest.mark.verify),
    ],
)
def test_a_wrong_parameter_is_rejected(rule, errors, replicates):
    assert agreement_with_twin(rule, "sparrows", replicates, **errors) < LEVEL / len(PATHS)


@pytest.mark.verify
@pytest.mark.parametrize("rule", plain_twin.RULES)
def test_the_benchmarks_regimes_agree_with_its_scalar_version(rule, monkeypatch):
    """At full size, where the twin is too slow."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import regimes
    import scalar_baseline

    cases = [regime for regime in regimes.regimes() if regime.rule == rule]
    for name, _, sizes, parameters, years in cases:
        years = max(years // 25, 6)
        ours = [simulate(rule, sizes, parameters, years, (6, run)).sample() for run in range(200)]
        scalar = [scalar_baseline.simulate(rule, sizes, parameters, years, run) for run in range(200)]
        statistics = ([population_statistics(sample) for sample in samples] for samples in (ours, scalar))
        assert agreement(*statistics) > LEVEL / len(cases), name
