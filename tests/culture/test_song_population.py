"""What holds for every population, and what is refused."""

import hashlib
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from song_checks import (
    LEVEL,
    PUBLISHED,
    SPARROWS,
    read_populations,
    read_rows,
    replicate_statistics,
    simulate,
    sizes_of,
)

from songabc.errors import SongabcError
from songabc.models import culture
from songabc.models.culture.kernels.lanes import LANES
from songabc.models.culture.kernels.state import FIRST_SONG, MUTATED
from songabc.models.culture.limits import LIMITS, MAX_REPERTOIRE
from songabc.models.culture.population import RULES, Population
from songabc.models.culture.statistics import population_statistics

GREAT_TITS = Path(__file__).parents[3] / "shared/data/great_tit_wytham/repertoires.csv"


@st.composite
def studies(draw):
    """Any values within the limits, the ends among them, in a small population."""
    largest = draw(st.sampled_from([1, 6, 7, 14, 15, 30]))
    sizes = [*draw(st.lists(st.integers(1, largest), min_size=1, max_size=40)), largest]
    parameters = {name: draw(st.floats(*limits) | st.sampled_from(limits)) for name, limits in LIMITS.items()}
    parameters["population_size"] = len(sizes) + draw(st.integers(0, 70))
    parameters["possible_types"] = largest + draw(st.sampled_from([0, 1, 20, 60_000]))
    return draw(st.sampled_from(list(RULES))), sizes, parameters


def assert_well_formed(sample, sizes, types):
    known = sizes_of(sample)
    assert sample.dtype == np.int32
    assert sample.shape == (len(sizes), max(sizes))
    assert (known >= 1).all()
    assert (known <= sizes).all()
    for row, count in zip(sample.tolist(), known, strict=True):
        assert len(set(row[:count])) == count
        assert 0 <= min(row[:count]) <= max(row) < types


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(studies(), st.integers(0, 8), st.integers(0, 2**64 - 1))
def test_birds_are_well_formed_and_the_same_when_stopped_or_tracked(study, pause, key):
    _, sizes, parameters = study
    whole = simulate(*study, 8, (key, 1))
    assert_well_formed(whole.sample(), sizes, parameters["possible_types"])
    replay = simulate(*study, pause, (key, 1), track_ages=True)
    replay.advance(8 - pause)
    np.testing.assert_array_equal(replay.birds, whole.birds)
    types, singers, ages = replay.traditions()
    assert singers.sum() == sizes_of(whole.sample()).sum()
    assert set(types) == set(whole.sample().flat) - {-1}
    assert ((ages >= 1) & (ages <= 8)).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("end", [0, 1])
def test_weights_stay_in_range_at_the_limits(rule, end):
    """A weight that overflowed or vanished would leave a repertoire short."""
    parameters = {name: high for name, (_, high) in LIMITS.items()}
    parameters |= {"population_size": 300, "conformity": LIMITS["conformity"][end], "attractive_share": end}
    for sizes in ([1, 5, 20], [MAX_REPERTOIRE, MAX_REPERTOIRE]):
        for types in (MAX_REPERTOIRE, parameters["possible_types"]):
            changes = {"possible_types": types, "mutation_rate": 0.01}
            sample = simulate(rule, sizes, parameters | changes, 2, (1, 1)).sample()
            assert_well_formed(sample, sizes, types)
            assert sizes_of(sample).tolist() == sizes


def test_founders_follow_the_model():
    parameters = PUBLISHED | {"population_size": 50_000, "possible_types": 40}
    population = Population("conformity", SPARROWS, parameters, (7, 7))
    assert sizes_of(population.sample()).tolist() == SPARROWS.tolist()
    birds = population.birds[len(SPARROWS) : 50_000]
    songs, appeal = birds[:, FIRST_SONG:], birds[:, :FIRST_SONG].copy().view("<f4")[:, 0]
    expected = np.bincount(SPARROWS)[1:] / len(SPARROWS) * len(birds)
    assert stats.chisquare(np.bincount((songs > 0).sum(axis=1))[1:], expected).pvalue > LEVEL
    assert stats.chisquare(np.bincount(songs.ravel(), minlength=41)[1:]).pvalue > LEVEL
    assert stats.kstest(np.log(appeal) / 1.15, "norm").pvalue > LEVEL
    assert stats.kstest(np.log(appeal) / 1.2, "norm").pvalue < LEVEL


def test_each_place_dies_at_the_rate_of_mortality():
    population, deaths = Population("conformity", SPARROWS, PUBLISHED | {"population_size": 150}, (8, 8)), 0
    for _ in range(2000):
        before = population.birds[:150].copy()
        population.advance(1)
        deaths += (population.birds[:150] != before).any(axis=1)
    for mortality, fits in ((0.4, True), (0.41, False)):
        deviations = (deaths - 2000 * mortality) ** 2 / (2000 * mortality * (1 - mortality))
        assert (stats.chi2.sf(deviations.sum(), 150) > LEVEL) == fits


