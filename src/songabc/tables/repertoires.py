"""A table of repertoires: which bird of which population sings which types."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from songabc.errors import SongabcError
from songabc.tables import doubtful_columns, doubtful_labels
from songabc.tables.coordinates import Coordinates, read_coordinates
from songabc.tables.layout import INDIVIDUAL as INDIVIDUAL
from songabc.tables.layout import POPULATION as POPULATION
from songabc.tables.layout import TYPE, Layout
from songabc.tables.marks import read_marks, read_wide

MAX_POPULATIONS = 10_000
MAX_PADDED_CELLS = 100_000_000

# Each bird's types, as an ordered set.
_Birds = dict[str, dict[str, None]]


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
    table, population, (individual,) = layout.table, layout.take(POPULATION), layout.take(INDIVIDUAL)
    parts, individuals = [table.labels(at) for at in population], table.labels(individual)
    populations = list(map(" ".join, zip(*parts, strict=True)))
    keys = list(zip(populations, individuals, strict=True))
    for at, labels in zip(population, parts, strict=True):
        if len(set(labels)) > 1:  # the only population may well be called `all`
            doubtful_labels.check_labels(layout, at, labels)
    doubtful_columns.check_not_a_category(layout, INDIVIDUAL, individual, keys)
    doubtful_labels.check_labels(layout, individual, individuals)
    found = [] if "first_type" in layout.told else layout.take(TYPE)
    doubtful_columns.check_one_sample(layout, population, populations)
    birds: dict[str, _Birds] = {name: {} for name in dict.fromkeys(populations)}
    for (name, bird), types in zip(keys, _long(layout, found[0], keys) if found else _wide(layout, keys), strict=True):
        repertoire = birds[name].setdefault(bird, {})
        for song_type in types:
            repertoire[song_type] = None
    if silent := [(name, bird) for name, members in birds.items() for bird, types in members.items() if not types]:
        raise layout.refusal(keys.index(silent[0]), "this bird has no type. Mark one, or delete the bird")
    doubtful_labels.check_repertoires(layout, individual, birds)
    _check_size(table.source, birds)
    samples = {name: _sample(name, members) for name, members in birds.items()}
    if coordinates and (located := read_coordinates(layout.spare_table, keys)):
        places, degrees = located
        for name, sample in samples.items():
            values = np.array([places.get((name, bird), (np.nan, np.nan)) for bird in sample.individuals])
            samples[name] = replace(sample, coordinates=Coordinates(values, degrees))
    return samples


def _long(layout: Layout, at: int, birds: list[tuple[str, str]]) -> Iterable[Iterable[str]]:
    """The types of each row."""
    cells = layout.table.labels(at)
    doubtful_columns.check_not_wide(layout, at, birds)
    doubtful_columns.check_not_a_category(layout, TYPE, at, birds)
    parts = {cell: _split(cell, layout.separator) for cell in dict.fromkeys(cells)}
    doubtful_labels.check_one_type_a_cell(layout, at, cells, parts, birds)
    doubtful_labels.check_labels(layout, at, cells, parts)
    doubtful_labels.check_common_to_birds(layout, at, cells, birds)
    if "present" not in layout.told:
        doubtful_columns.check_no_absences(layout, cells, birds)
        return map(parts.__getitem__, cells)
    counts = read_marks(layout, layout.told["present"])[:, 0]
    return (parts[cell] if count else () for cell, count in zip(cells, counts, strict=True))


def _split(cell: str, separator: str | None) -> list[str]:
    parts = [cell] if separator is None else cell.split(separator) if separator else cell
    return [part.strip() for part in parts if part.strip()]


def _wide(layout: Layout, birds: list[tuple[str, str]]) -> Iterable[Iterable[str]]:
    if "present" in layout.told or layout.separator is not None:
        raise layout.lacks(TYPE)
    names, sung = read_wide(layout)
    first: dict[tuple[str, str], int] = {}
    for index, bird in enumerate(birds):
        if first.setdefault(bird, index) != index:
            doubt = f"the bird {bird[1]!r} has a row already. Give each bird one row, or each type one"
            raise layout.refusal(index, doubt, ("one column names the types", "type", "NAME"))
    return ([names[column] for column in np.flatnonzero(row)] for row in sung)


def _check_size(source: str, birds: dict[str, _Birds]) -> None:
    cells = sum(len(members) * max(map(len, members.values())) for members in birds.values())
    for count, counted, limit in (
        (len(birds), "populations", MAX_POPULATIONS),
        (cells, "birds times the largest repertoire", MAX_PADDED_CELLS),
    ):
        if count > limit:
            raise SongabcError(f"{source} has {count:,} {counted}; the limit is {limit:,}.")


def _sample(population: str, birds: _Birds) -> Sample:
    numbers: dict[str, int] = {}
    sizes = np.fromiter(map(len, birds.values()), int)
    repertoires = np.full((len(birds), sizes.max()), -1, dtype=np.int32)
    used = np.arange(sizes.max()) < sizes[:, None]
    repertoires[used] = [numbers.setdefault(text, len(numbers)) for types in birds.values() for text in types]
    return Sample(population, tuple(birds), repertoires, tuple(numbers))
