"""Do neighbours share more of their repertoires than distant birds do?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.models.culture.mantel import mantel
from songabc.models.culture.tables.repertoires import Sample

EARTH_RADIUS = 6_371_000
MAX_BIRDS = 6000  # the matrices of all pairs then take about 1.5 GB
BINS = 20
PAIRS_PER_BIN = 10  # at least


class MantelRow(NamedTuple):
    test: str
    population: str  # for the test of one
    birds: int
    birds_without_coordinates: int
    pairs: int
    r: float
    p: float
    permutations: int


class SharingRow(NamedTuple):
    """The pairs whose distance, in metres, is above `lower` and at most `upper`. The first bin includes `lower`."""

    pairs_of: str
    lower: float
    upper: float
    pairs: int
    mean_distance: float
    mean_jaccard: float


@dataclass(frozen=True)
class Geography:
    """Every pair of birds that have coordinates."""

    populations: Sequence[str]
    unplaced: Sequence[int]  # per population: birds without coordinates
    homes: Integers  # (birds,): each one's population
    jaccard: Floats  # (birds, birds)
    metres: Floats  # (birds, birds)

    def mantel_tests(self, permutations: int, seed: int) -> list[MantelRow]:
        """Over all pairs; and with several populations, over the pairs within them, and in each alone."""
        everyone, unplaced = np.arange(len(self.homes)), sum(self.unplaced)
        tests = [("overall", "", everyone, np.zeros_like(self.homes), unplaced)]
        if len(self.populations) > 1:
            tests.append(("within populations", "", everyone, self.homes, unplaced))
            for home, name in enumerate(self.populations):
                birds = everyone[self.homes == home]
                tests.append(("one population", name, birds, self.homes[birds], self.unplaced[home]))
        rows = []
        for number, (test, name, birds, strata, left_out) in enumerate(tests):
            pairs, rng = np.ix_(birds, birds), generator(seed, Purpose.ANALYSIS, slot=number)
            found = mantel(self.jaccard[pairs], self.metres[pairs], strata, permutations, rng)
            rows.append(MantelRow(test, name, len(birds), left_out, found.pairs, found.r, found.p, permutations))
        return rows

    def sharing_by_distance(self) -> list[SharingRow]:
        """In bins of equally many pairs, as far as ties allow."""
        together = self.homes[:, None] == self.homes
        rows = []
        for kind, chosen in (("same population", together), ("different populations", ~together)):
            pairs = np.triu(chosen, 1)
            if pairs.any():
                rows += _binned(kind, self.metres[pairs], self.jaccard[pairs])
        return rows


def locate(samples: Sequence[Sample]) -> Geography:
    """`samples` were read with their coordinates. A label means the same type in every population."""
    located = [sample.coordinates for sample in samples if sample.coordinates]
    if not located:
        raise SongabcError("The table has no coordinates. Add `x` and `y` in metres, or `latitude` and `longitude`.")
    places = np.concatenate([coordinates.values for coordinates in located])
    homes = np.repeat(np.arange(len(samples)), [len(sample.individuals) for sample in samples])
    placed = ~np.isnan(places[:, 0])
    if not 3 <= placed.sum() <= MAX_BIRDS:
        raise SongabcError(f"Geography takes 3 to {MAX_BIRDS} birds with coordinates, and there are {placed.sum()}.")
    places = places[placed]
    return Geography(
        [sample.population for sample in samples],
        np.bincount(homes[~placed], minlength=len(samples)).tolist(),
        homes[placed],
        _jaccard(_who_sings_what(samples)[placed]),
        _haversine(places) if located[0].degrees else cdist(places, places),
    )


def _who_sings_what(samples: Sequence[Sample]) -> sparse.csr_array:
    numbers: dict[str, int] = {}
    sung = []
    for sample in samples:
        renumbered = np.array([numbers.setdefault(label, len(numbers)) for label in sample.types])
        sung.append(renumbered[sample.repertoires[sample.repertoires >= 0]])
    starts = np.concatenate([[0], *(sample.sizes for sample in samples)]).cumsum()
    return sparse.csr_array((np.ones(starts[-1]), np.concatenate(sung), starts))


def _jaccard(sings: sparse.csr_array) -> Floats:
    both = (sings @ sings.T).toarray()
    sizes = both.diagonal()
    return both / (sizes[:, None] + sizes - both)


def _haversine(degrees: Floats) -> Floats:
    latitude, longitude = np.radians(degrees).T
    north, east = (np.sin((angles[:, None] - angles) / 2) ** 2 for angles in (latitude, longitude))
    share = north + np.outer(np.cos(latitude), np.cos(latitude)) * east
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(share, 1)))


def _binned(kind: str, metres: Floats, jaccard: Floats) -> list[SharingRow]:
    bins = min(BINS, max(len(metres) // PAIRS_PER_BIN, 1))
    uppers = np.unique(np.sort(metres)[np.arange(1, bins + 1) * len(metres) // bins - 1])
    which = np.searchsorted(uppers, metres)
    pairs = np.bincount(which)
    means = (np.bincount(which, values) / pairs for values in (metres, jaccard))
    columns = np.append(metres.min(), uppers[:-1]), uppers, pairs, *means
    return [SharingRow(kind, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]
