"""How common song types are, and how old.

`singers` and `ages` are (simulations, ..., types), padded with NaN.
"""

import numpy as np

from songabc.arrays import Floats, Integers

OLD = 500  # years
COMMONNESS_CLASSES = (1, 2, 3, 5, 9, 17, 33, 65, 129, 257)  # the fewest singers in each


def singer_counts(birds: int) -> Integers:
    """Where to evaluate a frequency distribution: every small count, and large ones evenly on a log scale."""
    return np.unique(np.round(np.geomspace(1, birds, 80)).astype(int))


def share_with_at_least(singers: Floats, counts: Integers) -> Floats:
    """(..., counts): the share of types that so many birds sing, or more."""
    types = (singers > 0).sum(axis=-1)
    return np.stack([(singers >= count).sum(axis=-1) / types for count in counts], axis=-1)


def age_summaries(singers: Floats, ages: Floats, years: int) -> dict[str, Floats]:
    """Those of the paper's three figures that so many years can reach, each without the axis of types."""
    oldest, old = {"age of the oldest type (years)": np.nanmax(ages, axis=-1)}, ages > OLD
    if years <= OLD:
        return oldest
    return oldest | {
        f"types older than {OLD} years (%)": 100 * old.sum(axis=-1) / (singers > 0).sum(axis=-1),
        f"syllables older than {OLD} years (%)": 100 * np.nansum(singers * old, axis=-1) / np.nansum(singers, axis=-1),
    }


def age_by_commonness(singers: Floats, ages: Floats) -> list[tuple[int, int, int, float, float, float, float]]:
    """Per class: its fewest and most singers, its types, their mean singers, and their ages' median and 95% range."""
    sung = singers > 0
    singers, ages = singers[sung], ages[sung]
    classes = np.digitize(singers, COMMONNESS_CLASSES)
    rows = []
    for number in np.unique(classes):
        counts = singers[classes == number]
        median, lower, upper = np.quantile(ages[classes == number], [0.5, 0.025, 0.975]).tolist()
        rows.append((int(counts.min()), int(counts.max()), len(counts), float(counts.mean()), median, lower, upper))
    return rows
