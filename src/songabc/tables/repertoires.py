"""A table of repertoires: which bird of which population sings which types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from songabc.errors import SongabcError
from songabc.tables.coordinates import Coordinates, read_coordinates
from songabc.tables.grids import note
from songabc.tables.labels import folded, name_key
from songabc.tables.table import Column, Table, read_table
from songabc.tables.wide import read_marks, times_sung

MAX_POPULATIONS = 10_000
MAX_PADDED_CELLS = 100_000_000


def _spellings(*names: str) -> tuple[str, ...]:
    return tuple(name + ending for ending in ("", " id", " name", " code", " label", " number", "s") for name in names)


POPULATION = Column("population", _spellings("population", "pop"), _spellings("site", "location", "locality", "region"))
INDIVIDUAL = Column("individual", _spellings("bird", "male", "individual", "ind", "indiv"), ("id", "ring", "band"))
TYPE = Column("type", _spellings("song type", "syllable type", "syll type", "type"), ("syllable", "song", "cluster"))
_PRESENCE = Column("present", ("presence", "count", "freq", "n", "value"))
_REPLICATE = Column("replicate")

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


def read_repertoires(path: Path, coordinates: bool = False) -> dict[str, Sample]:
    """Samples by population, in order of first appearance. A repeated row counts once.

    Coordinates are read only on request, so that bad ones cannot stop a fit that does not use them.
    """
    table = _with_authors_names(read_table(path, POPULATION, INDIVIDUAL, TYPE))
    populations, individuals = table.labels(POPULATION), table.labels(INDIVIDUAL)
    _check_populations(table, populations)
    birds: dict[str, _Birds] = {name: {} for name in dict.fromkeys(populations)}
    if table.find(TYPE) is None:
        table = _add_wide(table, populations, individuals, birds)
    else:
        for population, individual, song_type in zip(populations, individuals, _types(table), strict=True):
            birds[population].setdefault(individual, {})[song_type] = None
    _check_size(table, birds)
    samples = {name: _sample(name, members) for name, members in birds.items()}
    if coordinates and (found := read_coordinates(table, list(zip(populations, individuals, strict=True)))):
        places, degrees = found
        for name, sample in samples.items():
            values = np.array([places.get((name, bird), (np.nan, np.nan)) for bird in sample.individuals])
            samples[name] = replace(sample, coordinates=Coordinates(values, degrees))
    return samples


def _with_authors_names(table: Table) -> Table:
    """The paper's program takes population, bird and a numbered type by position, under any header `Population...`."""
    if name_key(table.header[0]) != POPULATION.name or any(table.header[3:]) or len(table.header) < 3:
        return table
    second, third = table.find(INDIVIDUAL), table.find(TYPE)
    if (second, third) not in ((None, None), (1, None), (None, 2)):
        return table
    if not all(cell.strip().isdecimal() for cell in table.cells(2)):
        return table
    note(f"{table.where()}: {table.header[1]!r} was read as the individual, and {table.header[2]!r} as the type.")
    return replace(table, header=(POPULATION.name, INDIVIDUAL.name, TYPE.name))


def _types(table: Table) -> list[str]:
    """The types of a long table, with a word on anything that suggests a row is not what it seems."""
    types = table.labels(TYPE)
    for at in _PRESENCE.matches(table.header):
        cells = table.cells(at)
        counts = {cell: times_sung(cell) for cell in dict.fromkeys(cells) if cell.strip()}
        absent = [cell for cell, count in counts.items() if count == 0]
        if absent and all(count >= 0 for count in counts.values()):
            raise SongabcError(
                f"{table.where(cells.index(absent[0]))}: {table.header[at]} is {absent[0]!r}, but each row counts as a "
                "type that the bird sings. Delete such rows, or remove that column if it means something else."
            )
    if any(len(set(table.cells(at))) > 1 for at in _REPLICATE.matches(table.header)):
        note(f"{table.source} holds several replicates. Each bird's types were pooled over them.")
    if alike := look_alikes(table, types):
        note(f"{alike}. They were read as two types.")
    return types


def _add_wide(table: Table, populations: list[str], individuals: list[str], birds: dict[str, _Birds]) -> Table:
    """Fill `birds`, and return the table with the types' columns unnamed, so that none is taken for a coordinate."""
    marks = read_marks(table, [table.position(POPULATION), table.position(INDIVIDUAL)])
    if marks is None:
        raise table.lacks(TYPE)
    positions, sung = marks
    names = np.array([table.header[at] for at in positions], dtype=object)
    for index, (population, individual) in enumerate(zip(populations, individuals, strict=True)):
        if individual in birds[population]:
            raise SongabcError(
                f"{table.where(index)}: the bird {individual!r} has a row already. "
                "A table needs either one row per bird and a column per type, or a column named 'type'."
            )
        birds[population][individual] = dict.fromkeys(names[sung[index]])
    unnamed = set(positions)
    return replace(table, header=tuple("" if at in unnamed else name for at, name in enumerate(table.header)))


def _check_populations(table: Table, populations: list[str]) -> None:
    if (count := len(set(populations))) > MAX_POPULATIONS:
        raise SongabcError(f"{table.source} has {count:,} populations; the limit is {MAX_POPULATIONS:,}.")
    if alike := look_alikes(table, populations):
        raise SongabcError(f"{alike}. Spell them alike if they are one population, or rename one.")


def look_alikes(table: Table, labels: Sequence[str]) -> str | None:
    seen: dict[str, str] = {}
    for text in dict.fromkeys(labels):
        if (other := seen.setdefault(folded(text), text)) != text:
            row = table.row_numbers[labels.index(other)]
            return f"{table.where(labels.index(text))}: {text!r} is nearly the same as {other!r} in row {row}"
    return None


def _check_size(table: Table, birds: dict[str, _Birds]) -> None:
    cells = sum(len(members) * max(map(len, members.values())) for members in birds.values())
    if cells > MAX_PADDED_CELLS:
        raise SongabcError(
            f"{table.source}: its birds times the largest repertoire make {cells:,}; the limit is {MAX_PADDED_CELLS:,}."
        )


def _sample(population: str, birds: _Birds) -> Sample:
    numbers: dict[str, int] = {}
    sizes = np.fromiter(map(len, birds.values()), int)
    repertoires = np.full((len(birds), sizes.max()), -1, dtype=np.int32)
    used = np.arange(sizes.max()) < sizes[:, None]
    repertoires[used] = [numbers.setdefault(text, len(numbers)) for types in birds.values() for text in types]
    return Sample(population, tuple(birds), repertoires, tuple(numbers))
