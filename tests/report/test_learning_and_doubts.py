"""What the report says of common types, and the checks for what the statistics cannot see."""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLE_TABLE, song_config

import songabc
from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.models.culture.report.doubts import recurring_types, single_songs
from songabc.models.culture.selection import one_generation
from songabc.study import open_study

PLAIN = {"demonstrator_sd": 0, "conformity": 1, "tutors": 2}


def exact_shares(repertoires, conformity):
    """Of learners that hear two tutors and draw two types."""
    learned = np.zeros(np.max(repertoires) + 1)
    for tutors in itertools.product(repertoires, repeat=2):
        weights = {song: count**conformity for song, count in Counter(np.ravel(tutors)).items()}
        total = sum(weights.values())
        for first, second in itertools.permutations(weights, 2):
            learned[[first, second]] += weights[first] / total * weights[second] / (total - weights[first])
    return learned / len(repertoires) ** 2


@pytest.mark.parametrize("conformity", [1, 3])
def test_a_generation_learns_as_the_rule_says_and_at_one_the_common_type_loses(conformity):
    repertoires = np.array([[0, 1], [0, 2], [0, 3], [0, 4], [1, 5], [6, 7]])
    found = one_generation(
        "conformity", repertoires, PLAIN | {"conformity": conformity}, 10**5, np.random.default_rng(1)
    )
    np.testing.assert_allclose(found.learned, exact_shares(repertoires, conformity), atol=0.005)
    assert np.flatnonzero(found.is_common).tolist() == [0]
    assert (found.gain(found.is_common) < -0.05) == (conformity == 1)


def test_with_one_song_each_a_conformity_of_one_is_proportional():
    repertoires = np.repeat(np.arange(4), [10, 5, 3, 2])[:, None]
    found = one_generation("conformity", repertoires, PLAIN | {"tutors": 5}, 10**5, np.random.default_rng(1))
    np.testing.assert_allclose(found.learned, found.sung, atol=0.005)


def write_table(path, populations):
    rows = [
        f"P{home},b{home}_{bird},s{song}"
        for home, birds in enumerate(populations)
        for bird, songs in enumerate(birds)
        for song in songs
        if song >= 0
    ]
    path.write_text("\n".join(["population,individual,type", *rows]))
    return str(path)


def opened(data, **changes):
    return open_study(parse_config({"data": str(data), "settings": {"years": 60}} | changes))


@pytest.mark.parametrize("are_years", [True, False])
def test_years_of_one_place_are_not_taken_for_independent_populations(tmp_path, are_years):
    study, rng = opened(EXAMPLE_TABLE), np.random.default_rng(1)
    parameters = {parameter.column: parameter.typical for parameter in study.parameters}
    first, second = study.model.found(parameters, rng)
    tables = []
    for population, years in [(first, 60), (first, 2) if are_years else (second, 60)]:
        population.advance(years)
        tables.append(population.sample())
    model = opened(write_table(tmp_path / "table.csv", tables)).model
    parameters = {parameter.column: parameter.typical for parameter in model.parameters}
    replays = np.array([model.replay_probe().simulate(parameters, rng) for _ in range(30)])
    doubts = list(recurring_types(model.samples, replays[:, 0], replays[:, 2]))
    assert [doubt.is_misfit and "P0 and P1 overlap" in doubt.text for doubt in doubts] == [True] * are_years


def test_single_songs_are_a_doubt_in_the_report_and_in_python(tmp_path):
    data = write_table(tmp_path / "table.csv", [np.random.default_rng(1).integers(25, size=(40, 1))])
    config = song_config(tmp_path, data=data, report=True, epsilon=[50], analyses={"predictive": 30})
    results = songabc.fit(config)
    page = Path(config["output"], "report.html").read_text()
    assert "only repeats" in page and "No check raised a doubt" not in page and "older than 500" not in page
    assert any("only repeats `share_any`" in warning for warning in results.warnings)
    assert not list(single_songs(opened(EXAMPLE_TABLE).model.samples))


def test_mortality_takes_a_prior():
    study = opened(EXAMPLE_TABLE, priors={"mortality": {"uniform": [0.1, 0.7]}})
    fixed = opened(EXAMPLE_TABLE, settings={"years": 60, "mortality": 0.2})
    assert study.free_parameters[-1].name == "mortality" and "mortality" not in fixed.priors
    parameters = {parameter.column: parameter.typical for parameter in fixed.parameters}
    drawn, usual = (study.model.simulate(parameters | {"mortality": m}, np.random.default_rng(1)) for m in (0.2, 0.4))
    np.testing.assert_equal(drawn, fixed.model.simulate(parameters, np.random.default_rng(1)))
    assert (drawn != usual).any()
    with pytest.raises(SongabcError, match="under both"):
        opened(EXAMPLE_TABLE, priors={"mortality": {"uniform": [0.1, 0.7]}}, settings={"mortality": 0.2})
    with pytest.raises(SongabcError, match="must lie between 0 and 1"):
        opened(EXAMPLE_TABLE, priors={"mortality": {"uniform": [0.1, 2]}})


@pytest.mark.verify
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_proportional_copier_is_not_said_to_favour_common_types(tmp_path, seed):
    """Each newborn takes the whole repertoire of one tutor, so no type is favoured."""
    rng, populations = np.random.default_rng(seed), []
    for _ in range(3):
        birds = np.array([rng.choice(300, 3, replace=False) for _ in range(800)])
        for _ in range(200):
            newborn = birds[rng.integers(len(birds), size=len(birds))]
            for bird, slot in np.argwhere(rng.random(newborn.shape) < 0.01):
                newborn[bird, slot] = rng.choice(np.setdiff1d(np.arange(300), newborn[bird]))
            birds = np.where(rng.random((len(birds), 1)) < 0.4, newborn, birds)
        populations.append(birds[:120])
    config = {"data": write_table(tmp_path / "table.csv", populations), "output": tmp_path / "output"}
    results = songabc.fit(config | {"settings": {"years": 200}})
    print(
        results.estimates.loc["conformity"], results.warnings, (tmp_path / "output/report/common_types.csv").read_text()
    )
    assert "Learning favours common" not in (tmp_path / "output/report.html").read_text()
