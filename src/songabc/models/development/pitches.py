"""A table of pitches: a row for each time that a bird sang a syllable or a call."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.errors import SongabcError
from songabc.models.culture.tables.layout import INDIVIDUAL
from songabc.tables.labels import look_alikes
from songabc.tables.table import Column, Table, read_table

PITCH_LIMITS = (20, 20_000)  # Hz
MAX_RENDITION = 10**12
MAX_BIRDS = 1000
MAX_VOCALISATIONS = 100  # of one bird

BIRD = Column("bird", INDIVIDUAL.synonyms, INDIVIDUAL.loose)
SYLLABLE = Column("syllable", ("syllable type", "syllable id", "syllable name", "syll", "vocalisation"), ("label",))
RENDITION = Column("rendition", ("rendition number", "rendition no", "rendition index"))
PITCH = Column("pitch_hz", ("pitch", "frequency_hz", "f0_hz"), ("frequency", "f0"))
_DAY = Column("day", ("date", "age", "dph"))
_Key = TypeVar("_Key", bound=Hashable)


class Track(NamedTuple):
    """All recordings of one vocalisation, in order."""

    renditions: Integers
    pitches: Floats


def read_pitches(path: Path) -> dict[str, dict[str, Track]]:
    """By bird, then by syllable, each sorted by name so that the order of rows is of no account."""
    table = read_table(path, BIRD, SYLLABLE, RENDITION, PITCH)
    if table.find(RENDITION) is None and _DAY.matches(table.header):
        raise SongabcError(
            f"{table.where()}: days alone cannot give a learning rate, which is per rendition. Add a column "
            "'rendition' that counts all the motifs that the bird has sung, from its renditions per day."
        )
    birds, syllables = table.labels(BIRD), table.labels(SYLLABLE)
    renditions, pitches = whole_numbers(table, RENDITION), hertz(table, PITCH, missing=True)
    for names in (birds, list(map(" ".join, zip(birds, syllables, strict=True)))):
        if alike := look_alikes(dict.fromkeys(names)):
            raise SongabcError(
                f"{table.where(names.index(alike[0]))}: {alike[0]!r} is nearly the same as {alike[1]!r} in row "
                f"{table.row_numbers[names.index(alike[1])]}. Spell them alike if they are one, or rename one."
            )
    found: dict[str, dict[str, Track]] = {}
    for (bird, syllable), rows in sorted(rows_by(zip(birds, syllables, strict=True)).items()):
        tracks = found.setdefault(bird, {})
        if len(found) > MAX_BIRDS or len(tracks) == MAX_VOCALISATIONS:
            raise SongabcError(
                f"{table.where(rows[0])}: {syllable!r} of {bird!r} is past the limit of {MAX_BIRDS:,} birds with "
                f"{MAX_VOCALISATIONS} syllables and calls each."
            )
        if len(ordered := _measured_in_order(table, np.array(rows), renditions, pitches)):
            tracks[syllable] = Track(renditions[ordered], pitches[ordered])
    return found


def _measured_in_order(table: Table, rows: Integers, renditions: Integers, pitches: Floats) -> Integers:
    rows = rows[np.isfinite(pitches[rows])]
    rows = rows[np.argsort(renditions[rows], kind="stable")]
    for at in np.flatnonzero(np.diff(renditions[rows]) == 0)[:1]:
        raise SongabcError(
            f"{table.where(rows[at + 1])} has the bird, syllable and rendition of row {table.row_numbers[rows[at]]}. "
            "Keep one pitch for each, from one replicate, and count renditions on from day to day."
        )
    return rows


def rows_by(keys: Iterable[_Key]) -> dict[_Key, list[int]]:
    rows: dict[_Key, list[int]] = {}
    for index, key in enumerate(keys):
        rows.setdefault(key, []).append(index)
    return rows


def hertz(table: Table, column: Column, missing: bool = False) -> Floats:
    values, (low, high) = table.numbers(column, missing=missing)[:, 0], PITCH_LIMITS
    advice = " Leave a pitch empty where none was measured." * missing
    _refuse(table, column, (values < low) | (values > high), f"between {low} and {high:,} Hz", advice)
    return values


def whole_numbers(table: Table, column: Column, blank: int | None = None) -> Integers:
    """`blank` stands for an empty cell, if those are allowed."""
    values = table.numbers(column, missing=blank is not None)[:, 0]
    is_wrong = (values % 1 > 0) | (np.abs(values) > MAX_RENDITION)
    _refuse(table, column, is_wrong, "a whole number of at most 12 digits")
    return np.nan_to_num(values, nan=blank or 0).astype(np.int64)


def _refuse(table: Table, column: Column, is_wrong: Flags, wanted: str, advice: str = "") -> None:
    for index in np.flatnonzero(is_wrong)[:1]:
        cell = table.cells(column)[index].strip()
        raise SongabcError(f"{table.where(index)}: the {column.name} must be {wanted}, not {cell}.{advice}")
