"""A table of repertoires: which bird of which population sings which types."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from songabc.errors import SongabcError
from songabc.models.culture.tables import doubtful_columns, doubtful_labels
from songabc.models.culture.tables.coordinates import Coordinates, read_coordinates
from songabc.models.culture.tables.doubtful_labels import Birds
from songabc.models.culture.tables.layout import INDIVIDUAL, TYPE, Layout
from songabc.models.culture.tables.marks import read_marks, read_wide

MAX_POPULATIONS = 10_000
MAX_PADDED_CELLS = 100_000_000


@dataclass(frozen=True)
class Sample:
    """The birds recorded in one population, in order of first appearance."""

    population: str
    individuals: tuple[str, ...]
    repertoires: NDArray[np.int32]  # (birds, width): types numbered from 0, padded with -1
    types: tuple[str, ...]  # the label of each number
    coordinates: Coordinates | None = None  # if they were asked for, and the table has any

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray((self.repertoires >= 0).sum(axis=1))

    @property
    def type_count(self) -> int:
        return int(self.repertoires.max()) + 1

    def describe(self) -> str:
        return (
            f"Read {self.population}: {len(self.individuals):,} birds, {self.type_count:,} types, "
            f"repertoires of {self.sizes.min()} to {self.sizes.max()} (mean {self.sizes.mean():.1f})."
        )


def read_repertoires(
    path: Path, coordinates: bool = False, columns: Mapping[str, Any] | None = None
) -> dict[str, Sample]:
    """Samples by population, in order of first appearance. A repeated row counts once.

    Coordinates are read only on request, so that bad ones cannot stop a fit that does not use them.
    `columns` settles an ambiguous table, as in a study.
    """
    layout = Layout(path, columns or {})
    doubtful_columns.check_not_a_category(layout, INDIVIDUAL, layout.individual)
    found = [] if "first_type" in layout.told else layout.take(TYPE)
    doubtful_columns.check_one_sample(layout)
    sung: list[dict[str, None]] = [{} for _ in layout.names]
    for bird, types in zip(layout.birds, _read_long(layout, *found) if found else read_wide(layout), strict=True):
        for song_type in types:
            sung[bird][song_type] = None
    populations: dict[str, Birds] = {home: {} for home in dict.fromkeys(layout.homes)}
    for (home, name), repertoire in zip(layout.names, sung, strict=True):
        populations[home][name] = repertoire
    if {} in sung:
        raise layout.refusal(layout.birds.index(sung.index({})), "this bird has no type. Mark one, or delete the bird")
    for at in found:
        doubtful_labels.check_types(layout, at, sung)
    doubtful_labels.check_populations(layout, populations)
    if len(populations) > MAX_POPULATIONS:
        raise SongabcError(f"{path} has {len(populations):,} populations; the limit is {MAX_POPULATIONS:,}.")
    if (n := sum(len(birds) * max(map(len, birds.values())) for birds in populations.values())) > MAX_PADDED_CELLS:
        raise SongabcError(f"{path} has {n:,} birds times the largest repertoire; the limit is {MAX_PADDED_CELLS:,}.")
    samples = {home: _sample(home, birds) for home, birds in populations.items()}
    if coordinates and (located := read_coordinates(layout.spare_table, [layout.names[n] for n in layout.birds])):
        places, degrees = located
        for home, sample in samples.items():
            values = np.array([places.get((home, bird), (np.nan, np.nan)) for bird in sample.individuals])
            samples[home] = replace(sample, coordinates=Coordinates(values, degrees))
    return samples


def _read_long(layout: Layout, at: int) -> list[list[str]]:
    """The types of each row."""
    cells = layout.table.labels(at)
    doubtful_columns.check_not_wide(layout, at)
    doubtful_columns.check_not_a_category(layout, TYPE, at)
    parts = {cell: _split(cell, layout.separator) for cell in set(cells)}
    if "present" not in layout.told:
        doubtful_columns.check_no_absences(layout, cells)
        return [parts[cell] for cell in cells]
    counts = read_marks(layout, layout.told["present"][0])
    return [parts[cell] if count else [] for cell, count in zip(cells, counts, strict=True)]


def _split(cell: str, separator: str | None) -> list[str]:
    parts = [cell] if separator is None else cell.split(separator) if separator else cell
    return [part.strip() for part in parts if part.strip()]


def _sample(population: str, birds: Birds) -> Sample:
    numbers: dict[str, int] = {}
    sizes = np.fromiter(map(len, birds.values()), int)
    repertoires = np.full((len(birds), sizes.max()), -1, dtype=np.int32)
    used = np.arange(sizes.max()) < sizes[:, None]
    repertoires[used] = [numbers.setdefault(text, len(numbers)) for types in birds.values() for text in types]
    return Sample(population, tuple(birds), repertoires, tuple(numbers))
