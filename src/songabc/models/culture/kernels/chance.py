"""Random numbers, one for each lane. Only exactly rounded arithmetic is used, so every CPU gets the same."""

import math

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import (
    CHUNK,
    Array,
    Lanes,
    aligned,
    convert,
    join,
    load_chunk,
    reinterpret,
    sqrt,
    store,
    store_chunk,
)

_State = tuple[Lanes, Lanes, Lanes, Lanes]

_LN2 = math.log(2)
_MANTISSA_BITS = 23
_SQRT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))


def seeded(key: Array) -> Array:
    """The state of eight SFC64 generators, a column each, hashed from all 128 bits of the key."""
    chance = aligned((4, CHUNK), np.uint64)
    chance.flat[:] = np.random.SeedSequence(key.astype("<u8").view("<u4")).generate_state(chance.size, np.uint64)
    return chance


def odds(probability: float) -> int:
    """The number that a `ticket` lies below with this probability."""
    return round(probability * 2**31) - 2**31


@kernel
def _sfc64(a: Lanes, b: Lanes, c: Lanes, counter: Lanes) -> tuple[Lanes, _State]:
    output = a + b + counter
    return output, (b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + output, counter + 1)


@kernel
def _take_state(chance: Array) -> _State:
    return load_chunk(chance, 0), load_chunk(chance, 1), load_chunk(chance, 2), load_chunk(chance, 3)


@kernel
def _keep_state(chance: Array, state: _State) -> None:
    for part in range(len(state)):
        store_chunk(chance, part, state[part])


@kernel
def _next_words(state: _State) -> tuple[Lanes, _State]:
    first, state = _sfc64(*state)
    second, state = _sfc64(*state)
    return reinterpret(join(first, second), np.uint32), state


@kernel
def random_words(chance: Array) -> Lanes:
    """32 random bits in each lane."""
    words, state = _next_words(_take_state(chance))
    _keep_state(chance, state)
    return words


@kernel
def ticket(chance: Array) -> Lanes:
    """Negative whole numbers, to compare with `odds`."""
    return reinterpret(random_words(chance) | 2**31, np.int32)


@kernel
def below(chance: Array, bound: int) -> Lanes:
    """Whole numbers from 0 to bound - 1."""
    return _scale(random_words(chance), bound)


@kernel
def fill_below(chance: Array, bound: int, table: Array) -> None:
    """What `below` would give for each row in turn, but with the generators staying in registers."""
    state = _take_state(chance)
    for row in range(len(table)):
        words, state = _next_words(state)
        store(table, row, _scale(words, bound))
    _keep_state(chance, state)


@kernel
def _scale(words: Lanes, bound: int) -> Lanes:
    pairs = reinterpret(words, np.uint64)
    factor = bound & 0xFFFFFFFF
    low, high = (pairs & 0xFFFFFFFF) * factor, (pairs >> 32) * factor
    return reinterpret((low >> 32) | (high >> 32 << 32), np.int32)


@kernel
def uniform(chance: Array) -> Lanes:
    """From 0 up to 1, but never 1."""
    return convert(reinterpret(random_words(chance) >> 8, np.int32), np.float32) * 2.0**-24


@kernel
def exponential(chance: Array) -> Lanes:
    whole = reinterpret(random_words(chance) >> 1, np.int32)
    return 0 - log((convert(whole, np.float32) + 0.5) * 2.0**-31)


@kernel
def normal(chance: Array) -> Lanes:
    """Standard normal, by Box and Muller's method."""
    radius = sqrt(2 * exponential(chance))
    return radius * sin((uniform(chance) - 0.5) * math.pi)


@kernel
def log(x: Lanes) -> Lanes:
    """The natural logarithm, by a series for what is left after the nearest power of two."""
    pattern = reinterpret(x, np.int32)
    power = (pattern - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    rest = reinterpret(pattern - (power << _MANTISSA_BITS), np.float32)
    s = (rest - 1) / (rest + 1)
    q = s * s
    return convert(power, np.float32) * _LN2 + s * (2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7))))


@kernel
def exp2(x: Lanes) -> Lanes:
    """2 ** x for x between -126 and 126, by a series for what is left after the nearest whole number."""
    power = convert(x + 128.5, np.int32) - 128
    r = (x - convert(power, np.float32)) * _LN2
    rest = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return reinterpret(reinterpret(rest, np.int32) + (power << _MANTISSA_BITS), np.float32)


@kernel
def sin(x: Lanes) -> Lanes:
    """The sine within a quarter turn of zero, by its series."""
    q = x * x
    return x * (1 - q * (1 / 6 - q * (1 / 120 - q * (1 / 5040 - q * (1 / 362880 - q * (1 / 39916800))))))
