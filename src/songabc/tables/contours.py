"""A table with a row per frame: Luscinia's export of contours, or a plain one."""

from dataclasses import replace
from itertools import compress

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.errors import SongabcError
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings
from songabc.tables.exemplars import Exemplars, check_count, exemplars_of, numbered, owners
from songabc.tables.grids import note
from songabc.tables.labels import name_key
from songabc.tables.numbers import MISSING
from songabc.tables.table import Column, Table

SECONDS = ("time s", "time sec", "t s", "seconds")
MILLISECONDS = ("time ms", "t ms", "ms")
TIME = Column("time", (*MILLISECONDS, *SECONDS), ("t",))
SYLLABLE = Column("syllable", ("syllable number", "syllable id"))
PHRASE = Column("phrase", ("phrase number", "phrase id", "exemplar"))
ELEMENT = Column("element", ("element number", "element id"))
VIBRATO = Column("vibrato amplitude", ("vibrato",))
AMPLITUDE, ATTENUATION = Column("amplitude"), Column("attenuation")
# In order of preference.
FREQUENCIES = tuple(
    Column(name, (f"{name} hz", f"{name} khz"))
    for kind in ("fundamental frequency/f0", "frequency/freq/pitch", "peak frequency/peak freq/dominant frequency")
    for name in kind.split("/")
) + tuple(Column(f"{kind} frequency") for kind in ("mean", "median"))
SHORTEST_STEP = 0.05  # ms between frames; below it the times must be seconds
LARGEST_VALUE = 1e12


def read_contours(table: Table, settings: Settings) -> tuple[Exemplars, Contours]:
    names, pitch = owners(table), _frequency_column(table, settings.comparison.frequency)
    from_luscinia = table.find(ELEMENT) is not None
    syllables, phrases = (_numbering(table, column, from_luscinia) for column in (SYLLABLE, PHRASE))
    frequency = _measure(table, pitch)
    kept = _keep(table, frequency > 0, "no frequency above 0")
    if syllables:
        kept &= _keep(table, np.array(syllables, dtype=object) != "", "no syllable number")
    if not kept.any():
        raise SongabcError(f"{table.source}: no frame has both a frequency and a syllable number.")

    blank = [""] * len(kept)
    syllables, phrases = syllables or blank, phrases or blank
    song = numbered(zip(*names.values(), strict=True)).tolist()
    # A syllable outside any phrase is an exemplar of its own.
    units = ((at, phrase, "" if phrase else own) for at, phrase, own in zip(song, phrases, syllables, strict=True))
    exemplar = numbered(compress(units, kept))
    syllable = numbered(zip(exemplar.tolist(), compress(syllables, kept), strict=True))
    elements = table.labels(ELEMENT, missing=True) if from_luscinia else blank
    element = numbered(zip(syllable.tolist(), compress(elements, kept), strict=True))
    check_count(table.source, int(syllable.max()) + 1, "syllables")

    of_row = np.full(len(kept), -1)
    of_row[kept] = exemplar
    if phrases is not blank or syllables is not blank:
        prefix = "" if phrases is blank else "syllable "
        names["unit"] = [phrase or prefix + own for phrase, own in zip(phrases, syllables, strict=True)]
    exemplars = exemplars_of(table, names, of_row, settings.labels)

    frames = replace(table, rows=list(compress(table.rows, kept)), row_numbers=list(compress(table.row_numbers, kept)))
    time = _measure(frames, frames.position(TIME), required=True)
    order = np.lexsort((time, element, _onsets(element, time), syllable, _onsets(syllable, time), exemplar))
    exemplar, syllable, element = exemplar[order], syllable[order], element[order]
    change = frames.find(Column(f"{_without_unit(table.header[pitch])} change", loose=("frequency change",)))
    attenuation = _attenuation_column(frames, from_luscinia) if settings.comparison.amplitude_weighting else None
    vibrato = frames.find(VIBRATO) if settings.comparison.vibrato_weight else None
    return exemplars, Contours(
        time=_in_milliseconds(frames, time, order, element),
        frequency=frequency[kept][order],
        change=None if change is None else _measure(frames, change)[order],
        vibrato=None if vibrato is None else _measure(frames, vibrato, required=True)[order],
        attenuation=None if attenuation is None else _measure(frames, attenuation, required=True)[order],
        frames=_runs(element),
        elements=_runs(syllable[_starts(element)]),
        repeats=_runs(exemplar[_starts(syllable)]),
    )


