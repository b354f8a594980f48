"""The simulator against runs of the authors' program."""

import numpy as np
import pytest
from song_checks import (
    LEVEL,
    REFERENCE,
    SPARROWS,
    agreement,
    read_rows,
    replicate_statistics,
    simulate,
    statistics_in,
)

CASES = {
    row.pop("case"): {name: float(value) for name, value in row.items()} | {"mortality": 0.4}
    for row in read_rows(REFERENCE / "conformity_cases.csv")
}
RUNS = read_rows(REFERENCE / "conformity_statistics.csv")


def agreement_with_reference(case, replicates, conformity_factor=1.0):
    parameters = CASES[case] | {"conformity": CASES[case]["conformity"] * conformity_factor}
    ours = replicate_statistics("conformity", SPARROWS, parameters, int(parameters["years"]), replicates, seed=1)
    return agreement(ours, statistics_in(row for row in RUNS if row["case"] == case))


@pytest.mark.parametrize("case", CASES)
def test_statistics_are_distributed_as_in_the_authors_program(case):
    assert agreement_with_reference(case, 60 if case == "fitted_long" else 200) > LEVEL


@pytest.mark.parametrize("factor", [0.95, 1.05])
def test_conformity_five_percent_off_is_rejected(factor):
    assert agreement_with_reference("fitted", 200, factor) < LEVEL


@pytest.mark.verify
@pytest.mark.parametrize("case", CASES)
def test_agreement_holds_with_many_runs(case):
    assert agreement_with_reference(case, 400 if case == "fitted_long" else 2000) > LEVEL


def age_summaries(parameters, replicates):
    for run in range(replicates):
        population = simulate("conformity", SPARROWS, parameters, int(parameters["years"]), (2, run), track_ages=True)
        _, singers, ages = population.traditions()
        yield ages.max(), np.mean(ages > 500), np.average(ages > 500, weights=singers)


def agreement_of_ages(replicates, **changes):
    theirs = [list(map(float, row.values())) for row in read_rows(REFERENCE / "conformity_ages.csv")]
    return agreement(np.round(list(age_summaries(CASES["fitted_long"] | changes, replicates)), 4), theirs)


def test_ages_are_distributed_as_in_the_authors_program():
    assert agreement_of_ages(30) > LEVEL


def test_ages_under_other_mutation_rates_are_rejected():
    assert agreement_of_ages(12, mutation_rate=0.04) < LEVEL


@pytest.mark.verify
def test_ages_agree_with_many_runs():
    assert agreement_of_ages(300) > LEVEL
