"""What the simulator's tests share: reference files, replicate runs and a test of equal distributions."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats

from songabc.models.culture.defaults import PAPER
from songabc.models.culture.kernels import state
from songabc.models.culture.names import STATISTICS
from songabc.models.culture.population import Population
from songabc.models.culture.statistics import population_statistics

REFERENCE = Path(__file__).with_name("reference")
LEVEL = 0.001  # of every statistical test here; all are seeded, so none fails now and then

PUBLISHED = {name: median for name, (*_, median) in PAPER.items()} | {"mortality": 0.4, "memory": 8}


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def padded(repertoires):
    table = np.full((len(repertoires), max(map(len, repertoires))), -1, np.int32)
    for row, songs in zip(table, repertoires, strict=True):
        row[: len(songs)] = list(songs)
    return table


def read_populations(path):
    labels, populations = {}, defaultdict(lambda: defaultdict(set))
    for row in read_rows(path):
        populations[row["population"]][row["individual"]].add(labels.setdefault(row["type"], len(labels)))
    return {name: padded(list(birds.values())) for name, birds in populations.items()}


def sizes_of(repertoires):
    return (repertoires >= 0).sum(axis=1)


def statistics_in(rows):
    return np.array([[float(row[name]) for name in STATISTICS] for row in rows])


SPARROWS = sizes_of(read_populations(REFERENCE / "conformity_sample.csv")["A"])


# Each way of counting and of drawing, as the two thresholds that force it. The kernels pick by the work.
PATHS = {
    "usual": None,
    "pairs and draws": (10**6, 10**6),
    "pairs and race": (10**6, 0),
    "tally and draws": (0, 10**6),
    "tally and race": (0, 0),
}


def force_path(monkeypatch, path):
    if PATHS[path]:
        monkeypatch.setattr(state, "PAIRS_UP_TO", PATHS[path][0])
        monkeypatch.setattr(state, "DRAWS_UP_TO", PATHS[path][1])


def simulate(rule, sizes, parameters, years, key, **options):
    population = Population(rule, sizes, parameters, np.array(key, np.uint64), **options)
    population.advance(years)
    return population


def replicate_statistics(rule, sizes, parameters, years, replicates, seed):
    runs = (simulate(rule, sizes, parameters, years, (seed, run)) for run in range(replicates))
    return np.array([population_statistics(run.sample()) for run in runs])


def agreement(first, second):
    """A p-value that two samples of rows have one distribution: Bonferroni over each column's two tests."""
    first, second = np.round(first, 6), np.round(second, 6)  # as in the reference files, so that ties tie
    varying = np.ptp(np.vstack([first, second]), axis=0) > 0
    first, second = first[:, varying], second[:, varying]
    levels = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
    shapes = stats.ks_2samp(first, second, method="asymp").pvalue
    return min(levels.min(), shapes.min()) * 2 * varying.sum()
