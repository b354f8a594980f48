"""Whose exemplars they are: birds, populations and places, from a table's columns or from a second table."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from songabc.arrays import Integers
from songabc.errors import SongabcError
from songabc.models.culture.tables.coordinates import AXES, Coordinates, read_coordinates
from songabc.models.culture.tables.layout import INDIVIDUAL, POPULATION
from songabc.syllables.settings import MAX_SYLLABLES
from songabc.tables.grids import note
from songabc.tables.labels import folded
from songabc.tables.table import Column, Table, read_table
from songabc.tables.writing import write_csv

SONG = Column("song", ("song name", "song id", "song number", "sound"), ("recording", "file", "sound files"))
EXEMPLAR = Column("exemplar")
OWN_LABEL = Column("label", ("own label", "human type", "manual type", "syllable type", "song type"), ("type",))
FIELDS = ("population", "individual", "song", "unit")
ONE_POPULATION = "all"
JOINT = ":"


@dataclass(frozen=True)
class Exemplars:
    """One entry per exemplar, in order of first appearance."""

    names: dict[str, list[str]]  # by field, in the order of FIELDS; only the individual is always known
    own_labels: list[str] | None = None  # "" where the user gave none
    coordinates: Coordinates | None = None

    def __len__(self) -> int:
        return len(self.names["individual"])

    @property
    def populations(self) -> list[str]:
        return self.names.get("population") or [ONE_POPULATION] * len(self)

    @property
    def joined_names(self) -> list[str]:
        return list(map(joined, zip(*self.names.values(), strict=True)))


def joined(parts: Iterable[str]) -> str:
    """One label, which `split` takes apart."""
    line = io.StringIO()
    csv.writer(line, delimiter=JOINT, lineterminator="").writerow(parts)
    return line.getvalue()


def split(name: str) -> list[str]:
    return next(csv.reader([name], delimiter=JOINT))


def numbered(keys: Iterable[Any]) -> Integers:
    """A number for each key, counting from 0 in order of first appearance."""
    seen: dict[Any, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=int)


def check_count(source: str, count: int, what: str) -> None:
    if count > MAX_SYLLABLES:
        raise SongabcError(f"{source} has {count:,} {what}; the limit is {MAX_SYLLABLES:,}.")


def check_spellings(source: str, exemplars: Exemplars) -> None:
    """Names that differ only in case would split a population, a bird or one bird's song in two."""
    for field in FIELDS[:3]:
        seen: dict[tuple[str, str], str] = {}
        for name, bird in zip(exemplars.names.get(field, ()), exemplars.names["individual"], strict=False):
            if (other := seen.setdefault((folded(name), bird * (field == "song")), name)) != name:
                raise SongabcError(
                    f"{source}: {other!r} and {name!r} may be one {field} or two. Spell them alike, or rename one."
                )


def owners(table: Table, labels: str | None, *measures: Column) -> dict[str, list[str]]:
    """The population, individual and song of each row, as far as the table has them."""
    columns = (POPULATION, INDIVIDUAL, SONG)
    names = {column.name: table.labels(column) for column in columns if table.find(column) is not None}
    if "individual" not in names:
        if "song" not in names:
            raise table.lacks(INDIVIDUAL)
        known = (*columns, *AXES, *measures, Column(labels) if labels else OWN_LABEL)
        _check_songs_are_ungrouped(table, names["song"], {at for each in known for at in each.matches(table.header)})
        note(f"{table.source} has no column named 'individual', so each song counts as a bird of its own.")
        names["individual"] = names.pop("song")
    return _in_order(names)


def exemplars_of(table: Table, names: dict[str, list[str]], exemplar: Integers, labels: str | None) -> Exemplars:
    """`names` and `exemplar` have an entry per row, and -1 marks a row that belongs to no exemplar."""
    numbers, firsts = np.unique(exemplar, return_index=True)
    found = Exemplars({field: [cells[row] for row in firsts[numbers >= 0]] for field, cells in names.items()})
    birds = list(zip(names.get("population") or [ONE_POPULATION] * len(exemplar), names["individual"], strict=True))
    places = _places(table, birds, zip(found.populations, found.names["individual"], strict=True))
    return replace(found, own_labels=_own_labels(table, exemplar, labels), coordinates=places)


