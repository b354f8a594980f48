"""Luscinia's dynamic time warping, compiled. The points of eight syllables, one in each lane of a vector, are
warped at once onto the segments of another.

Every table here is eight numbers wide, and a record is a few consecutive rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from songabc.models.culture.compiling import EntryPoint, kernel, loop
from songabc.models.culture.kernels.lanes import CHUNK, Array, Lanes, aligned, bits, sqrt, where
from songabc.models.culture.kernels.lanes import load_chunk as load
from songabc.models.culture.kernels.lanes import store_chunk as store

GROUP = CHUNK
TIME, FREQUENCY, CHANGE, VIBRATO, WEIGHT, ENDS_ELEMENT, POINT_ROWS = range(7)
COUNT, LAST_TIME, TIME_SD, GROUP_ROWS = range(4)
# A point seen from a segment's start: its scaled time, and the other features' part in two dot products.
SCALED_TIME, ALONG, SQUARED, LOCAL_COST, VIEW_ROWS = range(5)
# Sums along the cheapest path to a cell.
COST, WEIGHTED_COST, TOTAL_WEIGHT, CELL_ROWS = range(4)
NEGLIGIBLE = 1e-9  # Luscinia's limit for a squared length
STEEP = 1e25


class Groups(NamedTuple):
    """Syllables in groups of eight. In a group the last is the longest, and the others repeat their last point."""

    points: Array  # every feature but time is scaled
    starts: Array  # each group's first point, and then the number of points
    about: Array
    offsets: Array
    time_weight: float
    warp_limit: float
    rounding: float  # relative error of a squared distance


class Room(NamedTuple):
    views: Array
    cells: Array  # one column of the grid for each offset
    band: Array
    scores: Array  # (2, 8, 8): both directions between two groups


def room_for(groups: Groups) -> Room:
    longest, dtype = int(np.diff(groups.starts).max()), groups.points.dtype
    rows = (longest * VIEW_ROWS, longest * len(groups.offsets) * CELL_ROWS, 1)
    views, cells, band = (aligned((count, GROUP), dtype) for count in rows)
    return Room(views, cells, band, np.zeros((2, GROUP, GROUP)))


@kernel
def _lesser(first: Lanes, second: Lanes) -> Lanes:
    return where(first < second, first, second)


@kernel
def _view_points(points: Array, first: int, count: int, at: int, lane: int, views: Array) -> Any:
    """What the offsets share. Returns the squared length of the segment that starts at row `at`, time aside."""
    start = points[at + FREQUENCY, lane], points[at + CHANGE, lane], points[at + VIBRATO, lane]
    end = at + POINT_ROWS
    step = (
        points[end + FREQUENCY, lane] - start[0],
        points[end + CHANGE, lane] - start[1],
        points[end + VIBRATO, lane] - start[2],
    )
    for i in range(count):
        row = (first + i) * POINT_ROWS
        frequency = load(points, row + FREQUENCY) - start[0]
        change = load(points, row + CHANGE) - start[1]
        vibrato = load(points, row + VIBRATO) - start[2]
        store(views, i * VIEW_ROWS + ALONG, frequency * step[0] + change * step[1] + vibrato * step[2])
        store(views, i * VIEW_ROWS + SQUARED, frequency * frequency + change * change + vibrato * vibrato)
    return step[0] * step[0] + step[1] * step[1] + step[2] * step[2]


@kernel
def _set_band(groups: Groups, group: int, segments: int, band: Array) -> None:
    """The largest |i m - j n| that the warp limit allows."""
    for lane in range(GROUP):
        count = int(groups.about[group * GROUP_ROWS + COUNT, lane])
        diagonal, allowed = math.sqrt(count**2 + segments**2), groups.warp_limit * max(count, segments)
        widest = int(allowed * diagonal) + 1
        while widest / diagonal > allowed:
            widest -= 1
        band[0, lane] = widest


@kernel
def _forbid(room: Room, count: int, segments: int, progress: Lanes) -> None:
    band = load(room.band, 0)
    for i in range(count):
        ahead, row = progress - (i + 1) * segments, i * VIEW_ROWS + SQUARED
        store(room.views, row, where(ahead * -1 > band, np.inf, where(ahead > band, np.inf, load(room.views, row))))


@kernel
def _measure(views: Array, count: int, start: Lanes, segment: Any) -> None:
    """The squared distance from each point to the nearest place on the segment."""
    duration, squared_length, threshold, slope, on_line, on_end = segment
    for row in range(0, count * VIEW_ROWS, VIEW_ROWS):
        time = load(views, row + SCALED_TIME) - start
        along = load(views, row + ALONG) + time * duration
        foot = (along - threshold) * slope
        nearest = where(foot > 0, foot, 0)
        nearest = where(nearest < 1, nearest, 1)
        squared = load(views, row + SQUARED) + time * time - nearest * (along + along - nearest * squared_length)
        if bits(squared < on_line):
            squared = where(squared < where(foot == nearest, on_line, on_end), 0, squared)
        store(views, row + LOCAL_COST, squared)


@kernel
def _advance(points: Array, first: int, count: int, room: Room, column: int, corner: float, zero: Lanes) -> None:
    """Extend the cheapest paths by one segment. Carrying their weighted sums along saves tracing them back."""
    cells = room.cells
    cost, weighted, total = zero + np.inf, zero, zero
    diagonal = zero + corner, zero, zero
    for i in range(count):
        distance = sqrt(load(room.views, i * VIEW_ROWS + LOCAL_COST))
        weight = load(points, (first + i) * POINT_ROWS + WEIGHT)
        cell = (column + i) * CELL_ROWS
        left = load(cells, cell + COST), load(cells, cell + WEIGHTED_COST), load(cells, cell + TOTAL_WEIGHT)
        # Ties go to the cell above, and then to the diagonal.
        sideways, earlier = left[0] < diagonal[0], _lesser(left[0], diagonal[0])
        across = earlier < cost
        cost = _lesser(earlier, cost) + distance
        weighted = where(across, where(sideways, left[1], diagonal[1]), weighted) + weight * distance
        total = where(across, where(sideways, left[2], diagonal[2]), total) + weight
        store(cells, cell + COST, cost)
        store(cells, cell + WEIGHTED_COST, weighted)
        store(cells, cell + TOTAL_WEIGHT, total)
        diagonal = left


@kernel
def _segment(duration: Lanes, rest: float, is_gap: float, rounding: float) -> Any:
    """Across a gap, or where the segment has no length, the nearest place jumps half-way from one end to the other."""
    squared_length = duration * duration + rest
    ends_only = squared_length < (np.inf if is_gap else NEGLIGIBLE)
    threshold, slope = where(ends_only, squared_length * 0.5, 0), where(ends_only, STEEP, 1 / squared_length)
    on_end = squared_length * rounding
    on_line = where(ends_only, on_end, where(on_end > NEGLIGIBLE, on_end, NEGLIGIBLE))
    return duration, squared_length, threshold, slope, on_line, on_end


@loop
def _warp_onto(groups: Groups, group: int, other: int, lane: int, room: Room, scores: Array) -> None:
    """The directed score from each syllable of `group` to the one in `lane` of `other`."""
    points, about, offsets = groups.points, groups.about, groups.offsets
    first, own, theirs = groups.starts[group], group * GROUP_ROWS, other * GROUP_ROWS
    count, segments = groups.starts[group + 1] - first, int(about[theirs + COUNT, lane]) - 1
    time_sd = load(about, own + TIME_SD)
    time_sd = where(time_sd > about[theirs + TIME_SD, lane], time_sd, about[theirs + TIME_SD, lane])
    scale = where(time_sd > 0, groups.time_weight / time_sd, 0)
    lag = load(about, own + LAST_TIME) - about[theirs + LAST_TIME, lane]
    for i in range(count):
        store(room.views, i * VIEW_ROWS + SCALED_TIME, load(points, (first + i) * POINT_ROWS + TIME) * scale)
    for cell in range(count * len(offsets)):
        store(room.cells, cell * CELL_ROWS + COST, np.inf)
    if groups.warp_limit < 1:
        _set_band(groups, group, segments, room.band)
    for j in range(segments):
        at = (groups.starts[other] + j) * POINT_ROWS
        rest, time = _view_points(points, first, count, at, lane, room.views), points[at + TIME, lane]
        if groups.warp_limit < 1:
            _forbid(room, count, segments, load(about, own + COUNT) * (j + 1))
        duration = scale * (points[at + POINT_ROWS + TIME, lane] - time)
        segment = _segment(duration, rest, points[at + ENDS_ELEMENT, lane], groups.rounding)
        for k in range(len(offsets)):
            _measure(room.views, count, (time - lag * offsets[k]) * scale, segment)
            _advance(points, first, count, room, k * count, np.inf if j else 0.0, scale * 0)
    for each in range(GROUP):
        scores[each] = np.inf
        for k in range(len(offsets)):
            cell = (k * count + int(about[own + COUNT, each]) - 1) * CELL_ROWS
            if room.cells[cell + COST, each] < np.inf:
                score = room.cells[cell + WEIGHTED_COST, each] / room.cells[cell + TOTAL_WEIGHT, each]
                scores[each] = min(scores[each], score)


def _compare_group(groups: Groups, group: int, rows: int, room: Room, triangle: Array) -> None:
    """Fill the part of the lower triangle, row by row, that the first `rows` syllables of a group make."""
    for other in range(group + 1):
        for direction in range(2):
            source, target = (other, group) if direction else (group, other)
            for lane in range(GROUP):
                _warp_onto(groups, source, target, lane, room, room.scores[direction, lane])
        at = other * GROUP
        for row in range(rows):
            for lane in range(row if other == group else GROUP):
                triangle[at + lane] = max(room.scores[0, lane, row], room.scores[1, row, lane])
            at += group * GROUP + row


COMPARE_GROUP = {np.dtype(dtype): EntryPoint(_compare_group) for dtype in (np.float64, np.float32)}
