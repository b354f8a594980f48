"""One learner's choices, against probabilities found by listing every outcome."""

import functools
import itertools
from collections import Counter

import numpy as np
import plain_twin
import pytest
from plain_twin import Bird
from scipy import stats
from song_checks import LEVEL, PATHS, PUBLISHED, force_path

from songabc.models.culture.kernels.state import FIRST_SONG
from songabc.models.culture.population import Population

LEARNERS = 96_000
SIZES = np.resize([1, 2, 3, 4], LEARNERS)
TUTORS = [Bird((0, 1, 4), 1.0), Bird((1, 2, 3, 5), 0.25), Bird((0, 1), 3.0)]
PARAMETERS = PUBLISHED | {
    "possible_types": 6,
    "attractive_share": 0.7,
    "mutation_rate": 0,
    "conformity": 1.7,
    "tutors": 3,
    "first_tutors": 2,
    "second_tutors": 2,
    "first_stage_weight": 0.3,
    "memory": 4,
}


def learn_from(tutors, rule, sizes, parameters):
    """The repertoires of a generation whose parents were copies of `tutors`, equally many of each."""
    population = Population(rule, sizes, parameters | {"population_size": len(sizes), "mortality": 1}, (3, 4))
    rows = np.zeros((len(tutors), population.birds.shape[1]), np.uint16)
    for row, tutor in zip(rows, tutors, strict=True):
        row[:FIRST_SONG] = np.array([tutor.appeal], "<f4").view("<u2")
        row[FIRST_SONG : FIRST_SONG + len(tutor.songs)] = np.add(tutor.songs, 1)
    population.birds[:] = np.resize(rows, population.birds.shape)
    population.advance(1)
    return population.sample()


def outcomes_of_rounds(weights, counts):
    """The probability of each set that is left when each round draws `count` of what the last one left."""
    chances = {frozenset(weights): 1.0}
    for count in counts:
        held, chances = chances, Counter()
        for songs, chance in held.items():
            for order in itertools.permutations(songs, min(count, len(songs))):
                left = [sum(weights[song] for song in songs.difference(order[:i])) for i in range(len(order))]
                chances[frozenset(order)] += chance * np.prod([weights[song] for song in order]) / np.prod(left)
    return chances


@functools.cache
def exact_chances(rule, size, **changes):
    parameters, chances = PARAMETERS | changes, Counter()
    first = parameters["tutors" if rule == "conformity" else "first_tutors"]
    met = list(itertools.product(TUTORS, repeat=first + parameters["second_tutors"] * (rule == "attrition")))
    for tutors in met:
        if rule == "conformity":
            weights, counts = plain_twin.conformity_weights(tutors, parameters), [size]
        else:
            weights = plain_twin.attrition_weights(tutors[:first], tutors[first:], parameters)
            counts = plain_twin.attrition_steps(len(weights), size, parameters)
        for songs, chance in outcomes_of_rounds(weights, counts).items():
            chances[songs] += chance / len(met)
    return chances


def fit(repertoires, chances):
    """The p-value of Pearson's test, with the rarest outcomes taken together."""
    seen = Counter(frozenset(row) - {-1} for row in repertoires.tolist())
    if not seen.keys() <= chances.keys():
        return 0.0
    outcomes = sorted(chances, key=chances.get)
    expected = np.array([chances[songs] for songs in outcomes]) * len(repertoires)
    starts = [0, *range(np.searchsorted(expected.cumsum(), 10) + 1, len(outcomes))]
    observed = [seen[songs] for songs in outcomes]
    return stats.chisquare(np.add.reduceat(observed, starts), np.add.reduceat(expected, starts)).pvalue


def fit_of_all_sizes(repertoires, rule, **changes):
    return 4 * min(fit(repertoires[size == SIZES], exact_chances(rule, size, **changes)) for size in range(1, 5))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ("conformity", {}),
        ("conformity", {"conformity": 0.3}),
        ("attrition", {}),
        ("attrition", {"memory": 2}),
        ("attrition", {"memory": 8, "second_tutors": 0}),
    ],
)
def test_choices_have_their_exact_probabilities(rule, changes, path, monkeypatch):
    force_path(monkeypatch, path)
    assert fit_of_all_sizes(learn_from(TUTORS, rule, SIZES, PARAMETERS | changes), rule, **changes) > LEVEL


@pytest.mark.parametrize(
    ("rule", "changes"),
    [("conformity", {"conformity": 1.9}), ("attrition", {"first_stage_weight": 0.6}), ("attrition", {"memory": 3})],
)
def test_choices_under_other_parameters_are_rejected(rule, changes):
    assert fit_of_all_sizes(learn_from(TUTORS, rule, SIZES, PARAMETERS | changes), rule) < LEVEL


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("conformity", "rounded"), [(1.316, 0.45), (1, 0.33)])
def test_the_papers_worked_number(conformity, rounded, path, monkeypatch):
    """Five of 15 syllables are one type and the rest unique, but for one learner in 3000, who meets a bird twice."""
    force_path(monkeypatch, path)
    tutors = [Bird((0, 2 * bird + 1, 2 * bird + 2), 1.0) for bird in range(32_000)]
    sizes = np.array([3] + [1] * (LEARNERS - 1))
    parameters = PARAMETERS | {"possible_types": 64_001, "attractive_share": 1, "tutors": 5, "conformity": conformity}
    shared = learn_from(tutors, "conformity", sizes, parameters)[1:, 0] == 0
    exact = 5**conformity / (5**conformity + 10)
    assert round(exact, 2) == rounded
    assert stats.binomtest(shared.sum(), len(shared), exact).pvalue > LEVEL


@pytest.mark.parametrize("tutors", [15, 16, 17, 120])
def test_bias_is_right_for_any_number_of_singers(tutors):
    """Each tutor sings one of two types, so the singers of the first are binomial."""
    parameters = PARAMETERS | {"tutors": tutors, "conformity": 4}
    birds = [Bird((0,), 1.0), Bird((0,), 1.0), Bird((1,), 5.0)]
    first = learn_from(birds, "conformity", np.ones(LEARNERS, int), parameters)[:, 0] == 0
    singers = np.arange(tutors + 1)
    exact = stats.binom.pmf(singers, tutors, 2 / 3) @ (singers**4 / (singers**4 + 5 * (tutors - singers) ** 4))
    assert stats.binomtest(first.sum(), len(first), exact).pvalue > LEVEL


def mutation_chances(songs, rate, types):
    chances = Counter()
    for order in itertools.permutations(songs):
        held = {frozenset(songs): 1 / len(list(itertools.permutations(songs)))}
        for song in order:
            before, held = held, Counter()
            for repertoire, chance in before.items():
                held[repertoire] += chance * (1 - rate)
                for new in set(range(types)) - repertoire:
                    held[repertoire - {song} | {new}] += chance * rate / (types - len(songs))
        chances.update(held)
    return chances


@pytest.mark.parametrize("rule", ["conformity", "attrition"])
def test_mutations_have_their_exact_probabilities(rule):
    learned = learn_from([Bird((0, 2, 5), 1.0)], rule, np.full(LEARNERS, 3), PARAMETERS | {"mutation_rate": 0.4})
    assert fit(learned, mutation_chances((0, 2, 5), 0.4, 6)) > LEVEL
    assert fit(learned, mutation_chances((0, 2, 5), 0.41, 6)) < LEVEL
