"""All pairs of syllables, in parts that can be compared apart and on several threads."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.models.culture.kernels.lanes import aligned
from songabc.syllables import warping
from songabc.syllables.points import Contours, Points, bounds, to_points
from songabc.syllables.repeats import between_exemplars
from songabc.syllables.settings import Comparison
from songabc.syllables.warping import GROUP

CELLS_PER_PART = 1e10  # of the warping grids: some ten seconds of one core


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pair_count(items: int) -> int:
    return items * (items - 1) // 2


class Pairs:
    """Syllables are ranked by length, so that a vector's lanes end together. Their dissimilarities form the lower
    triangle, row by row, in that order; a part is a range of its rows."""

    def __init__(self, contours: Contours, settings: Comparison) -> None:
        self._contours, self._settings = contours, settings
        points = to_points(contours, settings)
        order = np.argsort(points.counts, kind="stable")
        self.ranks = np.argsort(order)
        self._groups = _in_groups(points, np.pad(order, (0, -len(order) % GROUP), "edge"), settings)
        cells = np.square(self._groups.starts * float(GROUP)) * len(settings.offsets)  # up to each group
        edges = np.unique(np.searchsorted(cells, np.linspace(0, cells[-1], 1 + math.ceil(cells[-1] / CELLS_PER_PART))))
        self.parts = [range(*pair) for pair in pairwise(edges.tolist())]

    def __len__(self) -> int:
        return pair_count(len(self.ranks))

    def place(self, part: range) -> slice:
        """Of a range of groups, in the triangle."""
        return slice(*(pair_count(min(group * GROUP, len(self.ranks))) for group in (part.start, part.stop)))

    def compare(self, part: range, threads: int) -> Floats:
        whole = self.place(part)
        values = np.empty(whole.stop - whole.start)

        def compare_group(group: int) -> None:
            rows, own = min(GROUP, len(self.ranks) - group * GROUP), self.place(range(group, group + 1))
            room, triangle = warping.room_for(self._groups), values[own.start - whole.start : own.stop - whole.start]
            warping.COMPARE_GROUP[self._groups.points.dtype](self._groups, group, rows, room, triangle)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(compare_group, reversed(part)))  # the longest first
        if not np.isfinite(values).all():
            raise SongabcError(
                f"warp_limit ({self._settings.warp_limit:g}) leaves no way to align some of the syllables. Raise it."
            )
        return values

    def compare_all(self, threads: int) -> Floats:
        triangle = np.empty(len(self))
        for part in self.parts:
            triangle[self.place(part)] = self.compare(part, threads)
        return triangle

    def between_exemplars(self, triangle: Floats) -> Floats:
        """In SciPy's condensed form."""
        surcharge = self._settings.element_cost * float(triangle.mean())
        return between_exemplars(triangle, self.ranks, self._contours.elements, self._contours.repeats, surcharge)


def _in_groups(points: Points, order: np.ndarray, settings: Comparison) -> warping.Groups:
    sds = points.sds
    weights = np.where(sds > 0, settings.weights, 0)
    if not weights.any():
        raise SongabcError("No measure that has a weight varies, so the syllables cannot be compared.")
    weights = weights / weights.sum()
    # Centred, so that single precision is spent on the differences.
    scaled = (points.features - points.features.mean(axis=0)) * weights / np.where(sds > 0, sds, 1)
    time = points.features[:, 0]
    records = np.column_stack([time, scaled[:, 1:], points.weights, np.diff(points.element, append=-1) != 0])

    edges = bounds(points.counts)
    firsts, lasts = edges[order].reshape(-1, GROUP), edges[order + 1].reshape(-1, GROUP) - 1
    counts = np.maximum(lasts - firsts + 1, 2)  # a lone point is a segment of no length
    starts = bounds(counts[:, -1])
    group = np.repeat(np.arange(len(counts)), counts[:, -1])
    taken = np.minimum(firsts[group] + (np.arange(len(group)) - starts[group])[:, None], lasts[group])
    time_sds = settings.time_mix * (time[lasts] - time[firsts]) + (1 - settings.time_mix) * sds[0]

    dtype = np.dtype(settings.precision)
    table = aligned((len(taken) * warping.POINT_ROWS, GROUP), dtype)
    table[:] = records[taken].swapaxes(1, 2).reshape(-1, GROUP)
    about = np.stack([counts, time[lasts], time_sds], axis=1).reshape(-1, GROUP).astype(dtype)
    offsets, rounding = np.array(settings.offsets, float), 8 * float(np.finfo(dtype).eps)
    return warping.Groups(table, starts, about, offsets, float(weights[0]), float(settings.warp_limit), rounding)
