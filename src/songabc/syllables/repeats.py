"""The dissimilarity of two exemplars, from those of their repeated syllables."""

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.models.culture.compiling import EntryPoint
from songabc.syllables.points import bounds


def between_exemplars(
    triangle: Floats, ranks: Integers, elements: Integers, repeats: Integers, surcharge: float
) -> Floats:
    """The cheapest path through each block of syllables, per repeat of the longer exemplar, in condensed form.

    Syllable i is row `ranks[i]` of the lower `triangle`. Syllables with unlike numbers of elements pay the surcharge.
    """
    condensed = np.empty(len(repeats) * (len(repeats) - 1) // 2)
    _align_repeats(triangle, ranks, elements, bounds(repeats), surcharge, np.empty(repeats.max()), condensed)
    return condensed


@EntryPoint
def _align_repeats(
    triangle: Floats, ranks: Integers, elements: Integers, starts: Integers, surcharge: float, row: Floats, out: Floats
) -> None:
    at = 0
    for first in range(len(starts) - 1):
        for second in range(first + 1, len(starts) - 1):
            width = starts[second + 1] - starts[second]
            for j in range(width):
                row[j] = np.inf
            for x in range(starts[first], starts[first + 1]):
                left, diagonal = np.inf, 0.0 if x == starts[first] else np.inf
                for j in range(width):
                    y = starts[second] + j
                    high, low = max(ranks[x], ranks[y]), min(ranks[x], ranks[y])
                    cost = triangle[high * (high - 1) // 2 + low] + surcharge * (elements[x] != elements[y])
                    left, diagonal = cost + min(left, diagonal, row[j]), row[j]
                    row[j] = left
            out[at] = row[width - 1] / max(width, starts[first + 1] - starts[first])
            at += 1
