"""Both song models in careful scalar numba: the yardstick for the vector kernels.

It allocates nothing per bird, counts in linear time, looks up powers, skips from one mutation to the next,
and draws large repertoires from a tree of sums.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from songabc.models.culture.kernels.choosing import UNATTRACTIVE
from songabc.models.culture.kernels.state import nearest

Array = NDArray[Any]
_OPTIONS: Any = {"error_model": "numpy", "fastmath": True}
_step = numba.njit(inline="always", **_OPTIONS)
_TREE_FROM = 12  # types to draw


class Rule(NamedTuple):
    attrition: bool
    first_tutors: int
    second_tutors: int
    first_stage_weight: float
    memory: int


def simulate(rule: str, sizes: Array, parameters: Mapping[str, float], years: int, seed: int) -> Array:
    """The sampled birds' types after `years`, padded with -1."""
    rng = np.random.Generator(np.random.SFC64(seed))
    count, types = nearest(parameters["population_size"]), nearest(parameters["possible_types"])
    if rule == "attrition":
        first, second = nearest(parameters["first_tutors"]), nearest(parameters["second_tutors"])
        learning = Rule(True, first, second, float(parameters["first_stage_weight"]), nearest(parameters["memory"]))
    else:
        learning = Rule(False, nearest(parameters["tutors"]), 0, 0.0, 0)
    bias = np.arange(1.0, learning.first_tutors + 1) ** (parameters.get("conformity", 1) - 1)
    content = np.where(np.arange(types) < nearest(parameters["attractive_share"] * types), 1, UNATTRACTIVE)
    rates = tuple(float(parameters[name]) for name in ("mortality", "mutation_rate", "demonstrator_sd"))
    songs, known = _live(learning, bias, content, rates, count, sizes.astype(np.uint32), years, rng)
    return np.where(np.arange(sizes.max()) < known[: len(sizes), None], songs[: len(sizes)].astype(np.int32), -1)


@_step
def _uniform(state: Array) -> float:
    a, b, c, counter = state[0], state[1], state[2], state[3]
    output = a + b + counter
    state[0], state[1] = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
    state[2], state[3] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + output, counter + np.uint64(1)
    return np.int64(output >> np.uint64(11)) * 2.0**-53


@_step
def _below(state: Array, bound: int) -> int:
    return np.uint32(_uniform(state) * bound)


@_step
def _swap(options: Array, weights: Array, i: int, j: int) -> None:
    i, j = np.uint32(i), np.uint32(j)
    options[i], options[j], weights[i], weights[j] = options[j], options[i], weights[j], weights[i]


@_step
def _draw_by_scanning(state: Array, options: Array, weights: Array, count: int, keep: int) -> None:
    for drawn in range(keep):
        total = 0.0
        for i in range(drawn, count):
            total += weights[np.uint32(i)]
        target, passed, pick = _uniform(state) * total, 0.0, drawn
        for i in range(drawn, count - 1):
            passed += weights[np.uint32(i)]
            pick += passed <= target
        _swap(options, weights, drawn, pick)


@_step
def _draw_from_tree(
    state: Array, options: Array, weights: Array, count: int, keep: int, tree: Array, spare: Array
) -> None:
    one, leaves = np.uint64(1), np.uint64(count)
    for i in range(leaves):
        tree[leaves + i], spare[i] = weights[i], options[i]
    for i in range(count - 1, 0, -1):
        tree[np.uint32(i)] = tree[np.uint32(2 * i)] + tree[np.uint32(2 * i + 1)]
    for drawn in range(keep):
        target, node = _uniform(state) * tree[1], one
        while node < leaves:
            node <<= one
            right = (target >= tree[node]) & (tree[node + one] > 0)
            target -= tree[node] * right
            node += np.uint64(right)
        options[drawn], weights[drawn] = spare[node - leaves], tree[node]
        total = tree[node] = 0.0
        while node > one:
            total += tree[node ^ one]
            node >>= one
            tree[node] = total


