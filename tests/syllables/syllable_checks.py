"""What the tests of syllable typing share, and a plain, slow twin of the compiled comparison."""

import csv
import io
import math
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from songabc.cli import main
from songabc.syllables.pairs import Pairs
from songabc.syllables.points import bounds, to_points

REFERENCE = Path(__file__).with_name("reference")
CONTOURS = REFERENCE / "contours.csv"
FROM_ZERO = Path(__file__).with_name("luscinia_from_zero.csv")  # simulated
SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


def reference(name):
    return np.loadtxt(REFERENCE / f"{name}.csv", delimiter=",")


def classify(capsys, *arguments):
    main(["classify", *map(str, arguments)])
    printed = capsys.readouterr()
    return list(csv.DictReader(io.StringIO(printed.out))), printed.err


def syllable_matrix(contours, settings, threads=1):
    pairs = Pairs(contours, settings)
    matrix = np.zeros((len(pairs.ranks),) * 2)
    matrix[np.tril_indices(len(matrix), -1)] = pairs.compare_all(threads)
    return (matrix + matrix.T)[np.ix_(pairs.ranks, pairs.ranks)]


def plain_matrix(contours, settings):
    points = to_points(contours, settings)
    edges = bounds(points.counts)
    syllables = [range(start, stop) for start, stop in pairwise(edges)]
    directed = np.array([[x != y and plain_score(points, x, y, settings) for y in syllables] for x in syllables], float)
    return np.maximum(directed, directed.T)


def plain_score(points, x, y, settings):
    x, y = (list(each) * (2 if len(each) == 1 else 1) for each in (x, y))
    time, sds = points.features[:, 0], points.sds
    weights = np.where(sds > 0, settings.weights, 0)
    span = max(time[x[-1]] - time[x[0]], time[y[-1]] - time[y[0]])
    sds[0] = settings.time_mix * span + (1 - settings.time_mix) * sds[0]
    scale = np.divide(weights / weights.sum(), sds, out=np.zeros(4), where=sds > 0)
    n, m, scores = len(x), len(y) - 1, []
    for offset in settings.offsets:
        shift, costs = np.array([offset * (time[x[-1]] - time[y[-1]]), 0, 0, 0]), np.full((n, m), math.inf)
        for i, j in product(range(n), range(m)):
            if abs((i + 1) * m - (j + 1) * n) / math.sqrt(n * n + m * m) <= settings.warp_limit * max(n, m):
                start, end = points.features[y[j : j + 2]] * scale
                joined = points.element[y[j]] == points.element[y[j + 1]]
                costs[i, j] = to_segment((points.features[x[i]] + shift) * scale, start, end, joined)
        rows, columns = np.transpose(cheapest_path(costs))
        scores.append(np.average(costs[rows, columns], weights=points.weights[x][rows]))
    return min(scores)


def to_segment(point, start, end, joined):
    step = end - start
    if joined and step @ step >= 1e-9 and 0 <= (foot := (point - start) @ step / (step @ step)) <= 1:
        distance = math.dist(point, start + foot * step)
        return distance if distance**2 >= 1e-9 else 0
    return min(math.dist(point, start), math.dist(point, end))


def cheapest_path(costs):
    best = {(-1, -1): (0, [])}
    for i, j in np.ndindex(costs.shape):
        before = [best[cell] for cell in ((i - 1, j), (i - 1, j - 1), (i, j - 1)) if cell in best]
        total, path = min(before, key=lambda each: each[0])
        best[i, j] = total + costs[i, j], [*path, (i, j)]
    return best[i, j][1]
