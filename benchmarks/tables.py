"""Time `read_repertoires` beside `pandas.read_csv`, which only parses: python benchmarks/tables.py [ROWS]"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from songabc.models.culture.tables.repertoires import read_repertoires


def write_table(path: Path, rows: int) -> None:
    """Ten populations, three rows a bird, 500 types."""
    types = np.random.default_rng(1).integers(500, size=rows).tolist()
    lines = (f"site{row // 3 % 10},bird{row // 3},s{song_type}\n" for row, song_type in enumerate(types))
    path.write_text("population,individual,type\n" + "".join(lines))


def main(rows: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "repertoires.csv"
        write_table(path, rows)
        print(f"{rows:,} rows, {path.stat().st_size / 1e6:.1f} MB; best of 3")
        for name, read in {
            "read_repertoires": lambda: read_repertoires(path),
            "pandas.read_csv": lambda: pd.read_csv(path, dtype=str, keep_default_na=False),
        }.items():
            # timeit would otherwise turn off garbage collection, which users pay for.
            print(f"{name:17} {min(timeit.repeat(read, 'gc.enable()', number=1, repeat=3)):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