@_step
def _invent(state: Array, repertoire: Array, size: int, types: int) -> int:
    while True:
        song, is_known = _below(state, types), False
        for slot in range(size):
            is_known |= repertoire[slot] == song
        if not is_known:
            return song


@numba.njit(cache=True, **_OPTIONS)
def _live(
    rule: Rule,
    bias: Array,
    content: Array,
    rates: tuple[float, ...],
    count: int,
    sizes: Array,
    years: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    mortality, mutation_rate, demonstrator_sd = rates
    types, width = len(content), sizes.max()
    state = np.array([np.uint64(rng.random() * 2.0**63) for _ in range(4)])
    songs, young = np.zeros((count, width), np.uint16), np.zeros((count, width), np.uint16)
    known, young_known, dead = (
        np.zeros(count, np.uint32),
        np.zeros(count, np.uint32),
        np.zeros(count + 1, np.uint32),
    )
    appeal = np.exp(demonstrator_sd * rng.standard_normal(count))
    singers, summed = np.zeros(types, np.uint32), np.zeros(types)
    options, spare = np.zeros(types + 1, np.uint16), np.zeros(types, np.uint16)
    weights, tree = np.zeros(types), np.zeros(2 * types)
    for place in range(count):
        known[place] = sizes[place] if place < len(sizes) else sizes[_below(state, len(sizes))]
        for slot in range(known[place]):
            songs[place, slot] = _invent(state, songs[place], slot, types)
    spacing = -1 / math.log1p(-mutation_rate)
    until_mutation = int(rng.standard_exponential() * spacing)
    for _ in range(years):
        deaths = 0
        for place in range(count):
            dead[np.uint32(deaths)] = place
            deaths += _uniform(state) < mortality
        for bird in range(deaths):
            size = np.int64(sizes[dead[bird] if dead[bird] < len(sizes) else _below(state, len(sizes))])
            heard = repeats = 0
            for _ in range(rule.first_tutors):
                tutor = _below(state, count)
                for slot in range(known[tutor]):
                    song = songs[tutor, slot]
                    options[np.uint32(heard)] = song
                    heard += singers[song] == 0
                    if rule.attrition:
                        singers[song], summed[song] = 1, 1.0
                    else:
                        singers[song] += 1
                        summed[song] += appeal[tutor]
            for _ in range(rule.second_tutors):
                tutor = _below(state, count)
                for slot in range(known[tutor]):
                    song = songs[tutor, slot]
                    memorised = singers[song] > 0
                    repeats += memorised
                    singers[song] += memorised
                    summed[song] += appeal[tutor] * memorised
            for i in range(heard):
                song = options[i]
                if rule.attrition:
                    factor = 1 + rule.first_stage_weight * repeats / singers[song]
                else:
                    factor = bias[np.uint32(singers[song] - 1)]
                weights[i] = factor * content[song] * summed[song]
                singers[song], summed[song] = 0, 0.0
            keep = min(max(size, rule.memory), heard)
            if keep < heard and keep < _TREE_FROM:
                _draw_by_scanning(state, options, weights, heard, keep)
            elif keep < heard:
                _draw_from_tree(state, options, weights, heard, keep, tree, spare)
            while keep > size:
                longest, last = -1.0, 0
                for i in range(keep):
                    wait = rng.standard_exponential() / weights[i]
                    last, longest = i if wait > longest else last, max(wait, longest)
                keep -= 1
                _swap(options, weights, last, keep)
            young_known[bird] = keep
            for slot in range(keep):
                young[bird, slot] = options[slot]
            while until_mutation < keep:
                if keep < types:
                    young[bird, until_mutation] = _invent(state, young[bird], keep, types)
                until_mutation += 1 + int(rng.standard_exponential() * spacing)
            until_mutation -= keep
        for bird in range(deaths):
            place = dead[bird]
            known[place], appeal[place] = young_known[bird], math.exp(demonstrator_sd * rng.standard_normal())
            for slot in range(width):
                songs[place, slot] = young[bird, slot]
    return songs, known
