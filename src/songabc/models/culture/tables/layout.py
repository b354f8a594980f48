"""Which column of a repertoire table is which: as the user's `columns` say, or else by name."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from songabc import checks
from songabc.errors import SongabcError
from songabc.tables.table import Column, Table, read_table

KEYS = ("population", "individual", "type", "present", "first_type", "separator", "ignore", "verbatim")
_TAKE_LISTS = ("population", "ignore", "verbatim")

# What a column may mean, then the key and the value under `columns` that say so.
Reading = tuple[str, str, str | list[str]]


def _spellings(*names: str) -> tuple[str, ...]:
    return tuple(name + ending for ending in ("", " id", " name", " code", " label", " number", "s") for name in names)


POPULATION = Column("population", _spellings("population", "pop"), _spellings("site", "location", "locality", "region"))
INDIVIDUAL = Column("individual", _spellings("bird", "male", "individual", "ind", "indiv"), ("id", "ring", "band"))
TYPE = Column("type", _spellings("song type", "syllable type", "syll type", "type"), ("syllable", "song", "cluster"))


class Layout:
    """A table with the population and bird of each row. A column is spare until it is given a meaning."""

    def __init__(self, path: Path, columns: Mapping[str, Any]) -> None:
        names = {checks.known(key, KEYS, "key of `columns`"): _names(key, value) for key, value in columns.items()}
        self.separator = next(iter(names.pop("separator", ())), None)
        roles = (POPULATION, INDIVIDUAL, TYPE)
        self.table = read_table(path, *roles, *(Column(name) for each in names.values() for name in each))
        self.told = {key: list(map(self._position, each)) for key, each in names.items()}
        taken = [at for key in self.told.keys() - {"first_type", "verbatim"} for at in self.told[key]]
        if twice := [self.table.header[at] for at in taken if taken.count(at) > 1]:
            raise SongabcError(f"`columns` gives the column {twice[0]!r} of {path} two meanings.")
        self.spare = {at: name for at, name in enumerate(self.table.header) if name and at not in taken}
        if not columns.keys() & {"individual", "type", "first_type"}:
            self._recognise_the_papers_file()
        self.population, (self.individual,) = self.take(POPULATION), self.take(INDIVIDUAL)
        self.homes = list(map(" ".join, zip(*map(self.table.labels, self.population), strict=True)))
        numbers: dict[tuple[str, str], int] = {}
        pairs = zip(self.homes, self.table.labels(self.individual), strict=True)
        self.birds = [numbers.setdefault(pair, len(numbers)) for pair in pairs]
        self.names = list(numbers)  # the population and name of each bird, by its number

    def take(self, role: Column) -> list[int]:
        """The role's column, which is then no longer spare. Only a population can have several, and a type none."""
        found = self.told.get(role.name) or [at for at in role.matches(self.spare_table.header) if self.spare.pop(at)]
        names = [self.table.header[at] for at in found]
        if len(found) > 1 and not self.told.get(role.name):
            doubt = f"the columns {' and '.join(map(repr, names[:5]))} could each be the {role.name}"
            raise self.refusal(None, doubt, *((f"it is {name!r}", role.name, name) for name in names[:5]))
        if not found and role is not TYPE:
            raise self.lacks(role)
        return found

    @property
    def spare_table(self) -> Table:
        return replace(self.table, header=tuple(self.spare.get(at, "") for at in range(len(self.table.header))))

    def lacks(self, role: Column) -> SongabcError:
        return SongabcError(f"{self.table.lacks(role)}{_advice(('it has another name', role.name, 'NAME'))}")

    def is_verbatim(self, at: int) -> bool:
        return at in self.told.get("verbatim", ())

    def refusal(self, index: int | None, doubt: str, *readings: Reading) -> SongabcError:
        return SongabcError(f"{self.table.where(index)}: {doubt}.{_advice(*readings)}")

    def _position(self, name: str) -> int:
        header = self.table.header
        return header.index(name) if header.count(name) == 1 else self.table.position(Column(name))

    def _recognise_the_papers_file(self) -> None:
        """The paper's program takes population, bird and a numbered type by position, with several rows to a bird."""
        header, rows = self.table.header, self.table.rows
        if (
            list(self.spare) == [0, 1, 2]
            and header[0].lower() == POPULATION.name
            and (INDIVIDUAL.matches(header), TYPE.matches(header)) in (([], []), ([1], []), ([], [2]))
            and all(row[2].strip().isdecimal() for row in rows)
            and len({row[:2] for row in rows}) < len(rows)
        ):
            self.spare |= {1: INDIVIDUAL.name, 2: TYPE.name}


def _names(key: str, value: Any) -> list[str]:
    names = value if isinstance(value, list | tuple) and key in _TAKE_LISTS else [value]
    if not all(isinstance(name, str | int) for name in names):
        raise SongabcError(f"`columns`: {key} takes one name{' or a list' * (key in _TAKE_LISTS)}, not {value!r}.")
    return list(map(str, names))


def _advice(*readings: Reading) -> str:
    return "".join(
        f"\n  If {meaning}, give `columns: {{{key}: {json.dumps(value, ensure_ascii=False)}}}` in a study, "
        f"or `--columns {key}={shlex.quote(value if isinstance(value, str) else ','.join(value))}` on a command."
        for meaning, key, value in readings
    )
