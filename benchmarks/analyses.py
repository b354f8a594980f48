"""The Mantel test beside scikit-bio's, and the leave-one-out step, in CPU seconds.

pip install scikit-bio
OMP_NUM_THREADS=1 python benchmarks/analyses.py TABLE_WITH_COORDINATES
"""

import sys
import time
from pathlib import Path

import numpy as np
from skbio.stats.distance import DistanceMatrix
from skbio.stats.distance import mantel as peer_mantel

from songabc.inference.validation import leave_one_out
from songabc.models.culture.geography import locate
from songabc.models.culture.mantel import mantel
from songabc.models.culture.tables.repertoires import read_repertoires

PERMUTATIONS = 9999
SIMULATIONS = 100_000


def timed(repeats, function, *arguments, **keywords):
    """The result, and the least time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function(*arguments, **keywords)
        times.append(time.process_time() - start)
    return result, min(times)


def compare_mantel(name, samples):
    birds, rng = locate(samples), np.random.default_rng(1)
    ours, our_time = timed(3, mantel, birds.jaccard, birds.metres, np.zeros_like(birds.homes), PERMUTATIONS, rng)
    # scikit-bio takes distances, which reverses the sign of r.
    matrices = DistanceMatrix(1 - birds.jaccard), DistanceMatrix(birds.metres)
    (r, p, _), peer_time = timed(3, peer_mantel, *matrices, permutations=PERMUTATIONS, alternative="greater", seed=1)
    print(
        f"{name}, {len(birds.homes)} birds: r {ours.r:.12f}, p {ours.p:.4f}, {our_time:.3f} s; "
        f"scikit-bio r {-r:.12f}, p {p:.4f}, {peer_time:.3f} s; {peer_time / our_time:.1f} times"
    )


def time_leave_one_out(components):
    """Points that fill all their dimensions evenly are the slowest to search."""
    rng = np.random.default_rng(1)
    _, seconds = timed(1, leave_one_out, rng.random((SIMULATIONS, 12)), rng.normal(size=(SIMULATIONS, components)))
    print(f"leave-one-out, {SIMULATIONS} simulations, 12 parameters, {components} components: {seconds:.1f} s")


if __name__ == "__main__":
    samples = read_repertoires(Path(sys.argv[1]), coordinates=True)
    compare_mantel("all", list(samples.values()))
    for name, sample in samples.items():
        compare_mantel(name, [sample])
    for components in (6, 13):
        time_leave_one_out(components)
