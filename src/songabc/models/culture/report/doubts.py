"""Checks for what the 13 statistics cannot see."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from songabc.arrays import Floats
from songabc.models.culture.tables.repertoires import Sample
from songabc.sections import Alert
from songabc.tables.writing import listed

FAR = 3.5  # standard deviations
FEWEST_REPLAYS = 10


def single_songs(samples: Sequence[Sample]) -> Iterator[Alert]:
    if names := [sample.population for sample in samples if (sample.sizes > 1).sum() < 2]:
        yield Alert(
            "Two statistics cannot test the model",
            f"In {listed(names)}, no two birds sing more than one type. So `share_multiple` only repeats `share_any`, "
            "and `linkage` only the frequencies: the checks see nothing but how common the types are, which many kinds "
            "of learning can match. Compare some under `models`, and fix `tutors` if you know it. If the birds sing "
            "more than was recorded, use whole repertoires or their syllables.",
        )


def recurring_types(samples: Sequence[Sample], singers: Floats, types: Floats) -> Iterator[Alert]:
    """The statistics see one population at a time. The replays are (simulations, populations, types)."""
    if len(samples) < 2 or len(singers) < FEWEST_REPLAYS:
        return
    observed = _by_label(
        [sample.types for sample in samples], [np.bincount(each.repertoires[each.repertoires >= 0]) for each in samples]
    )
    simulated = [
        _by_label(*([row[~np.isnan(row)] for row in each] for each in replay))
        for replay in zip(types, singers, strict=True)
    ]
    likeness, usual = _likeness(observed), np.array([_likeness(each).max() for each in simulated])
    found, expected = (-np.log1p(1e-9 - each) for each in (likeness.max(), usual))  # a scale with no ceiling
    if found > max(expected.max(), expected.mean() + FAR * expected.std()):
        one, other = (samples[home].population for home in divmod(int(likeness.argmax()), len(samples)))
        (recurring, seen), usually = _recurring(observed), np.median([_recurring(each) for each in simulated], axis=0)
        yield Alert(
            "The populations are not independent",
            f"The type frequencies of {one} and {other} overlap by {likeness.max():.0%}, where the fitted model gives "
            f"its closest pair {usual.min():.0%} to {usual.max():.0%}. In all, {recurring} of {seen} types recur; "
            f"in the model, {usually[0]:.0f} of {usually[1]:.0f}. If these are years of one place, or neighbours, the "
            "fit counts one history more than once, and its intervals are too narrow: list just one under "
            "`populations`. If each has its own numbering of types, put its name in the labels.",
            is_misfit=True,
        )


def _by_label(labels: Sequence[Any], singers: Sequence[Any]) -> sparse.csr_array:
    """(populations, types)."""
    columns, starts = np.unique(np.concatenate(labels), return_inverse=True)[1], np.cumsum([0, *map(len, labels)])
    return sparse.csr_array((np.concatenate(singers).astype(float), columns, starts))


def _likeness(singers: sparse.csr_array) -> Floats:
    """Bhattacharyya's coefficient of each pair's frequencies, above the diagonal."""
    roots = (singers / singers.sum(axis=1)[:, None]).sqrt()
    return np.triu((roots @ roots.T).toarray(), 1)


def _recurring(singers: sparse.csr_array) -> tuple[int, int]:
    return int((np.bincount(singers.indices) > 1).sum()), singers.shape[1]
