"""From dissimilarities to types, and how far those agree with a person's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.syllables.silhouettes import silhouette_curves


@dataclass(frozen=True)
class Clustering:
    tree: Floats  # SciPy's linkage matrix
    silhouette: Floats  # for k = 1 to the number of exemplars
    luscinia_index: Floats
    types: Integers  # of each exemplar, numbered from 1 in order of first appearance

    @property
    def count(self) -> int:
        return int(self.types.max())


def check_type_count(exemplars: int, types: int | None) -> None:
    if exemplars < (2 if types else 3):
        raise SongabcError(f"Choosing types needs 3 exemplars, or 2 if `types` is set. There are {exemplars}.")
    if types and types > exemplars:
        raise SongabcError(f"{exemplars} exemplars cannot make {types} types.")


def cluster(condensed: Floats, linkage: str = "average", types: int | None = None) -> Clustering:
    """Without `types`, the tree is cut where the silhouette index first reaches its peak."""
    condensed = np.asarray(condensed, float)
    tree = hierarchy.linkage(condensed, linkage)
    check_type_count(len(tree) + 1, types)
    silhouette, luscinia_index = silhouette_curves(condensed, tree)
    if not types and not condensed.any():
        raise SongabcError("All the exemplars are identical, so there are no types to tell apart.")
    return Clustering(tree, silhouette, luscinia_index, cut(tree, types or int(np.nanargmax(silhouette)) + 1))


def cut(tree: Floats, count: int) -> Integers:
    """Exactly `count` types, also where merges tie in height, which SciPy's `fcluster` does not promise."""
    items = len(tree) + 1
    roots = np.arange(2 * items - count)
    for step in reversed(range(items - count)):
        roots[tree[step, :2].astype(int)] = roots[items + step]
    _, firsts, types = np.unique(roots[:items], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[types] + 1


def agreement(labels: Sequence[object], types: Sequence[object]) -> float:
    """Normalised mutual information, 2 I(U; V) / (H(U) + H(V))."""
    from sklearn.metrics import normalized_mutual_info_score  # slow to import

    return float(normalized_mutual_info_score(labels, types))
