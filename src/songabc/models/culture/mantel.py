"""The Mantel test, for a similarity that is zero for many pairs.

Permuting birds changes neither matrix's mean nor its spread, so r moves only with the sum of similarity x distance,
and only the pairs that share something add to that.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from songabc.arrays import Floats, Integers
from songabc.models.culture.compiling import EntryPoint

PERMUTATIONS_AT_ONCE = 256
TIE = 1e-10  # in r: equal sums may round differently


@dataclass(frozen=True)
class Mantel:
    pairs: int
    r: float  # NaN, like p, where either matrix is the same for all pairs
    p: float  # one-sided, for similarity that declines with distance


def mantel(
    similarity: Floats, distance: Floats, strata: Integers, permutations: int, rng: np.random.Generator
) -> Mantel:
    """Only pairs within a stratum count, and birds are permuted within theirs. The matrices are symmetric."""
    counted = np.triu(strata[:, None] == strata, 1)
    alike, apart = similarity[counted], distance[counted]
    if len(alike) < 2 or np.ptp(alike) == 0 or np.ptp(apart) == 0:
        return Mantel(len(alike), np.nan, np.nan)
    expected, scale = len(alike) * alike.mean() * apart.mean(), len(alike) * alike.std() * apart.std()
    shared = sparse.csr_array(np.where(counted, similarity, 0.0))
    pairs = shared.indptr.astype(np.uint64), shared.indices.astype(np.uint32), shared.data
    distance = np.ascontiguousarray(distance, np.float64)

    def correlations(orders: Integers) -> Floats:
        sums = np.empty(len(orders))
        _cross_products(*pairs, distance, orders, sums)
        return (sums - expected) / scale

    birds = np.arange(len(strata), dtype=np.uint32)
    r = float(correlations(birds[None])[0])
    members = [birds[strata == stratum] for stratum in np.unique(strata)]
    as_low = 0
    for done in range(0, permutations, PERMUTATIONS_AT_ONCE):
        orders = np.empty((min(PERMUTATIONS_AT_ONCE, permutations - done), len(birds)), np.uint32)
        for stratum in members:
            orders[:, stratum] = rng.permuted(np.tile(stratum, (len(orders), 1)), axis=1)
        as_low += int(np.count_nonzero(correlations(orders) <= r + TIE))
    return Mantel(len(alike), r, (1 + as_low) / (permutations + 1))


def _sum_cross_products(
    starts: Integers, partners: Integers, similarity: Floats, distance: Floats, orders: Integers, sums: Floats
) -> None:
    """Indices are unsigned, which spares a test for negative ones. Two sums let the additions overlap."""
    one, two = np.uint64(1), np.uint64(2)
    for trial in range(len(orders)):
        places = orders[trial]
        even = odd = 0.0
        for bird in range(len(places)):
            row = distance[places[bird]]
            at, stop = starts[bird], starts[bird + 1]
            while at + one < stop:
                even += similarity[at] * row[places[partners[at]]]
                odd += similarity[at + one] * row[places[partners[at + one]]]
                at += two
            if at < stop:
                even += similarity[at] * row[places[partners[at]]]
        sums[trial] = even + odd


_cross_products = EntryPoint(_sum_cross_products)
