"""The song models and their statistics, written plainly and slowly. The kernels must agree with this."""

import itertools
import math
import random
from collections import Counter
from typing import NamedTuple

UNATTRACTIVE = 0.05


class Bird(NamedTuple):
    songs: dict  # each type that it sings, and the year in which that lineage arose
    appeal: float


def nearest(value):
    return math.floor(value + 0.5)


def content(song, parameters):
    attractive = nearest(parameters["attractive_share"] * nearest(parameters["possible_types"]))
    return 1 if song < attractive else UNATTRACTIVE


def draw(weights, count, rng):
    """Up to `count` of the keys of `weights`, without replacement."""
    left, drawn = dict(weights), []
    while left and len(drawn) < count:
        drawn += rng.choices(list(left), list(left.values()))
        del left[drawn[-1]]
    return drawn


def appeal_of_singers(tutors):
    singers = {}
    for tutor in tutors:
        for song in tutor.songs:
            singers.setdefault(song, []).append(tutor.appeal)
    return singers


def conformity_weights(tutors, parameters):
    return {
        song: len(appeals) ** parameters["conformity"] * content(song, parameters) * sum(appeals) / len(appeals)
        for song, appeals in appeal_of_singers(tutors).items()
    }


def learn_by_conformity(birds, size, parameters, rng):
    tutors = rng.choices(birds, k=nearest(parameters["tutors"]))
    return tutors, draw(conformity_weights(tutors, parameters), size, rng)


def attrition_weights(first_tutors, second_tutors, parameters):
    heard = appeal_of_singers(second_tutors)
    repeats = {song: heard.get(song, []) for song in appeal_of_singers(first_tutors)}
    first_stage = parameters["first_stage_weight"] * sum(map(len, repeats.values()))
    return {
        song: (1 + len(appeals) + first_stage) * content(song, parameters) * (1 + sum(appeals)) / (1 + len(appeals))
        for song, appeals in repeats.items()
    }


def attrition_steps(types, size, parameters):
    """How many types are left after each round of drawing."""
    remembered = min(types, max(nearest(parameters["memory"]), size))
    return [remembered, *range(remembered - 1, size - 1, -1)]


def learn_by_attrition(birds, size, parameters, rng):
    first = rng.choices(birds, k=nearest(parameters["first_tutors"]))
    second = rng.choices(birds, k=nearest(parameters["second_tutors"]))
    weights = attrition_weights(first, second, parameters)
    for count in attrition_steps(len(weights), size, parameters):
        weights = {song: weights[song] for song in draw(weights, count, rng)}
    return first + second, list(weights)


RULES = {"conformity": learn_by_conformity, "attrition": learn_by_attrition}


def simulate(rule, sizes, parameters, years, seed):
    """The sampled birds after `years`."""
    rng, sizes = random.Random(seed), [int(size) for size in sizes]
    types = range(nearest(parameters["possible_types"]))

    def size_at(place):
        return sizes[place] if place < len(sizes) else rng.choice(sizes)

    def hatch(songs):
        return Bird(songs, math.exp(parameters["demonstrator_sd"] * rng.gauss(0, 1)))

    def newborn(place, birds, year):
        tutors, learned = RULES[rule](birds, size_at(place), parameters, rng)
        songs = {song: next(tutor.songs[song] for tutor in tutors if song in tutor.songs) for song in learned}
        for song in rng.sample(learned, len(learned)):
            if rng.random() < parameters["mutation_rate"] and len(songs) < len(types):
                while (invented := rng.choice(types)) in songs:
                    pass
                del songs[song]
                songs[invented] = year
        return hatch(songs)

    places = range(nearest(parameters["population_size"]))
    birds = [hatch(dict.fromkeys(rng.sample(types, size_at(place)), 0)) for place in places]
    for year in range(years):
        birds = [
            newborn(place, birds, year) if rng.random() < parameters["mortality"] else birds[place] for place in places
        ]
    return birds[: len(sizes)]


def log_odds(cases, total):
    if total < 2:
        return 0
    cases = cases or 1
    cases = total - 1 if cases == total else cases
    return math.log(cases / (total - cases))


def statistics(repertoires):
    """The 13 statistics of a list of sets."""
    singers = Counter(song for songs in repertoires for song in songs)
    counts, total = list(singers.values()), singers.total()
    share = {song: count / total for song, count in singers.items()}
    common_from = nearest(total / 20)
    exponent = len(counts) / sum(math.log(2 * count) for count in counts)
    normaliser = sum(j ** -(1 + exponent) for j in range(1, 1001))
    gaps = {}
    for k in range(1, max(counts) + 1):
        observed = sum(count >= k for count in counts) / len(counts)
        if 0 < observed < 1:
            gaps[k] = sum((k + j) ** -(1 + exponent) for j in range(50)) / normaliser - observed
    shared = [len(first & second) for first, second in itertools.combinations(repertoires, 2)]
    linked = weight = 0
    for x, y in itertools.combinations(singers, 2):
        both = sum(x in songs and y in songs for songs in repertoires) / len(repertoires)
        spread = math.sqrt(share[x] * (1 - share[x]) * share[y] * (1 - share[y]))
        linked += (both - share[x] * share[y]) / spread * math.sqrt(share[x] * share[y])
        weight += math.sqrt(share[x] * share[y])
    return [
        log_odds(counts.count(1), total),
        log_odds(sum(count <= 4 for count in counts), total),
        log_odds(sum(count for count in counts if 1 < count < common_from), total),
        log_odds(sum(count for count in counts if count > 1 and count >= common_from), total),
        log_odds(len(counts), total),
        log_odds(max(counts), total),
        sum(f * math.log2(f) for f in share.values()),
        exponent,
        max(map(abs, gaps.values()), default=0),
        gaps.get(2, 0),
        log_odds(sum(n >= 1 for n in shared), len(shared)),
        log_odds(sum(n >= 2 for n in shared), sum(n >= 1 for n in shared)),
        linked / weight if weight else 0,
    ]
