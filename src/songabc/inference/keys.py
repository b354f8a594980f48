"""Every random number of a fit comes from its seed and a key, never from the order of work."""

from enum import IntEnum

import numpy as np

from songabc.arrays import Integers


class Purpose(IntEnum):
    SIMULATION = 0
    PROPOSAL = 1
    PLANNING = 2
    DRAWS = 3
    ANALYSIS = 4
    PREDICTIVE = 5
    VALIDATION = 6
    SIGNATURE = 7
    ENDING = 8
    TRIAL = 9
    NORMALISING = 10
    LEARNING = 11
    TESTING = 12
    POWER = 13


def generator(seed: int, purpose: int, generation: int = 0, slot: int = 0, attempt: int = 0) -> np.random.Generator:
    """That of SeedSequence(seed, spawn_key=(purpose, generation, slot, attempt)), which is slow to pack its words."""
    words = np.array([seed & 0xFFFFFFFF, seed >> 32, 0, 0, purpose, generation, slot, attempt], np.uint32)
    return np.random.Generator(np.random.PCG64(words))


def keys_of(
    purpose: Purpose, slots: Integers, generation: Integers | int = 0, attempts: Integers | int = 0
) -> Integers:
    return np.column_stack(np.broadcast_arrays(int(purpose), generation, slots, attempts))
