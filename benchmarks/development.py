"""The gradual learner against its plain compiled twin, side by side: python benchmarks/development.py"""

import sys
import time
from pathlib import Path

import numpy as np

from songabc.models.development.learner import Learner
from songabc.models.development.scenarios import SCENARIOS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "development"))
from plain_learner import plain_develop

ROUNDS, RUNS = 9, 40


def milliseconds(run):
    began = time.process_time()
    for seed in range(RUNS):
        run(seed)
    return 1000 * (time.process_time() - began) / RUNS


def main():
    panel = SCENARIOS["c"]

    def plain(seed):
        return plain_develop(Learner(), panel.start, panel.phases, np.random.default_rng(seed))

    plain(0), panel.run(0)  # compile
    slow, fast = np.median([[milliseconds(plain), milliseconds(panel.run)] for _ in range(ROUNDS)], axis=0)
    print(f"Panel c, CPU ms per run: plain {slow:.3f}, songabc {fast:.3f}; {slow / fast:.1f} times as fast")


if __name__ == "__main__":
    main()