@pytest.mark.parametrize("rule", RULES)
def test_without_mutation_every_tradition_is_as_old_as_the_population(rule):
    population = simulate(rule, SPARROWS, PUBLISHED | {"mutation_rate": 0}, 30, (1, 2), track_ages=True)
    assert set(population.traditions().ages) == {30}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("largest", [6, 20])
def test_a_learned_type_has_the_origin_of_the_first_tutor_heard_to_sing_it(rule, largest):
    """One group of newborn replaces every bird, so that its lesson can still be read afterwards."""
    parameters = PUBLISHED | {"population_size": LANES, "possible_types": 60, "mortality": 1, "mutation_rate": 0.1}
    population = simulate(rule, np.linspace(largest, 1, LANES).round(), parameters, 30, (1, 2), track_ages=True)
    songs, origins = population.birds[:, FIRST_SONG:], population._lineages.birds[:, FIRST_SONG:]
    parents, lesson = songs.copy(), population._state[-1]
    origins[:] = earlier = -np.arange(origins.size).reshape(origins.shape)
    population.advance(1)
    for bird, slot in np.argwhere(songs):
        tutors = lesson.tutors[:, bird]
        heard = earlier[tutors][parents[tutors] == songs[bird, slot]]
        assert origins[bird, slot] == (30 if lesson.tickets[slot, bird] == MUTATED else heard[0])


def test_attrition_lies_near_conformity_at_their_published_estimates():
    """Six populations summed, in the authors' projection, where two runs of one model lie about 1.9 apart."""
    table = np.array(
        [
            [float(value) for value in list(row.values())[1:]]
            for row in read_rows(Path(culture.__file__).with_name("published_pls.csv"))
        ]
    )
    conformity = replicate_statistics("conformity", SPARROWS, PUBLISHED, 600, 30, seed=1).mean(axis=0)

    def distance(**changes):
        attrition = replicate_statistics("attrition", SPARROWS, PUBLISHED | changes, 600, 30, seed=2).mean(axis=0)
        return np.linalg.norm(6 * (attrition - conformity) / table[:, 1] @ table[:, 2:])

    assert distance() < 5
    assert distance(first_stage_weight=0.01) > 15


@pytest.mark.skipif(not GREAT_TITS.exists(), reason="needs the Wytham great tit table")
@pytest.mark.parametrize("rule", RULES)
def test_real_great_tits_can_be_simulated(rule):
    for observed in read_populations(GREAT_TITS).values():
        sample = simulate(rule, sizes_of(observed), PUBLISHED, 50, (1, 1)).sample()
        assert_well_formed(sample, sizes_of(observed), 300)
        assert np.isfinite(population_statistics(sample) - population_statistics(observed)).all()


def test_other_threads_run_during_a_simulation():
    population, states = simulate("conformity", SPARROWS, PUBLISHED, 1, (1, 1)), set()
    living = threading.Thread(target=population.advance, args=(20_000,))
    living.start()
    while living.is_alive() and len(states) < 3:
        states.add(hashlib.sha256(population.birds.tobytes()).digest())
    living.join()
    assert len(states) == 3  # holding the GIL would show only the first and the last


@pytest.mark.parametrize("name", sorted(LIMITS.keys() - {"years"}))
def test_values_beyond_the_limits_are_refused(name):
    rule = "conformity" if name in ("conformity", "tutors") else "attrition"
    for value in (LIMITS[name][0] - 0.01, LIMITS[name][1] + 0.01, np.nan):
        with pytest.raises(SongabcError, match=f"^{name} is .* the simulator takes"):
            Population(rule, [1, 1], PUBLISHED | {name: value}, (1, 1))
    with pytest.raises(SongabcError, match=f"needs a value for {name}"):
        Population(rule, [1, 1], {other: PUBLISHED[other] for other in PUBLISHED.keys() - {name}}, (1, 1))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "imitation"}, "no learning rule 'imitation'"),
        ({"sizes": []}, "at least one sampled bird"),
        ({"sizes": [3, 0]}, "has 0 types"),
        ({"sizes": [2.5]}, "has 2.5 types"),
        ({"sizes": [MAX_REPERTOIRE + 1]}, f"has {MAX_REPERTOIRE + 1} types"),
        ({"sizes": [1] * 1101}, "population_size is 1100, fewer than the 1101 birds"),
        ({"parameters": PUBLISHED | {"possible_types": 5.4}}, "possible_types is 5, fewer than the largest"),
        ({"key": [1]}, "two 64-bit numbers"),
    ],
)
def test_impossible_populations_are_refused(changes, message):
    with pytest.raises(SongabcError, match=message):
        Population(**{"rule": "conformity", "sizes": SPARROWS, "parameters": PUBLISHED, "key": (1, 1)} | changes)


@pytest.mark.parametrize("years", [-1, 1.5, np.nan, np.inf, LIMITS["years"][1] + 1])
def test_impossible_years_are_refused(years):
    with pytest.raises(SongabcError, match="years"):
        Population("conformity", SPARROWS, PUBLISHED, (1, 1)).advance(years)


def test_ages_need_tracking():
    with pytest.raises(SongabcError, match="track_ages"):
        Population("conformity", SPARROWS, PUBLISHED, (1, 1)).traditions()
