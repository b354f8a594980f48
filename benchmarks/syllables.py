"""Speed of syllable typing: python benchmarks/syllables.py pairs | study FILE.csv

`pairs` times the warping on one core, beside dtaidistance if that is installed. `study` writes simulated contours
of the paper's size, for timing `songabc classify FILE.csv`.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from songabc.syllables.pairs import Pairs
from songabc.syllables.points import to_points
from songabc.syllables.settings import Comparison, Settings
from songabc.syllables.tables.measurements import read_measurements

ELEMENTS, FRAMES, REPEATS, SONGS_PER_BIRD = 3, 40, 3, 3


def write_study(path, exemplars=2000, types=160):
    """Each syllable has three elements, and so 30 points. Birds differ more than a bird's repeats do."""
    rng = np.random.default_rng(1)
    kinds = rng.integers(types, size=exemplars)
    song, repeat, element, frame = np.indices((exemplars, REPEATS, ELEMENTS, FRAMES)).reshape(4, -1)

    def trait(mean, sd):
        of_song = rng.normal(mean, sd, (types, ELEMENTS))[kinds] + rng.normal(0, sd / 20, (exemplars, ELEMENTS))
        return (of_song[:, None] + rng.normal(0, sd / 40, (exemplars, REPEATS, ELEMENTS)))[song, repeat, element]

    step, along = np.exp(trait(-0.7, 0.15)), frame / FRAMES - 0.5
    slope, bend = trait(0, 0.4), trait(0, 0.6)
    columns = {
        "Population": song // SONGS_PER_BIRD % 6,
        "Individual": song // SONGS_PER_BIRD,
        "Song": song,
        "Syllable": repeat + 1,
        "Phrase": 1,
        "Element": repeat * ELEMENTS + element + 1,
        "Time": (200 * repeat + 45 * element + trait(10, 3) + frame * step).round(2),
        "Fundamental_frequency": np.exp(trait(8.5, 0.2) + slope * along + bend * along**2).round(1),
        "Fundamental_frequency_change": ((slope + 2 * bend * along) / (FRAMES * step)).round(5),
        "Amplitude": (10 + 60 * along**2 + rng.normal(0, 1, len(song))).round(2),
        "Vibrato_amplitude": np.exp(trait(2, 1.5) + rng.normal(0, 0.2, len(song))).round(2),
        "label": kinds[song],
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def microseconds(work, pairs):
    """CPU time a pair, the best of three. The first may compile."""
    times = []
    for _ in range(3):
        before = time.process_time()
        result = work()
        times.append(time.process_time() - before)
    return 1e6 * min(times) / pairs, result


def time_pairs(exemplars=130):
    with tempfile.TemporaryDirectory() as folder:
        write_study(path := Path(folder, "simulated.csv"), exemplars)
        contours = read_measurements(path, Settings()).values
    results = []
    for precision in ("double", "single"):
        pairs = Pairs(contours, Comparison(precision=precision))
        cost, triangle = microseconds(lambda pairs=pairs: pairs.compare_all(threads=1), len(pairs))
        results.append(triangle)
        print(f"songabc, {precision} precision: {cost:.2f} us a pair")
    errors = abs(results[0] - results[1])
    print(f"single against double: at most {errors.max():.1e}; over 1e-5 in {np.mean(errors > 1e-5):.3%} of pairs")
    try:
        from dtaidistance import dtw_ndim
    except ImportError:
        return print("dtaidistance is not installed")
    points = to_points(contours, Comparison())
    series = (points.features / points.sds).reshape(len(points.counts), -1, 4)
    cost, _ = microseconds(lambda: dtw_ndim.distance_matrix_fast(series, parallel=False, compact=True), len(pairs))
    print(f"dtaidistance, one plain warping: {cost:.2f} us a pair")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["pairs"]:
            time_pairs()
        case ["study", path]:
            write_study(path)
        case _:
            sys.exit(__doc__)
