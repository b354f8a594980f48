"""A table with a row per frame: Luscinia's export of contours, or a plain one."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.errors import SongabcError
from songabc.syllables.numbering import UNASSIGNED, ZERO, Element, check_first_syllables, settle_zeros
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings
from songabc.syllables.tables.exemplars import Exemplars, check_count, exemplars_of, numbered, owners
from songabc.tables.grids import Row, note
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
EXPORTED_FREQUENCY = Column("fundamental frequency", ("peak frequency", "mean frequency", "median frequency"))
UNDEFINED = ("Infinity", "-Infinity", "#NUM!", "#DIV/0!")  # in Luscinia's text files, and in its workbooks
SHORTEST_STEP = 0.05  # ms between frames; below it the times must be seconds
LARGEST_VALUE = 1e12


class Reading(NamedTuple):
    exemplars: Exemplars
    contours: Contours
    is_revised: bool  # whether method 1 read this table otherwise


def read_contours(table: Table, settings: Settings) -> Reading:
    pitch = _frequency_column(table, settings.comparison.frequency)
    names = owners(table, settings.labels, SYLLABLE, PHRASE, ELEMENT, TIME, Column(table.header[pitch]))
    song, blank = numbered(zip(*names.values(), strict=True)).tolist(), [""] * len(table.rows)
    has_syllables, has_phrases, has_elements = (table.find(each) is not None for each in (SYLLABLE, PHRASE, ELEMENT))
    is_export = has_syllables and has_elements and bool(EXPORTED_FREQUENCY.matches([table.header[pitch]]))
    syllables = _numbering(table, SYLLABLE) if has_syllables else blank
    phrases = _numbering(table, PHRASE) if has_phrases else blank
    elements = table.labels(ELEMENT, missing=True) if has_elements else blank
    if has_elements:
        syllables, phrases = _without_false_zeros(table, song, syllables, phrases, elements, is_export)
    frequency = _measure(table, pitch)
    kept = _keep(table, frequency > 0, "no frequency above 0")
    if has_syllables:
        kept &= _keep(table, np.array(syllables, dtype=object) != UNASSIGNED, "no syllable number")
    if not kept.any():
        raise SongabcError(f"{table.source}: no frame has both a frequency and a syllable number.")

    # A syllable outside any phrase is an exemplar of its own.
    units = ((at, phrase, "" if phrase else own) for at, phrase, own in zip(song, phrases, syllables, strict=True))
    exemplar = numbered(compress(units, kept))
    syllable = numbered(zip(exemplar.tolist(), compress(syllables, kept), strict=True))
    element = numbered(zip(syllable.tolist(), compress(elements, kept), strict=True))
    check_count(table.source, int(syllable.max()) + 1, "syllables")

    of_row = np.full(len(kept), -1)
    of_row[kept] = exemplar
    if has_phrases or has_syllables:
        prefix = "syllable " * has_phrases
        names["unit"] = [phrase or prefix + own for phrase, own in zip(phrases, syllables, strict=True)]
    exemplars = exemplars_of(table, names, of_row, settings.labels)

    frames = replace(table, rows=list(compress(table.rows, kept)), row_numbers=list(compress(table.row_numbers, kept)))
    time = _measure(frames, frames.position(TIME), required=True)
    order = np.lexsort((time, element, _onsets(element, time), syllable, _onsets(syllable, time), exemplar))
    exemplar, syllable, element = exemplar[order], syllable[order], element[order]
    _check_one_trace_each(frames, time[order], order, element, is_export)
    change = frames.find(Column(f"{_without_unit(table.header[pitch])} change", loose=("frequency change",)))
    weighs = settings.comparison.amplitude_weighting
    attenuation, is_reweighted = _attenuation(frames, is_export) if weighs else (None, False)
    vibrato = frames.find(VIBRATO) if settings.comparison.vibrato_weight else None
    contours = Contours(
        time=_in_milliseconds(frames, time[order], element),
        frequency=frequency[kept][order],
        change=None if change is None else _slopes(frames, change)[order],
        vibrato=None if vibrato is None else _measure(frames, vibrato, required=True)[order],
        attenuation=None if attenuation is None else attenuation[order],
        frames=_runs(element),
        elements=_runs(syllable[_starts(element)]),
        repeats=_runs(exemplar[_starts(syllable)]),
    )
    firsts = np.flatnonzero(kept)[order[_starts(syllable)]].tolist()
    if is_export:
        is_zero = np.array([syllables[row] == ZERO for row in firsts])
        check_first_syllables(contours, is_zero, lambda at: table.where(firsts[at]))
    has_zero = any(ZERO in (syllables[row], phrases[row]) for row in firsts)
    return Reading(exemplars, contours, has_elements and (has_zero or is_reweighted))


def _frequency_column(table: Table, name: str | None) -> int:
    if name:
        return table.position(Column(name, (f"{name} frequency",)))
    for column in FREQUENCIES:
        if (at := table.find(column)) is not None:
            return at
    raise table.lacks(Column("frequency"))


def _without_unit(name: str) -> str:
    return name_key(name).removesuffix("khz").removesuffix("hz")


def _attenuation(table: Table, is_export: bool) -> tuple[Floats | None, bool]:
    """Luscinia's amplitude is an attenuation, and another program's seldom is. True marks one that is not."""
    if (at := table.find(ATTENUATION)) is not None:
        return _measure(table, at, required=True), False
    if (at := table.find(AMPLITUDE)) is None:
        return None, False
    if not is_export:
        note(f"{table.source}: the amplitude was not used. To weigh frames by it, give it as 'attenuation', in dB.")
        return None, True
    values = _measure(table, at, required=True)
    # The newer of Luscinia's two measurers gives dB below full scale, in which loud frames are highest.
    return (-values, True) if (values < 0).all() else (values, False)


def _numbering(table: Table, column: Column) -> list[str]:
    cells = table.labels(column, missing=True)
    # A column of whole numbers with gaps is saved by pandas as 1.0, 2.0.
    plain = {cell: cell.lower().removesuffix(".0") for cell in set(cells)}
    meant = {cell: UNASSIGNED if text in MISSING or text == "-1" else cell for cell, text in plain.items()}
    return list(map(meant.__getitem__, cells))


def _without_false_zeros(
    table: Table, song: list[int], syllables: list[str], phrases: list[str], labels: list[str], is_export: bool
) -> tuple[list[str], list[str]]:
    """Each frame's syllable and phrase, unassigned where that is what a 0 means."""
    if not {*syllables, *phrases} & {ZERO, "0.0"}:
        return syllables, phrases
    of_row = numbered(zip(song, syllables, phrases, labels, strict=True))
    time = _measure(table, table.position(TIME))
    onsets, ends = _onsets(of_row, time), -_onsets(of_row, -time)
    songs: dict[int, list[Element]] = {}
    elements = []
    for row in np.unique(of_row, return_index=True)[1].tolist():
        syllable, phrase = (ZERO if cell == "0.0" else cell for cell in (syllables[row], phrases[row]))
        elements.append(Element(syllable, phrase, onsets[row], ends[row], table.where(row)))
        songs.setdefault(song[row], []).append(elements[-1])
    settle_zeros(list(songs.values()), is_export)
    of_frame = [elements[number] for number in of_row.tolist()]
    return [each.syllable for each in of_frame], [each.phrase for each in of_frame]


