"""A table of repertoires: one row per syllable type in one bird's repertoire."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from songabc.errors import SongabcError
from songabc.tables.cells import read_rows

COLUMNS = ("population", "individual", "type")


@dataclass(frozen=True)
class Sample:
    """The birds recorded in one population, in order of first appearance."""

    population: str
    individuals: tuple[str, ...]
    repertoires: NDArray[np.int32]  # (birds, width): types numbered from 0, padded with -1

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray((self.repertoires >= 0).sum(axis=1))

    @property
    def type_count(self) -> int:
        return int(self.repertoires.max()) + 1


def read_repertoires(path: Path) -> dict[str, Sample]:
    """Samples by population, in order of first appearance. A repeated row counts once."""
    (_, header), *rows = read_rows(path)
    names = [name.lower() for name in header]
    for name in COLUMNS:
        if names.count(name) != 1:
            raise SongabcError(f"{path} needs one column named {name!r}. Its header is: {', '.join(header)}.")
    if not rows:
        raise SongabcError(f"{path} has a header but no birds.")
    columns = [names.index(name) for name in COLUMNS]
    populations: dict[str, dict[str, dict[str, None]]] = {}
    for number, row in rows:
        population, individual, song_type = cells = [row[at] if at < len(row) else "" for at in columns]
        if "" in cells:
            raise SongabcError(f"{path}, row {number}: the {COLUMNS[cells.index('')]} is empty.")
        populations.setdefault(population, {}).setdefault(individual, {})[song_type] = None
    return {name: _sample(name, birds) for name, birds in populations.items()}


def _sample(population: str, birds: dict[str, dict[str, None]]) -> Sample:
    numbers: dict[str, int] = {}
    repertoires = np.full((len(birds), max(map(len, birds.values()))), -1, dtype=np.int32)
    for row, types in zip(repertoires, birds.values(), strict=True):
        row[: len(types)] = [numbers.setdefault(label, len(numbers)) for label in types]
    return Sample(population, tuple(birds), repertoires)