def with_birds(exemplars: Exemplars, path: Path, labels: str | None) -> Exemplars:
    """Add what a second table says. It has a row per bird, or per exemplar of a matrix."""
    table = read_table(path, INDIVIDUAL, POPULATION, EXEMPLAR, *AXES)
    names = dict(exemplars.names)
    given = {"individual": table.labels(INDIVIDUAL)}
    if table.find(POPULATION) is not None:
        given["population"] = table.labels(POPULATION)
    if by_exemplar := table.find(EXEMPLAR) is not None:
        keys, wanted = table.labels(EXEMPLAR), exemplars.joined_names if len(names) > 1 else names["individual"]
        names.setdefault("unit", wanted)
    else:
        shared = [field for field in given if field in names]
        keys, wanted = ([joined(key) for key in zip(*map(each.get, shared), strict=True)] for each in (given, names))
    birds = list(zip(*given.values(), strict=True))
    rows = _rows_for(table, keys, birds, wanted)
    names |= {field: [cells[row] for row in rows] for field, cells in given.items()}
    own_labels = exemplars.own_labels
    if by_exemplar and (found := _own_labels(table, numbered(keys), labels)):
        by_key = dict(zip(dict.fromkeys(keys), found, strict=True))
        own_labels = [by_key[key] for key in wanted]
    places = _places(table, birds, (birds[row] for row in rows))
    return Exemplars(_in_order(names), own_labels, places or exemplars.coordinates)


def write_repertoires(file: TextIO, exemplars: Exemplars, types: Integers) -> None:
    """A row per exemplar. A fit counts a bird's repeated type once."""
    columns: dict[str, Sequence[Any]] = {"population": exemplars.populations, "individual": [], "type": types.tolist()}
    columns |= exemplars.names
    if exemplars.own_labels:
        columns["own_label"] = exemplars.own_labels
    if places := exemplars.coordinates:
        for axis, values in zip(AXES[:2] if places.degrees else AXES[2:], places.values.T.tolist(), strict=True):
            columns[axis.name] = ["" if np.isnan(value) else value for value in values]
    write_csv(file, list(columns), zip(*columns.values(), strict=True))


def _check_songs_are_ungrouped(table: Table, songs: list[str], known: set[int]) -> None:
    """A column that puts songs in groups may name their birds."""
    count = len(set(songs))
    for at, name in enumerate(table.header):
        cells = table.cells(at)
        if at not in known and 1 < len(set(cells)) < count == len(set(zip(songs, cells, strict=True))):
            raise SongabcError(
                f"{table.where()}: no column is named 'individual'. Either {name!r} names the birds, or each song is "
                f"of another bird. Rename {name!r} or {table.header[table.position(SONG)]!r} to 'individual'."
            )


def _in_order(names: dict[str, list[str]]) -> dict[str, list[str]]:
    return {field: names[field] for field in FIELDS if field in names}


def _rows_for(table: Table, keys: list[str], birds: Sequence[Any], wanted: list[str]) -> list[int]:
    rows: dict[str, int] = {}
    for row, key in enumerate(keys):
        if birds[earlier := rows.setdefault(key, row)] != birds[row]:
            raise SongabcError(f"{table.where(row)}: {key!r} is listed otherwise in row {table.row_numbers[earlier]}.")
    if lacking := [key for key in dict.fromkeys(wanted) if key not in rows]:
        more = f", nor for {len(lacking) - 1} more" * (len(lacking) > 1)
        raise SongabcError(f"{table.source} has no row for {lacking[0]!r}{more}.")
    return [rows[key] for key in wanted]


def _places(table: Table, birds: Sequence[Any], wanted: Iterator[Any]) -> Coordinates | None:
    if not (found := read_coordinates(table, birds)):
        return None
    return Coordinates(np.array([found[0].get(bird, (np.nan, np.nan)) for bird in wanted]), found[1])


def _own_labels(table: Table, exemplar: Integers, name: str | None) -> list[str] | None:
    if (at := table.find(Column(name) if name else OWN_LABEL)) is None:
        return None
    cells, rows = table.labels(at, missing=True), dict[int, int]()
    for row, number in enumerate(exemplar.tolist()):
        if number >= 0 and cells[row] and cells[earlier := rows.setdefault(number, row)] != cells[row]:
            clash = (
                f"{table.where(row)}: the {table.header[at]} is {cells[row]!r}, but {cells[earlier]!r} in row "
                f"{table.row_numbers[earlier]} of the same exemplar."
            )
            if name:
                raise SongabcError(f"{clash} Give each exemplar one label.")
            note(f"{clash} That column was not used.")
            return None
    return [cells[rows[number]] if number in rows else "" for number in range(exemplar.max() + 1)] if rows else None