def _slopes(table: Table, at: int) -> Floats:
    """Luscinia's regression divides by 0 in a very short element."""
    rows: list[Row] = [("",) if cell.strip() in UNDEFINED else (cell,) for cell in table.cells(at)]
    return _measure(replace(table, header=(table.header[at],), rows=rows), 0)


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
    np.fmin.at(onsets, group, time)
    return onsets[group]


def _starts(values: Integers) -> Integers:
    return np.flatnonzero(np.diff(values, prepend=-1))


def _runs(values: Integers) -> Integers:
    return np.diff(_starts(values), append=len(values))


def _check_one_trace_each(table: Table, time: Floats, order: Integers, element: Integers, is_export: bool) -> None:
    steps, within = np.diff(time), np.diff(element) == 0
    for at in np.flatnonzero(within & (steps == 0))[:1].tolist():
        raise SongabcError(
            f"{table.where(order[at + 1])}: this contour already has a frame at that time, in row "
            f"{table.row_numbers[order[at]]}. Delete one, or tell the contours apart by 'song', 'syllable' or "
            "'element'."
        )
    # Luscinia lets a bird's songs share a name. It writes each element's frames together, at even steps.
    is_apart = within & (np.diff(order) != 1)
    if is_export and 2 * is_apart.sum() < within.sum():
        for at in np.flatnonzero(is_apart & ~np.isclose(steps, np.median(steps[within]), rtol=0.01))[:1].tolist():
            raise SongabcError(
                f"{table.where(order[at + 1])}: this element is also in row {table.row_numbers[order[at]]}, in another "
                "block of rows. If two songs of this bird share a name, rename one. If not, put its rows together."
            )


def _in_milliseconds(table: Table, time: Floats, element: Integers) -> Floats:
    steps, within = np.diff(time), np.diff(element) == 0
    name = name_key(table.header[table.position(TIME)])
    if name in map(name_key, SECONDS):
        return 1000 * time
    if name not in map(name_key, MILLISECONDS) and within.any() and np.median(steps[within]) < SHORTEST_STEP:
        note(f"{table.source}: the times were read as seconds. Name the column 'time_s' or 'time_ms' to settle it.")
        return 1000 * time
    return time
