"""Mutation: a learned type is replaced by one that the learner does not sing."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.chance import below, ticket
from songabc.models.culture.kernels.lanes import Array, Lanes, bits, convert, largest, load, store, where
from songabc.models.culture.kernels.state import FIRST_SONG, MUTATED, NO_SONG, Lesson, World


@kernel
def mutate(chance: Array, world: World, lesson: Lesson) -> None:
    """Each type mutates if its ticket wins, and that ticket then reads MUTATED.

    The lowest ticket goes first. So the order is random, however the rule arranged the repertoire.
    """
    learners, tickets, slots = lesson.learners, lesson.tickets, largest(load(lesson.sizes, 0))
    for slot in range(slots):
        store(tickets, slot, ticket(chance))
    threshold = convert(world.mutation_rate, np.int32)
    if slots == world.possible_types:  # who sings every type has nothing to mutate into
        last = convert(load(learners, FIRST_SONG + slots - 1), np.int32)
        threshold = where(last == NO_SONG, threshold, -(2**31))
    while True:
        lowest, mutant = threshold, convert(-1, np.int32)
        for slot in range(slots):
            drawn = load(tickets, slot)
            mutant, lowest = where(drawn < lowest, slot, mutant), where(drawn < lowest, drawn, lowest)
        short_mutant = convert(mutant, np.int16)
        if not bits(short_mutant >= 0):
            break
        invention = invent(chance, world, learners, slots, short_mutant + 1)
        for slot in range(slots):
            song = load(learners, FIRST_SONG + slot)
            store(learners, FIRST_SONG + slot, where((short_mutant == slot) & (song != NO_SONG), invention, song))
            store(tickets, slot, where(mutant == slot, MUTATED, load(tickets, slot)))


@kernel
def invent(chance: Array, world: World, learners: Array, slots: int, inventors: Lanes) -> Lanes:
    """Where the 16-bit `inventors` is not 0, a type that is not in the learner's first `slots`."""
    invention = convert(NO_SONG, np.uint16)
    while True:
        invention = where(inventors != 0, convert(below(chance, world.possible_types), np.uint16) + 1, invention)
        known = convert(0, np.uint16)
        for slot in range(slots):
            known += load(learners, FIRST_SONG + slot) == invention
        inventors = where(known == 0, 0, inventors)
        if not bits(inventors != 0):
            return invention