def _frequency_column(table: Table, name: str | None) -> int:
    if name:
        return table.position(Column(name, (f"{name} frequency",)))
    for column in FREQUENCIES:
        if (at := table.find(column)) is not None:
            return at
    raise table.lacks(Column("frequency"))


def _without_unit(name: str) -> str:
    return name_key(name).removesuffix("khz").removesuffix("hz")


def _attenuation_column(table: Table, from_luscinia: bool) -> int | None:
    """Luscinia's amplitude is lowest where the sound is loudest, and another program's is seldom so."""
    if table.find(ATTENUATION) is not None or table.find(AMPLITUDE) is None:
        return table.find(ATTENUATION)
    if from_luscinia:
        return table.find(AMPLITUDE)
    note(f"{table.source}: the amplitude was not used. To weigh frames by it, give it as 'attenuation', in dB.")
    return None


def _numbering(table: Table, column: Column, from_luscinia: bool) -> list[str] | None:
    """Labels, with "" for unassigned. Only Luscinia means that by 0: others count from it."""
    if table.find(column) is None:
        return None
    unassigned = MISSING | {"-1"} | ({"0"} if from_luscinia else set())
    cells = table.labels(column, missing=True)
    # A column of whole numbers with gaps is saved by pandas as 1.0, 2.0.
    meant = {cell: "" if cell.lower().removesuffix(".0") in unassigned else cell for cell in set(cells)}
    return list(map(meant.__getitem__, cells))


def _measure(table: Table, at: int, required: bool = False) -> Floats:
    values = table.numbers(at, missing=not required)[:, 0]
    if (huge := abs(values) > LARGEST_VALUE).any():
        raise SongabcError(f"{table.where(int(huge.argmax()))}: the {table.header[at]} is beyond {LARGEST_VALUE:g}.")
    return values


def _keep(table: Table, good: Flags, fault: str) -> Flags:
    if good.any() and not good.all():
        count = int((~good).sum())
        others = f", with {count - 1:,} more like it" * (count > 1)
        note(f"{table.where(int(good.argmin()))}: this frame has {fault}, and was left out{others}.")
    return good


def _onsets(group: Integers, time: Floats) -> Floats:
    """For each frame, when its group starts."""
    onsets = np.full(group.max() + 1, np.inf)
    np.minimum.at(onsets, group, time)
    return onsets[group]


def _starts(values: Integers) -> Integers:
    return np.flatnonzero(np.diff(values, prepend=-1))


def _runs(values: Integers) -> Integers:
    return np.diff(_starts(values), append=len(values))


def _in_milliseconds(table: Table, time: Floats, order: Integers, element: Integers) -> Floats:
    time = time[order]
    steps, within = np.diff(time), np.diff(element) == 0
    if (repeated := np.flatnonzero(within & (steps == 0))).size:
        earlier, later = order[repeated[0] : repeated[0] + 2].tolist()
        raise SongabcError(
            f"{table.where(later)}: this contour already has a frame at that time, in row "
            f"{table.row_numbers[earlier]}. Delete one, or tell the contours apart by 'song', 'syllable' or 'element'."
        )
    name = name_key(table.header[table.position(TIME)])
    if name in map(name_key, SECONDS):
        return 1000 * time
    if name not in map(name_key, MILLISECONDS) and within.any() and np.median(steps[within]) < SHORTEST_STEP:
        note(f"{table.source}: the times were read as seconds. Name the column 'time_s' or 'time_ms' to settle it.")
        return 1000 * time
    return time
