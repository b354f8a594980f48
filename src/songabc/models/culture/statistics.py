"""The 13 statistics of one population's sample (Lachlan et al. 2018), in the order of `names.STATISTICS`."""

import math

import numpy as np
from numpy.typing import NDArray

from songabc.errors import SongabcError
from songabc.models.culture.compiling import EntryPoint, kernel
from songabc.models.culture.kernels.lanes import count_bits
from songabc.models.culture.names import STATISTICS

_RARE = 4  # singers of a rare type, at most
_TAIL_TERMS = 50  # the authors cut the power law's tail, and its normaliser, at these many terms
_NORMALISER_TERMS = 1000


def population_statistics(repertoires: NDArray[np.int32]) -> NDArray[np.float64]:
    """The statistics of `repertoires`: (birds, width) type ids >= 0, padded with -1.

    All are finite. Log odds out of fewer than two cases are 0, as is the linkage of a single type.
    """
    repertoires = np.asarray(repertoires)
    sung = repertoires >= 0
    if repertoires.ndim != 2 or not sung.any():
        raise SongabcError("Statistics need a table of birds by types in which some bird sings.")
    present, labels = np.unique(repertoires[sung], return_inverse=True)
    birds, types = len(repertoires), len(present)
    songs = np.full(repertoires.shape, -1, np.int64)
    songs[sung] = labels
    words = -(-birds // 64)
    statistics = np.empty(len(STATISTICS))
    _measure_compiled(
        songs,
        np.zeros(types, np.int64),
        np.zeros((types, words), np.uint64),
        np.zeros(birds + 2, np.int64),
        np.empty(max(birds + _TAIL_TERMS, _NORMALISER_TERMS) + 1),
        statistics,
    )
    return statistics


def _measure(
    songs: NDArray[np.int64],
    counts: NDArray[np.int64],
    singers: NDArray[np.uint64],
    spectrum: NDArray[np.int64],
    powers: NDArray[np.float64],
    statistics: NDArray[np.float64],
) -> None:
    """Fill `statistics`. The other arrays are room to work in; spectrum[c] counts types with c singers."""
    syllables = _count_singers(songs, counts, singers)
    common_from = (syllables + 10) // 20
    rare = intermediate = common = commonest = 0
    entropy = log_sum = 0.0
    for count in counts:
        spectrum[count] += 1
        rare += count <= _RARE
        intermediate += count if 1 < count < common_from else 0
        common += count if count > 1 and count >= common_from else 0
        commonest = max(commonest, count)
        entropy += count / syllables * math.log2(count / syllables)
        log_sum += math.log(2 * count)
    exponent = len(counts) / log_sum
    sharing, sharing_several = _sharing_pairs(songs, singers)

    for index, cases in enumerate((spectrum[1], rare, intermediate, common, len(counts), commonest)):
        statistics[index] = _log_odds(cases, syllables)
    statistics[6] = entropy
    statistics[7] = exponent
    statistics[8], statistics[9] = _power_law_gaps(spectrum, len(counts), commonest, exponent, powers)
    statistics[10] = _log_odds(sharing, len(songs) * (len(songs) - 1) // 2)
    statistics[11] = _log_odds(sharing_several, sharing)
    statistics[12] = _linkage(songs, counts, syllables)


_measure_compiled = EntryPoint(_measure)


@kernel
def _count_singers(songs: NDArray[np.int64], counts: NDArray[np.int64], singers: NDArray[np.uint64]) -> int:
    """Note each type's singers, a bit per bird, and return their total. Repeats are struck from `songs`."""
    syllables = 0
    for bird in range(len(songs)):
        bit = np.uint64(1) << np.uint64(bird % 64)
        for slot, song in enumerate(songs[bird]):
            if song < 0 or singers[song, bird // 64] & bit:
                songs[bird, slot] = -1
            else:
                singers[song, bird // 64] |= bit
                counts[song] += 1
                syllables += 1
    return syllables


@kernel
def _log_odds(cases: int, total: int) -> float:
    if total < 2:
        return 0.0
    cases = min(max(cases, 1), total - 1)
    return math.log(cases / (total - cases))


@kernel
def _power_law_gaps(
    spectrum: NDArray[np.int64], types: int, commonest: int, exponent: float, powers: NDArray[np.float64]
) -> tuple[float, float]:
    """Fitted less observed share of types with k singers or more: the largest gap, and that at k = 2."""
    normaliser = 0.0
    for k in range(1, max(commonest + _TAIL_TERMS, _NORMALISER_TERMS) + 1):
        powers[k] = math.pow(k, -1 - exponent)
        normaliser += powers[k] if k <= _NORMALISER_TERMS else 0.0
    largest = at_two = 0.0
    remaining = types
    for k in range(2, commonest + 1):
        remaining -= spectrum[k - 1]
        if remaining < types:
            tail = 0.0
            for j in range(k, k + _TAIL_TERMS):
                tail += powers[j]
            gap = tail / normaliser - remaining / types
            largest = max(largest, abs(gap))
            at_two = gap if k == 2 else at_two
    return largest, at_two


@kernel
def _sharing_pairs(songs: NDArray[np.int64], singers: NDArray[np.uint64]) -> tuple[int, int]:
    """Pairs of birds that share a type, and that share two or more. A bird meets 64 earlier ones at once."""
    sharing = sharing_several = 0
    for bird in range(len(songs)):
        for word in range(bird // 64 + 1):
            once = twice = np.uint64(0)
            for song in songs[bird]:
                if song >= 0:
                    twice |= once & singers[song, word]
                    once |= singers[song, word]
            if word == bird // 64:
                earlier = (np.uint64(1) << np.uint64(bird % 64)) - np.uint64(1)
                once, twice = once & earlier, twice & earlier
            sharing += count_bits(once)
            sharing_several += count_bits(twice)
    return sharing, sharing_several


@kernel
def _linkage(songs: NDArray[np.int64], counts: NDArray[np.int64], syllables: int) -> float:
    """Each term is (p_xy - f_x f_y) / sqrt((1 - f_x)(1 - f_y)), so running sums replace a table of pairs."""
    if len(counts) < 2:
        return 0.0
    together = 0.0
    for bird in range(len(songs)):
        earlier = 0.0
        for song in songs[bird]:
            if song >= 0:
                scale = 1 / math.sqrt(1 - counts[song] / syllables)
                together += scale * earlier
                earlier += scale
    expected = weight = earlier_scaled = earlier_roots = 0.0
    for count in counts:
        share = count / syllables
        scaled, root = share / math.sqrt(1 - share), math.sqrt(share)
        expected += scaled * earlier_scaled
        weight += root * earlier_roots
        earlier_scaled += scaled
        earlier_roots += root
    return (together / len(songs) - expected) / weight
