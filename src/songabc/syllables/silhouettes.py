"""The silhouette index at every cut of a tree, updated merge by merge.

Each item keeps its total distance to every cluster. Its mean distance to a merged cluster lies between those to the
two parts, so its nearest cluster can change only if that was one of them.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform

from songabc.arrays import Floats, Integers
from songabc.models.culture.compiling import EntryPoint, kernel


class _State(NamedTuple):
    """The k clusters are kept in the first k columns, so that a search reads consecutive memory."""

    totals: Floats  # (items, columns)
    sizes: Floats  # per column
    frozen: Floats  # per column: the sum of its members' silhouettes when it formed
    nodes: Integers  # per column: its node in the tree
    columns: Integers  # per node
    own: Integers  # per item, as are the rest: its column
    inside: Floats  # mean distance to the rest of its cluster
    nearest: Integers  # the column of the nearest other cluster
    outside: Floats  # mean distance to that one
    runner_up: Floats  # no third cluster is nearer than this


def silhouette_curves(condensed: Floats, tree: Floats) -> tuple[Floats, Floats]:
    """The textbook index and Luscinia's, for k = 1 to the number of items; NaN at both ends.

    In the textbook index (Rousseeuw 1987) an item alone scores 0. Luscinia leaves such items out, and scores a
    cluster's members once, when it forms.
    """
    items = len(tree) + 1
    state = _State(
        totals=squareform(condensed),
        sizes=np.ones(items),
        frozen=np.zeros(items),
        nodes=np.arange(items),
        columns=np.arange(2 * items),
        own=np.arange(items),
        inside=np.zeros(items),
        nearest=np.zeros(items, int),
        outside=np.zeros(items),
        runner_up=np.zeros(items),
    )
    curves = np.full((2, items), np.nan)
    _follow_merges(state, np.ascontiguousarray(tree[:, :2], int), curves)
    return curves[0], curves[1]


@kernel
def _find_nearest(state: _State, item: int, clusters: int) -> None:
    nearest, least, next_least = -1, np.inf, np.inf
    for column in range(clusters):
        if state.totals[item, column] < next_least * state.sizes[column] and column != state.own[item]:
            mean = state.totals[item, column] / state.sizes[column]
            if mean < least:
                nearest, least, next_least = column, mean, least
            else:
                next_least = mean
    state.nearest[item], state.outside[item], state.runner_up[item] = nearest, least, next_least


@kernel
def _renumbered(column: int, kept: int, freed: int, last: int) -> int:
    return kept if column == freed else freed if column == last else column


@kernel
def _merge(state: _State, kept: int, freed: int, last: int) -> None:
    """Add the column `freed` to the lower one `kept`, and move the last into its place."""
    totals, size = state.totals, state.sizes[kept] + state.sizes[freed]
    for item in range(len(totals)):
        totals[item, kept] += totals[item, freed]
        totals[item, freed] = totals[item, last]
    state.sizes[kept], state.sizes[freed], state.frozen[freed] = size, state.sizes[last], state.frozen[last]
    state.nodes[freed] = state.nodes[last]
    state.columns[state.nodes[freed]] = freed
    for item in range(len(totals)):
        own = state.own[item] = _renumbered(state.own[item], kept, freed, last)
        state.nearest[item] = _renumbered(state.nearest[item], kept, freed, last)
        if own == kept:
            state.inside[item] = totals[item, kept] / (size - 1)
        if state.nearest[item] == kept:
            state.outside[item] = totals[item, kept] / size
            if own == kept or state.outside[item] > state.runner_up[item]:
                _find_nearest(state, item, last)


@EntryPoint
def _follow_merges(state: _State, merges: Integers, curves: Floats) -> None:
    items = len(state.own)
    for item in range(items):
        _find_nearest(state, item, items)
    for step in range(items - 2):
        first, second, clusters = state.columns[merges[step, 0]], state.columns[merges[step, 1]], items - step - 1
        kept = min(first, second)
        _merge(state, kept, max(first, second), clusters)
        state.nodes[kept], state.columns[items + step], state.frozen[kept] = items + step, kept, 0
        total, accompanied = 0.0, 0
        for item in range(items):
            if state.sizes[state.own[item]] > 1:
                inside, outside = state.inside[item], state.outside[item]
                silhouette = (outside - inside) / max(inside, outside) if inside != outside else 0.0
                total, accompanied = total + silhouette, accompanied + 1
                if state.own[item] == kept:
                    state.frozen[kept] += silhouette
        curves[0, clusters - 1], curves[1, clusters - 1] = total / items, state.frozen[:clusters].sum() / accompanied
